import asyncio
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from streamspider.render.browser import pool
from streamspider.render.contract import NotDrawn
from tests.render.browser.drawing import PROSE, Artist, Table, never, page, texts
from tests.support.browser import need_browser
from tests.support.waiting import wait_for

HELLO = page("show('hello')")
GREEDY = {
    "heap": "kept.push(new Array(1e6).fill(0.5))",
    "buffers": "kept.push(new Uint8Array(5e7).fill(1))",
    "document": "out.append(new Comment(String(n).padEnd(2e7, 'a')))",
}
WORKER = """
from tests.render.browser.drawing import Artist, page, Table

async def announce(request):
    print("drawing", flush=True)
    return ""

with Artist() as artist:
    code = "const get = new XMLHttpRequest(); get.open('GET', '/a', false); get.send(); for (;;);"
    artist.draw(page(code), {"/a": announce})
"""


@pytest.fixture(autouse=True)
def _browser():
    need_browser()


def processes(artist):
    """Those of the browser that draws its pages now, beginning with the shell that keeps it."""
    keeper = psutil.Process(artist.browser._running[-1].browser._keeper.pid)
    return [keeper, *keeper.children(recursive=True)]


def having(text, among):
    found = []
    for one in among:
        with contextlib.suppress(psutil.Error):
            found += [one] if text in " ".join(one.cmdline()) else []
    return found


def have_ended(among):
    return not having("", [one for one in among if one.is_running() and _has_code(one)])


def _has_code(process):
    with contextlib.suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE


@contextlib.contextmanager
def bystander(artist):
    """A page that is being drawn all the while, and must come out whole."""
    over = []

    async def hold(request):
        while not over:
            await network.hold(0.05)
        return "whole"

    network = Table({"/api": hold})
    drawing = artist.begin(page("show(await get('/api'))"), network)
    wait_for(lambda: network.requests)
    try:
        yield
    finally:
        over.append(True)
    assert texts(drawing.result()) == ["whole"]


@pytest.mark.parametrize("overloaded", [False, True])
def test_an_endless_script_costs_only_its_page_and_is_ended(monkeypatch, overloaded):
    monkeypatch.setattr(os, "getloadavg", lambda: [10_000 * overloaded])
    with Artist(timeout=3) as artist, bystander(artist):
        network = Table()
        endless = artist.begin(page("await get('/a').catch(() => {}); for (;;);"), network)
        wait_for(lambda: network.requests)
        renderers = having("--type=renderer", processes(artist))
        with pytest.raises(
            NotDrawn, match="a script kept the page busy for more than 3 s"
        ) as fault:
            endless.result()
        assert (fault.value.may_pass, fault.value.ours) == (overloaded, False)
        wait_for(lambda: have_ended([max(renderers, key=lambda one: one.pid)]))


@pytest.mark.parametrize("code", GREEDY.values(), ids=GREEDY)
def test_a_page_that_eats_memory_costs_only_itself(artist, code, monkeypatch):
    # On a busy machine, the page's time would be up before it had filled a gigabyte.
    monkeypatch.setattr("streamspider.render.browser.process.MAX_PAGE_MEMORY", 300 * 2**20)
    with bystander(artist), pytest.raises(NotDrawn, match=r"took more than .* of memory"):
        artist.draw(page(f"const kept = []; for (let n = 0; n < 400; n++) {code}; for (;;);"))


def test_dialogs_are_declined(artist):
    code = (
        "onbeforeunload = () => 'stay'; alert(1); print(); show(confirm(2)); show(`${prompt(3)}`)"
    )
    assert texts(artist.draw(page(code))) == ["false", "null"]
    assert texts(artist.draw(HELLO)) == ["hello"]


def test_a_script_that_hangs_after_its_page_was_taken_spares_the_next():
    code = """show('first'); const {port1, port2} = new MessageChannel();
        port1.onmessage = () => { for (;;); };
        navigation.addEventListener('currententrychange', () => port2.postMessage(0))"""
    with Artist(timeout=20) as artist:
        assert texts(artist.draw(page(code))) == ["first"]
        assert texts(artist.draw(HELLO)) == ["hello"]


@pytest.mark.parametrize(
    ("mark", "reason"), [("--type=renderer", "crashed its tab"), ("--headless", "browser ended")]
)
def test_a_killed_process_fails_its_page_for_a_retry(artist, mark, reason):
    network = Table({"/api": never})
    drawing = artist.begin(page("fetch('/api')"), network)
    wait_for(lambda: network.requests)
    for one in having(mark, processes(artist)[1:]):
        with contextlib.suppress(psutil.NoSuchProcess):
            one.kill()
    with pytest.raises(NotDrawn, match=reason) as fault:
        drawing.result()
    assert fault.value.may_pass
    assert texts(artist.draw(HELLO, task=mark)) == ["hello"]


def test_a_cancelled_page_cancels_its_requests(artist):
    cancelled = []

    async def held(request):
        try:
            await never(request)
        except asyncio.CancelledError:
            cancelled.append(request)
            raise

    network = Table({"/api": held})
    drawing = artist.begin(page("fetch('/api')"), network)
    wait_for(lambda: network.requests)
    drawing.cancel()
    wait_for(lambda: cancelled)
    assert texts(artist.draw(HELLO)) == ["hello"]


def test_nothing_outlives_a_killed_worker(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", WORKER],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
    ) as worker:
        assert worker.stdout.readline() == b"drawing\n"
        started = psutil.Process(worker.pid).children(recursive=True)
        assert having("--type=renderer", started) and list(tmp_path.iterdir())
        worker.kill()
    wait_for(lambda: have_ended(started) and not list(tmp_path.iterdir()))


def test_a_killed_browser_leaves_no_files(tmp_path, monkeypatch):
    """The full Chromium writes more than the headless shell, such as a socket and a cache."""
    folder = tmp_path / ("too long for a socket " * 5)
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with Artist(browser=shutil.which("chromium") or need_browser()) as artist:
        assert texts(artist.draw(HELLO)) == ["hello"]
        processes(artist)[1].kill()
        wait_for(lambda: not list(folder.iterdir()))
    assert not (tmp_path / "Default").exists()


def test_a_used_up_browser_is_replaced_and_an_idle_one_closed(monkeypatch):
    monkeypatch.setattr(pool, "PAGES_PER_BROWSER", 2)
    with Artist() as artist:
        with bystander(artist):
            first = processes(artist)
            assert [texts(artist.draw(HELLO)) for _ in "ab"] == [["hello"]] * 2
            second = processes(artist)
        wait_for(lambda: have_ended(first))
        monkeypatch.setattr(pool, "PAGES_PER_BROWSER", 100)
        monkeypatch.setattr(pool, "IDLE_SECONDS", 0.1)
        artist.draw(HELLO)
        wait_for(lambda: have_ended(second))
        assert texts(artist.draw(HELLO)) == ["hello"]


def test_the_browser_yields_to_plain_fetching_and_says_when_it_has_no_sandbox(artist):
    artist.draw(HELLO)
    browser = having("--headless", processes(artist)[1:])[0]
    assert browser.nice() >= min(psutil.Process().nice() + 5, 19)
    said = any("without its sandbox" in warning for warning in artist.browser.warnings)
    assert said == ("--no-sandbox" in " ".join(browser.cmdline()))


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_memory_is_flat_over_2000_pages():
    html = page("self.kept = new Array(2e5).fill(0.5); show(await get('/api'))", PROSE * 20)
    sizes = []
    with Artist() as artist:
        for number in range(2000):
            drawing = artist.draw(html, {"/api": "ok"}, url=f"http://shop.test/{number}")
            assert texts(drawing) == ["ok"]
            if number % 100 == 90:
                everything = [psutil.Process(), *processes(artist)]
                sizes.append(sum(one.memory_full_info().uss for one in everything) // 2**20)
    print("MB:", sizes)
    assert max(sizes[-5:]) < 1.2 * max(sizes[:5])
