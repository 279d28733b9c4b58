"""What spiders and site rules say about rendering, and what they are told. No browser runs."""

from pathlib import Path

import pytest

from streamspider import InputError, Render, Request, Spider, StreamspiderError
from streamspider.news.rules.site_rules import parse_rules
from streamspider.testing import response_from, run_stage
from tests.support.tasks import command

URL = "https://a.test/"
SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
MENU = "<nav>" + "".join(f'<a href="/#{n}">Menu</a><a href="/?{n}">M</a>' for n in range(40))
OWN = """
from streamspider import Spider
spider = Spider("own")

@spider.stage
def page(response):
    yield {"url": response.url, "name": response.css("h1::text").get()}
"""


def requests_of(make, *, of_stage=None, of_spider=None):
    spider = Spider("s", render=of_spider)

    @spider.stage
    def first(response):
        return make(response)

    @spider.stage(render=of_stage)
    def second(response):
        yield {}

    return run_stage(spider, "<a href='#/a'>a</a>", url=URL).requests


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (True, "always"),
        (False, "never"),
        (" Auto", "auto"),
        (Render(), "always"),
        ({"scroll": True, "load": "Images"}, Render(scroll=True, load=("images",))),
        (Render(click=" .more ", max_steps=3), Render(click=".more", max_steps=3)),
    ],
)
def test_each_way_to_ask_gives_the_same_request(given, meant):
    followed, made = requests_of(
        lambda response: [response.follow("/x", render=given), Request(f"{URL}x", render=given)]
    )
    assert followed == made
    assert made.render == meant


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("yes", '"never", "auto", "always" or a Render'),
        ({"wait": "h1"}, "no field 'wait'; it has wait_for"),
        (Render(scroll=5), "max_steps limits the scrolls"),
        (Render(max_steps=1001), "from 1 to 1,000"),
        (Render(wait_for="//h1"), "no XPath"),
        (Render(wait_for="h1::text"), "::text"),
        (Render(click="a" * 1001), "longer than 1,000"),
        (Render(load=["scripts"]), "images, fonts, media, trackers"),
    ],
)
def test_a_wrong_plan_is_named(given, said):
    with pytest.raises(StreamspiderError, match=said):
        requests_of(lambda response: Request(URL, render=given))
    with pytest.raises(InputError, match=said):
        Spider("s").stage(render=given)


def test_a_request_wins_over_its_stage_and_is_another_only_if_it_differs():
    plan = Render(scroll=True)
    usual, same, other = requests_of(
        lambda response: [response.follow("/x", "second", render=r) for r in (None, plan, False)],
        of_stage=plan,
    )
    assert (usual.render, other.render) == (plan, "never")
    assert usual.key == same.key != other.key


def test_only_a_request_that_is_rendered_keeps_its_route():
    def make(response):
        yield from response.follow_all(css="a")
        yield from response.follow_all(css="a", render=True)
        yield Request("#/a", "second")

    assert [one.url for one in requests_of(make)] == [URL, f"{URL}#/a", URL]
    assert [one.url for one in requests_of(make, of_stage=True)] == [URL, *[f"{URL}#/a"] * 2]
    assert {one.url for one in requests_of(make, of_spider="auto")} == {f"{URL}#/a"}


def test_a_plain_page_does_not_look_like_one_without_replies():
    spider = Spider("s")

    @spider.stage
    def page(response):
        return [reply.json() for reply in response.replies]

    assert run_stage(spider, SHELL, replies={f"{URL}api": {"n": 1}}).items == [{"n": 1}]
    assert run_stage(spider, SHELL, replies={}).items == []
    with pytest.raises(StreamspiderError, match="needs a rendered page"):
        run_stage(spider, SHELL)
    assert response_from(SHELL, replies={}).rendered
    assert not response_from(SHELL).rendered


@pytest.mark.parametrize("spider", ["pages", "content", "news", "own.py"])
@pytest.mark.parametrize("page", [SHELL, f"{MENU}</nav>{SHELL}"], ids=["bare", "with menus"])
def test_try_names_the_flag_for_a_shell(site, spider, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    done = command("try", site.page("/", page), "--spider", spider, "--delay", 0)
    assert "an empty shell, which scripts would fill; use --render auto" in done.err
    whole = site.page("/whole", f"<p>Tea is grown on the hills above the town.</p>{SHELL}")
    assert "--render" not in command("try", whole, "--spider", spider, "--delay", 0).err


def test_a_task_without_a_browser_drops_routes_and_counts_shells(rig, site):
    site.page("/", SHELL)
    task = rig.crawl(site.url("/#/a"), site.url("/#/b"))
    assert list(rig.pages(task)) == [site.url("/")]
    shown = command("task", "show", task.id, *rig.flags).out
    assert "Warning: an empty shell came for its only page; use --render auto" in shown
    assert "fetched" in command("why", site.url("/#/a"), *rig.flags).out


@pytest.mark.parametrize("words", [["try"], ["crawl"]])
def test_without_a_browser_always_stops_at_once(site, words, tmp_path):
    flags = "--render", "Always", "--browser", tmp_path / "none", "--data", tmp_path / "data"
    done = command(*words, site.url("/"), *flags)
    assert (done.status, len(done.err.splitlines()), site.visits) == (2, 1, [])
    assert "--browser" in done.err


def test_site_rules_render_their_rounds_and_their_archive():
    plain = parse_rules(f"start: '{URL}#/news'", "r")
    drawn = parse_rules(f"start: '{URL}#/news'\nRender: Auto", "r")
    assert (plain.start, drawn.start) == ((URL,), (f"{URL}#/news",))
    assert {drawn.task_options(archive).render for archive in (False, True)} == {"auto"}
    assert parse_rules(f"start: {URL}\nrender: yes", "r").version != plain.version
    with pytest.raises(InputError, match=r"line 2: render: .* never, auto, always"):
        parse_rules(f"start: {URL}\nrender: often", "r")
