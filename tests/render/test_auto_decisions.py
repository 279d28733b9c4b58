"""Which pages `--render auto` draws. No browser is needed to decide."""

import pytest

from streamspider.extract.walls.signs import signs_of
from streamspider.frontier import Frontier
from streamspider.frontier.tasks import lessons
from streamspider.model import HttpResponse, Parsed, Request
from streamspider.parse.html import parse_html
from streamspider.policy.problems import Problem
from streamspider.render.auto.decisions import SHELL, after_stage, before_stage
from streamspider.render.auto.lessons import Lesson, shape_of_address
from streamspider.render.auto.page import AutoPage
from tests.support.labelled import MIXED_SET, NEWS_SETS, labelled_pages

URL = "http://shop.test/lamps/1"
SCRIPT = '<script src="/app.js"></script>'
MENU = "".join(f'<a href="/{n}">Part {n}</a>' for n in range(30))
TEXT = "<p>" + "A lamp of brass gives a warm light to the whole room. " * 40 + "</p>"
LIST = "<h1>Lamps</h1>" + "".join(f'<a href="/lamps/{n}">Lamp {n}</a>' for n in range(9))
ANALYTICS = (
    '<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script><script>'
    "window.dataLayer = window.dataLayer || []; function gtag(){dataLayer.push(arguments)}</script>"
)
NOTHING, LINKS = Parsed(), Parsed(requests=[Request("http://shop.test/1")])


def framed(middle):
    return f"<header><nav>{MENU}</nav></header>{middle}<footer>{TEXT}</footer>"


def items(**fields):
    return Parsed(items=[fields], requests=LINKS.requests)


def decide(html, plain, aim="items"):
    response = HttpResponse(200, [("content-type", "text/html; charset=utf-8")], b"", 0, 0)
    page = AutoPage(Request(URL, meta={"kind": "lamp"}), response, html.encode(), aim, None)
    return page.before_stage() or page.after_stage(plain)


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<div></div>",
        "<shop-app></shop-app>",
        '<div id="root"></div><noscript>You need to enable JavaScript.</noscript>',
        '<div id="root"><img src="/logo.svg"></div>',
        '<h1>Lamps</h1><div id="app">加载中...</div>',
        framed('<div id="app"></div>'),
        framed('<div id="swagger-ui"></div>'),
        framed("<main><lamp-list></lamp-list></main>"),
        framed("<main><h1>Lamps</h1><p>Loading products…</p></main>"),
        framed('<main><div class="card skeleton"><div></div></div></main>'),
        framed("<h1>{{ lamp.name }}</h1><p>{{ lamp.price }}</p>"),
        framed("<noscript><p>Please turn on JavaScript.</p></noscript>"),
        f'<div class="navbar">{MENU}</div><app-root></app-root><div>© 2026 Lamps Ltd</div>',
    ],
    ids=lambda html: html.replace(MENU, "").replace(TEXT, ""),
)
def test_a_shell_is_drawn_whatever_has_been_learnt(html):
    assert decide(html + SCRIPT, items(title="Lamps")) == SHELL
    signs = signs_of(parse_html(html.encode(), "text/html; charset=utf-8"))
    assert before_stage(signs, Lesson(fruitless=9, unchanged=9), URL) == SHELL


@pytest.mark.parametrize(
    ("html", "plain", "reason"),
    [
        (TEXT, NOTHING, "gives its stage nothing"),
        (TEXT, Problem("AttributeError", raised="error"), "its stage failed"),
        (TEXT, Problem("no price", True, raised="retry"), "its stage failed"),
        (TEXT, items(url=URL, kind="lamp", name=" ", price=None, tags=[]), "items are empty"),
        (TEXT, items(name="Lamp", price="Loading..."), "holds a placeholder"),
        (framed("<h1>Lamps</h1><div></div>"), LINKS, "nothing but a headline or menus"),
        (framed('<p>Our range.</p><ul class="lamps"></ul>'), LINKS, "scripts would fill"),
        (f'<div>{MENU}</div><div id="app"></div>', LINKS, "scripts would fill"),
        ('<p>Welcome.</p><div id="app"></div>', items(title="Lamps"), "scripts would fill"),
        ('<p>Brass.</p><span id="cost"></span>', items(name="A", cost=""), "scripts would fill"),
        ('<a href="/2">Next</a><script>document.write(lamps)</script>', LINKS, "would fill"),
    ],
    ids=range(11),
)
def test_a_page_that_may_lack_its_data_is_drawn(html, plain, reason):
    decision = decide(html + SCRIPT, plain)
    assert decision.draws and reason in decision.reason


@pytest.mark.parametrize(
    ("html", "plain", "aim"),
    [
        (framed(LIST) + SCRIPT, LINKS, "items"),
        (LIST + '<div id="cookies"></div>' + SCRIPT, LINKS, "items"),
        ("<h1>Lamp</h1><b>3</b><p>Loading comments…</p>" + SCRIPT, items(name="Lamp"), "items"),
        ("<h1>Lamp</h1>" + SCRIPT, items(name="Loading dock lamp", stock=0), "items"),
        (TEXT + '<div id="app"></div>' + SCRIPT, items(name="Lamp", price=None), "items"),
        ("<h1>Lamps</h1><ul></ul>" + ANALYTICS, NOTHING, "items"),
        ('<div id="app"></div><script type="application/ld+json">{}</script>', NOTHING, "items"),
        ("<h1>Thanks</h1><p>That is all.</p>" + SCRIPT, NOTHING, "page"),
        ("<h1>Thanks</h1><p>That is all.</p>" + SCRIPT, items(text="x", author=None), "text"),
        (TEXT + SCRIPT, Problem("blocked", True, too_fast=True, raised="retry"), "items"),
        (TEXT + SCRIPT, Problem("a login page", True, verdict="login"), "text"),
    ],
    ids=range(11),
)
def test_a_page_that_drawing_cannot_help_stays_plain(html, plain, aim):
    assert not decide(html, plain, aim).draws


def test_no_real_page_is_a_shell_and_few_look_unfinished():
    found = [
        signs_of(parse_html(body, "text/html"))
        for name in (*NEWS_SETS, MIXED_SET)
        for _, _, body, _ in labelled_pages(name)
    ]
    assert len(found) > 300 and not any(one.is_shell or one.is_bare for one in found)
    assert sum(one.is_unfinished for one in found) < len(found) / 100


def test_after_three_drawings_in_vain_only_probes_are_drawn_until_one_helps():
    signs = signs_of(parse_html(TEXT.encode(), "text/html"))

    def drawn(lesson):
        pages = (Request(f"http://shop.test/lamps/{n}") for n in range(1000))
        return sum(after_stage(signs, lesson, one, NOTHING, "items").draws for one in pages)

    assert drawn(Lesson(fruitless=2)) == drawn(Lesson(fruitless=3, helped=1)) == 1000
    assert 25 < drawn(Lesson(fruitless=3)) < 75


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/", "/"),
        ("/about", "/about"),
        ("/red-lamp", "/*"),
        ("/lamps/12/", "/lamps/0/"),
        ("/lamps/red?page=2&by=price", "/lamps/*?by&page"),
    ],
)
def test_addresses_of_one_kind_share_a_shape(path, shape):
    assert shape_of_address(f"http://shop.test{path}") == f"http://shop.test{shape}"


def test_what_is_learnt_is_shared_bounded_and_expires(rig, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_COUNTS", 2)
    one, other = Frontier(rig.redis.url), Frontier(rig.redis.url)
    for name in "abca":
        one.lessons("t").add(name)
    assert other.lessons("t").counts("abc") == [2, 1, 0]
    assert other.lessons("u").counts("a") == [0]
    with rig.redis.client() as redis:
        assert 0 < redis.ttl("spider:lessons:t") <= 7 * 86400
