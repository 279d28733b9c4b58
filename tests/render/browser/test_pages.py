import asyncio
import json
import struct

import pytest

from streamspider.parse.html import parse_html
from streamspider.render.contract import Cookie, NotDrawn
from tests.render.browser.drawing import PROSE, URL, Table, answer, page, script, texts
from tests.support.waiting import wait_for

SECURE = "https://shop.test/page"


def test_the_network_gets_each_subrequest_as_sent_and_never_the_document(artist):
    network = Table({"/a.js": script("show('script')"), "/api": "reply"})
    code = "show(await get('/api?x=1#y', {method: 'POST', body: new Uint8Array([0, 255])}))"
    html = "<script src=a.js></script><link rel=stylesheet href=a.css><img src=a.png>"
    drawing = artist.draw(page(code + "; show(navigator.userAgent)", html), network)
    assert texts(drawing) == ["script", "reply", "streamspider/0.1.0"]
    assert {(one.url, one.kind, one.method, one.body) for one in network.requests} == {
        ("http://shop.test/a.js", "script", "GET", b""),
        ("http://shop.test/a.css", "style", "GET", b""),
        ("http://shop.test/a.png", "images", "GET", b""),
        ("http://shop.test/api?x=1", "data", "POST", b"\0\xff"),
    }


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ("new Blob(['abc'])", b"abc"),
        ("form", b"abc"),
        ("'é'.repeat(2e6)", "é".encode() * 2 * 10**6),
    ],
    ids=["blob", "form", "large"],
)
def test_a_body_arrives_whole(artist, body, sent):
    network = Table({"/api": "ok"})
    code = "const form = new FormData(); form.set('a', 'abc');"
    artist.draw(page(code + f"show(await get('/api', {{method: 'POST', body: {body}}}))"), network)
    assert sent in network.requests[0].body


def test_each_hop_of_a_redirect_is_a_subrequest(artist):
    routes = {
        "/old": answer(status=302, location="/new", set_cookie="hop=1"),
        "/new": answer("plain", 299, content_encoding="gzip", content_length="2"),
    }
    network = Table(routes)
    assert texts(artist.draw(page("show(await get('/old'))"), network)) == ["plain"]
    assert [one.headers.get("cookie") for one in network.requests] == [None, "hop=1"]


@pytest.mark.parametrize("url", [URL, "http://127.0.0.1:6000/", "http://10.1.2.3/"])
def test_a_page_reads_another_origin_only_if_that_allows_it(artist, url):
    allowing = {f"access_control_allow_{what}": "*" for what in ("origin", "headers")}
    routes = {"/open": answer("open", **allowing), "/closed": "secret"}
    code = """for (const path of ['open', 'closed'])
        show(await get('http://127.0.0.2:81/' + path, {headers: {a: 'b'}}).catch(() => 'no'))"""
    drawing = artist.draw(page(code), routes, url=url)
    assert texts(drawing) == ["open", "no"]
    assert "CORS" in drawing.warning


def test_frames_and_workers_use_the_same_network(artist):
    told = "fetch('/{}').then(r => r.text()).then(text => {}.postMessage(text, {}))"
    frame = "<script>{}</script>".format(told.format("a", "parent", "'*'"))
    routes = {
        "/frame": frame,
        "/worker.js": script("importScripts('more.js')"),
        "/more.js": script(told.format("b", "self", "{}")),
        "/a": answer("frame", access_control_allow_origin="*"),
        "/b": "worker",
    }
    code = "onmessage = new Worker('worker.js').onmessage = event => show(event.data)"
    html = "<iframe src=http://other.test/frame></iframe>"
    html += "<iframe sandbox=allow-scripts src=/frame></iframe>"
    # A worker is waited for only briefly, and on a busy machine takes longer to start.
    drawing = artist.draw(page(code, html), routes, wait_for="li:nth-child(3)")
    assert sorted(texts(drawing)) == ["frame", "frame", "worker"]


@pytest.mark.parametrize(
    ("encoding", "header", "meta"),
    [
        ("gbk", "", "<meta charset=gbk>"),
        ("gbk", "; charset=gbk", "<meta charset=utf-8>"),
        ("gbk", "", ""),
        ("utf-8", "", ""),
        ("utf-16", "", ""),
    ],
)
def test_any_charset_comes_out_as_utf8(artist, encoding, header, meta):
    words = "今天的天气很好，我们一起去公园散步，然后回家吃饭。"
    html = meta + page(f"show('{words}'); show('😀\\ud800')".replace("😀", "\\u{1f600}"))
    drawing = artist.draw(answer(html.encode(encoding), kind="text/html" + header))
    found = parse_html(drawing.html, "text/html" + header).select("li")
    assert [one.text for one in found] == [words, "😀\ufffd"]


def test_a_script_without_a_charset_is_utf8_in_a_page_without_one(artist):
    html = page(html="<script src=a.js></script>")
    assert texts(artist.draw(html, {"/a.js": script("show('é')")})) == ["é"]


def test_xhtml_comes_out_as_html(artist):
    html = """<html xmlns="http://www.w3.org/1999/xhtml"><head><script/></head><body><li id="a"/>
        <script>document.body.firstChild.textContent = 'drawn'</script></body></html>"""
    assert texts(artist.draw(answer(html, kind="application/xhtml+xml"))) == ["drawn"]


def test_a_strict_policy_and_an_error_status_do_not_stop_the_drawing(artist):
    policy = "default-src 'self'; require-trusted-types-for 'script'; sandbox allow-scripts"
    document = answer(
        "<li><p id=a></p></li><script src=a.js></script>", 404, content_security_policy=policy
    )
    code = "setTimeout(() => a.attachShadow({mode: 'open'}).append('drawn'), 50)"
    assert texts(artist.draw(document, {"/a.js": script(code)})) == ["drawn"]


def test_open_shadow_roots_are_in_the_page_as_they_are_shown(artist):
    code = """const root = card.attachShadow({mode: 'open'});
        root.innerHTML = '<li>Price: <slot name=p></slot><slot name=q>!</slot></li><div></div>';
        await sleep(100);
        root.lastChild.attachShadow({mode: 'open'}).innerHTML = '<li>deep</li>'"""
    drawing = artist.draw(page(code, "<div id=card><b slot=p>5</b><li>not shown</li></div>"))
    assert texts(drawing) == ["Price: 5!", "deep"]


@pytest.mark.parametrize(
    ("html", "target"),
    [
        (page("location = '/next?a=1#/b'"), "http://shop.test/next?a=1#/b"),
        (page("await sleep(300); location.replace('//b.test')"), "http://b.test/"),
        (page("open('/next', '_self')"), "http://shop.test/next"),
        ("<meta http-equiv=Refresh content='1; url=/next'>" + PROSE, "http://shop.test/next"),
    ],
    ids=["at once", "later", "open", "refresh"],
)
def test_a_page_that_leaves_is_a_redirect_and_is_not_followed(artist, html, target):
    network = Table()
    assert artist.draw(html, network, wait_for="table").redirect_to == target
    assert network.requests == []


@pytest.mark.parametrize(
    ("opened", "moved", "is_redirect"),
    [
        ("/old", "/login?next=old", True),
        ("/#/old", "/#/", True),
        ("/#!/lamp", "/#!/lamps", True),
        ("/", "/home", False),
        ("/index.html", "/#/home", False),
        ("/lamps/", "/lamps?page=1", False),
        ("/lamps/7", "/lamps/7/brass#price", False),
        ("/#/caf%C3%A9", "/#/café?id=top", False),
    ],
)
def test_a_router_that_shows_another_page_redirects(artist, opened, moved, is_redirect):
    html = page(f"history.replaceState(0, '', {json.dumps(moved)}); show(1)")
    drawing = artist.draw(html, url=f"http://shop.test{opened}")
    assert drawing.redirect_to == (f"http://shop.test{moved}" if is_redirect else None)


def test_push_state_on_a_served_page_is_no_redirect_and_moves_the_base_of_links(artist):
    code = "location.hash = 'a'; history.pushState(0, '', '/en/'); show(1)"
    drawing = artist.draw(page(code, PROSE))
    assert (drawing.redirect_to, texts(drawing)) == (None, ["1"])
    assert parse_html(drawing.html, "").select_one("base").attr("href") == "http://shop.test/en/"


def test_a_reload_is_a_redirect_only_while_it_earns_a_cookie(artist):
    html = page("document.cookie = 'pass=1'; show('hello'); location.reload()")
    first = artist.draw(html)
    second = artist.draw(html, cookies=first.cookies)
    assert (first.redirect_to, second.redirect_to, texts(second)) == (URL, None, ["hello"])
    assert "tried to reload" in second.warning


def test_a_form_that_posts_itself_is_not_sent(artist):
    network = Table()
    drawing = artist.draw(page("f.submit()", "<form id=f method=post action=/buy></form>"), network)
    assert (network.requests, drawing.redirect_to) == ([], None)
    assert "POST http://shop.test/buy" in drawing.warning


def test_another_hash_is_a_fresh_load(artist):
    html = page("self.loads = (self.loads ?? 0) + 1; show(location.hash + loads)")
    for route in "#/a", "#/b", "#/b", "":
        assert texts(artist.draw(html, url=URL + route)) == [route + "1"]


def test_the_page_before_leaves_nothing_in_the_tab(artist):
    code = """name = sessionStorage.a = 'left'; show('first');
        const call = () => { navigator.sendBeacon('/bye'); document.cookie = 'bye=1' };
        for (const type of ['pagehide', 'unload', 'beforeunload', 'visibilitychange'])
            addEventListener(type, call);
        setInterval(() => fetch('/poll'), 30)"""
    artist.draw(page(code, PROSE))
    network = Table()
    code = "history.back(); await sleep(200); show(`${name}|${sessionStorage.length}`)"
    drawing = artist.draw(page(code), network)
    assert (texts(drawing), network.requests, drawing.cookies) == (["|0"], [], [])


def test_cookies_go_in_and_come_out(artist):
    given = [
        Cookie("host", "shop.test", "/", "1", False, None),
        Cookie("wide", ".shop.test", "/", "2", True, None),
        Cookie("__Host-id", "shop.test", "/", "3", True, None),
    ]
    broken = Cookie("a;b", "shop.test", "/", "\n", False, None)
    network = Table({"/api": answer("", set_cookie="api=4; HttpOnly; Path=/")})
    code = "await get('/api'); await get('//www.shop.test/api', {credentials: 'include'})"
    drawing = artist.draw(page(code), network, url=SECURE, cookies=[broken, *given])
    sent = [set(one.headers["cookie"].split("; ")) for one in network.requests]
    assert sent == [{"host=1", "wide=2", "__Host-id=3"}, {"wide=2"}]
    assert {*given, Cookie("api", "shop.test", "/", "4", False, None)} <= set(drawing.cookies)
    assert texts(artist.draw(page("show(`[${document.cookie}]`)"), url=SECURE)) == ["[]"]


def test_pages_drawn_at_once_keep_their_own_cookies(artist):
    arrived = []

    async def meet(request):
        arrived.append(request)
        await asyncio.to_thread(wait_for, lambda: len(arrived) == 2)
        return ""

    html = page("await get('/meet'); show(document.cookie)")
    begun = [
        artist.begin(
            html, {"/meet": meet}, cookies=[Cookie("id", "shop.test", "/", n, False, None)]
        )
        for n in "12"
    ]
    assert [texts(one.result()) for one in begun] == [["id=1"], ["id=2"]]


def test_tasks_share_no_storage_and_a_forgotten_task_has_none(artist):
    html = page("show(localStorage.n = 1 + Number(localStorage.n ?? 0))")
    assert [texts(artist.draw(html, task=task)) for task in "aba"] == [["1"], ["1"], ["2"]]
    artist.run(artist.browser.forget("a"))
    assert texts(artist.draw(html, task="a")) == ["1"]


def test_a_screenshot_shows_the_whole_page(artist):
    png = artist.draw("<body style=margin:0><div style=height:2000px>a", screenshot=True).screenshot
    assert (png[:4], struct.unpack(">II", png[16:24])) == (b"\x89PNG", (1280, 2000))


def test_a_drawn_page_past_the_limit_fails(artist):
    with pytest.raises(NotDrawn, match="larger than 5,000 bytes"):
        artist.draw(page("show('é'.repeat(3000))"), limit=5000)
