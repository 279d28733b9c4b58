import asyncio

import pytest

from streamspider.render.browser.traffic import Traffic
from streamspider.render.contract import NotDrawn
from tests.render.browser.drawing import (
    PROSE,
    Artist,
    Table,
    answer,
    never,
    number_in,
    page,
    script,
    texts,
)

LATE = {
    "a timer": "await sleep(800)",
    "timers in turn": "await sleep(400); await sleep(400)",
    "an interval": "let n = 0; await new Promise(go => setInterval(() => ++n == 2 && go(), 200))",
    "chained calls": "for (let n = 0; n < 6; n++) await get('/api?' + n)",
    "a module": "await import('/a.js')",
    "a database": "await new Promise(go => indexedDB.open('a').onsuccess = go)",
    "sliced work": """for (let n = 0; n < 60; n++) {
        const {port1, port2} = new MessageChannel(), end = Date.now() + 5;
        while (Date.now() < end);
        await new Promise(go => { port1.onmessage = go; port2.postMessage(0) }) }""",
    "an observer": "await new Promise(go => new IntersectionObserver(go).observe(out))",
    "a stream of events": "await new Promise(go => new EventSource('/events').onmessage = go)",
}
ITEMS = [str(number) for number in range(30)]
MORE = """let next = 0, busy = false;
    const more = async () => {
        if (busy) return;
        busy = true;
        const items = JSON.parse(await get('/items?' + next++));
        items.forEach(show);
        busy = !items.length;
    };
    await more();"""
MENU = f"<nav>{PROSE}</nav>"
TALL = "<style>li { height: 150px }</style>"


async def items(request):
    return str(list(range(30))[number_in(request) * 10 :][:10])


async def slow(request):
    await asyncio.sleep(0.1)
    return "ok"


@pytest.mark.parametrize("code", LATE.values(), ids=LATE)
def test_a_page_that_draws_late_is_whole(artist, code):
    events = answer("data: 1\n\n", kind="text/event-stream")
    routes = {"/api": slow, "/a.js": script(""), "/events": events}
    drawing = artist.draw(page(code + "; show('late')", PROSE), routes)
    assert (texts(drawing), drawing.warning) == (["late"], "")


@pytest.mark.parametrize(
    "code",
    [
        "setInterval(() => clock.textContent = Date.now(), 10)",
        "for (;;) { clock.textContent = await get('/api?_=' + Date.now()); await sleep(50) }",
        "for (;;) clock.style.left = await new Promise(requestAnimationFrame) + 'px'",
        "setTimeout(() => show('an hour later'), 3600e3); fetch('/api')",
    ],
    ids=["a clock", "polling", "an animation", "a long timer"],
)
def test_what_goes_on_for_ever_does_not_hold_the_page(artist, code):
    drawing = artist.draw(page(f"show('now'); {code}", PROSE + "<p id=clock>"), {"/api": slow})
    assert (texts(drawing), drawing.warning) == (["now"], "")


def test_a_page_that_is_never_quiet_is_taken_with_a_warning():
    with Artist(timeout=4) as artist:
        ticker = artist.begin(page("for (;;) { show('tick'); await sleep(100) }", PROSE))
        listener = artist.begin(page("show('hello'); fetch('/poll')", PROSE), {"/poll": never})
        assert "tick" in texts(ticker.result())
        assert "before it was quiet" in ticker.result().warning
        assert texts(listener.result()) == ["hello"]
        assert "http://shop.test/poll gave no answer" in listener.result().warning


def test_politeness_does_not_count_against_the_page_but_a_missing_element_fails_it():
    async def held(request):
        await network.hold(8)
        return "polite"

    network = Table({"/api": held})
    with Artist(timeout=4) as artist:
        polite = artist.begin(page("show(await get('/api'))"), network)
        with pytest.raises(
            NotDrawn, match=r'nothing matched "\.price" within 4 s: .*no such route'
        ):
            artist.draw(page("fetch('/prices')"), wait_for=".price")
        assert (texts(polite.result()), polite.result().warning) == (["polite"], "")


def test_a_page_that_gives_up_on_a_request_that_we_held_gives_a_warning(artist):
    gave_up = []

    async def held(request):
        while not gave_up:
            await network.hold(0.1)
        return "late"

    async def note(request):
        gave_up.append(True)
        return ""

    async def wait(request):
        while network.waited < 1.2:
            await asyncio.sleep(0.05)
        return ""

    network = Table({"/api": held, "/wait": wait, "/note": note})
    # The browser reports an abort later than a request that follows it at once.
    code = """const patience = new AbortController();
        fetch('/api', patience).catch(() => null);
        await get('/wait');
        patience.abort();
        await get('/wait?again');
        await sleep(300);
        await get('/note')"""
    assert "gave up on http://shop.test/api" in artist.draw(page(code, PROSE), network).warning


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (page("null.price"), "a script failed: Cannot read properties of null"),
        (page(html="<script src=gone.js></script>"), "gone.js gave HTTP 404"),
        (page("await get('/private')"), "/private was not fetched: no such route"),
        (page("await get('/down')", PROSE), "/down gave HTTP 503"),
        (page("await sleep(60e3); show(1)"), "a timer of 60 s"),
        (page("null.price", f"{MENU}<h1>Lamps</h1>"), "unfinished, and a script failed"),
        (page("new WebSocket('ws://shop.test')", f"{MENU}<p>Loading…"), "WebSockets are not"),
        (page(html=f"{MENU}<div id=root>Loading…</div>"), "stayed empty or loading"),
    ],
    ids=["exception", "script", "refusal", "outage", "timer", "headline", "socket", "no cause"],
)
def test_a_page_that_stays_empty_says_why(artist, html, reason):
    routes = {"/gone.js": answer(status=404), "/down": answer(status=503)}
    assert reason in artist.draw(html, routes).warning


@pytest.mark.parametrize(
    "html",
    [
        page("null.price", PROSE),
        page("show('12.50'); await get('/account')", "<h1>Lamp</h1>"),
        page("show('<a href=/>'); null.price", "<noscript>Enable JavaScript</noscript><h1>A</h1>"),
    ],
    ids=["long", "short", "noscript"],
)
def test_a_whole_page_is_not_doubted_for_a_failed_script(artist, html):
    assert artist.draw(html).warning == ""


def test_menus_do_not_make_a_page_look_full(artist):
    assert texts(artist.draw(page("await sleep(3100); show('late')", MENU))) == ["late"]


def test_a_page_that_says_it_is_loading_gets_time_for_work_that_no_timer_shows(artist):
    code = "await note.animate({opacity: 0}, 1500).finished; note.remove(); show('late')"
    assert texts(artist.draw(page(code, "<p id=note>Loading…"))) == ["late"]


def test_a_script_that_a_starved_browser_gets_late_is_waited_for(artist, monkeypatch):
    def late(traffic, session, paused, given):
        delay = 3 * paused["request"]["url"].endswith("/a.js")
        asyncio.get_running_loop().call_later(delay, at_once, traffic, session, paused, given)

    at_once = Traffic._answer
    monkeypatch.setattr(Traffic, "_answer", late)
    html = page("await sleep(100); await import('/a.js'); show('late')", PROSE)
    assert texts(artist.draw(html, {"/a.js": script("")})) == ["late"]


async def slower_than_a_look(request):
    await asyncio.sleep(0.6)
    return "ok"


def test_ids_that_look_like_times_are_no_polls(artist):
    code = "for (let n = 0; n < 5; n++) { await get('/item?' + (1234567890 + n)); show(n) }"
    assert texts(artist.draw(page(code, PROSE), {"/item": slower_than_a_look})) == ITEMS[:5]


def test_the_same_request_for_each_click_is_no_poll(artist):
    code = "let n = 0; b.onclick = async () => { await get('/more'); show(n++); b.hidden = n > 4 }"
    html = page(code, f"{PROSE}<button id=b>+</button>")
    assert texts(artist.draw(html, {"/more": slower_than_a_look}, click="#b")) == ITEMS[:5]


def test_a_click_that_fails_gives_a_warning(artist):
    html = page("b.onclick = () => null.more", f"{PROSE}<button id=b>+</button>")
    assert "a click loaded nothing, and a script failed" in artist.draw(html, click="#b").warning


def test_a_closed_shadow_root_is_read_like_an_open_one(artist):
    html = page(
        "out.appendChild(host).attachShadow({mode: 'closed'}).innerHTML = '<li>in'", "<p id=host>"
    )
    assert texts(artist.draw(html, wait_for="li")) == ["in"]


def test_wait_for_outlasts_the_usual_wait(artist):
    html = page("await sleep(3100); show('\"late\"'); out.title = `'\"\\\\`", PROSE)
    assert texts(artist.draw(html, wait_for="""[title="'\\"\\\\"] li""")) == ['"late"']


@pytest.mark.parametrize("field", ["wait_for", "click"])
def test_a_bad_selector_is_named(artist, field):
    with pytest.raises(NotDrawn, match=r"\"'\); show\(1\) //\" is not a CSS selector"):
        artist.draw(page(), **{field: "'); show(1) //"})


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ("", "onscroll = () => scrollY + innerHeight > out.offsetHeight - 50 && more()"),
        (
            "<style>ul { height: 400px; overflow: auto }</style>",
            "out.onscroll = () => out.scrollTop + 450 > out.scrollHeight && more()",
        ),
        (
            "<p id=end>.</p><footer style=height:3000px></footer>",
            "new IntersectionObserver(([it]) => it.isIntersecting && more()).observe(end)",
        ),
    ],
    ids=["window", "box", "observer above a tall footer"],
)
def test_scrolling_loads_a_whole_list(artist, html, code):
    network = Table({"/items": items})
    drawing = artist.draw(page(MORE + code, TALL + html), network, scroll=True)
    assert (texts(drawing), drawing.warning) == (ITEMS, "")
    assert network.turns >= len(network.requests) - 1


@pytest.mark.parametrize(
    ("ending", "turns"), [("b.hidden = next > 2", 2), ("b.disabled = next > 2", 2), ("", 3)]
)
def test_clicks_go_on_until_the_button_is_gone_or_loads_nothing(artist, ending, turns):
    html = page(MORE + f"b.onclick = async () => {{ await more(); {ending} }}", "<button id=b>+")
    network = Table({"/items": items})
    drawing = artist.draw(html, network, click="button", max_steps=turns)
    assert (texts(drawing), drawing.warning, network.turns) == (ITEMS, "", turns)


def test_the_last_allowed_step_gives_a_warning(artist):
    html = page("b.onclick = () => show('more')", "<button id=b>+</button>")
    drawing = artist.draw(html, click="#b", max_steps=3)
    assert texts(drawing) == ["more"] * 3
    assert "after 3 scrolls or clicks (max_steps)" in drawing.warning


def test_a_list_that_drops_its_earlier_items_gives_a_warning(artist):
    code = (
        MORE + "b.onclick = async () => { out.innerText = ''; await more(); b.hidden = next > 2 }"
    )
    drawing = artist.draw(page(code, "<button id=b>+</button>"), {"/items": items}, click="#b")
    assert texts(drawing) == ITEMS[20:]
    assert "drops what it showed" in drawing.warning


def test_a_click_on_a_link_keeps_the_page(artist):
    drawing = artist.draw(page("show(1)", "<a href=/2>next</a>"), click="a")
    assert (texts(drawing), drawing.redirect_to) == (["1"], None)
    assert "http://shop.test/2" in drawing.warning
