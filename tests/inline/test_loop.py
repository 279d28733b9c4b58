"""`streamspider.crawl` on Flink, in programs as users write them."""

import linecache
import re
import sys
import threading

import pytest

import streamspider
from streamspider import Client, Item, Spider, StreamspiderError
from tests.support.commands import Shell
from tests.support.crawling import links
from tests.support.shared import ROOT
from tests.support.webserver import Answer

pytestmark = pytest.mark.flink

BEFORE = """
import logging, os, signal, psutil

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return handlers, os.getcwd(), dict(os.environ), logging.root.handlers[:], logging.root.level

before = state()
"""
AFTER = """
assert psutil.Process().children() == [] and state() == before

results = streamspider.crawl("https://shop.example/", delay=0.1)
page = next(results)
print(page.status, page.body)
"""


def test_the_manual_s_script_runs_and_a_second_crawl_ends_with_the_program(site, tmp_path):
    products = "".join(f'<li class=product><a href="/{name}">' for name in ("a", "b", "gone"))
    site.page("/tea", products)
    for name in "ab":
        site.page(f"/{name}", f"<h1>Tea {name}</h1><p class=price>4")
    site.page("/", links("/1"))
    site.fallback(lambda visit: Answer(links(visit.path + "1"), 200 if "1" in visit.path else 404))
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    script = (BEFORE + example + AFTER).replace("https://shop.example/", site.url())
    (tmp_path / "script.py").write_text(script)
    (temporary := tmp_path / "tmp").mkdir()
    with Shell(tmp_path, sys.executable, TMPDIR=str(temporary)) as shell:
        done = shell.run("script.py")
        assert shell.processes() == []
    assert done.stdout.splitlines() == [
        f"Tea a 4 {site.url('/a')}",
        f"Tea b 4 {site.url('/b')}",
        f"200 {links('/1').encode()}",
    ]
    warning, reason, _ = done.stderr.splitlines()
    assert re.match(r".*script\.py:\d+: CrawlWarning: .* 3 fetched, 1 failed, 2 items", warning)
    assert "404" in reason and site.url("/gone") in reason
    assert list(temporary.iterdir()) == []
    assert not shell.data.exists()


def test_items_come_while_it_runs_and_a_loop_that_was_left_can_be_resumed(site, tmp_path, capsys):
    may_end, spider = threading.Event(), Spider("chain")

    def next_link(visit):
        if visit.path == "/robots.txt":
            return Answer(status=404)
        return Answer(links() if may_end.is_set() else links(f"/{int(visit.path[1:]) + 1}"))

    site.fallback(next_link)

    @spider.stage
    def page(response):
        yield {"number": int(response.url.rpartition("/")[2])}
        yield response.follow(response.css("a"))

    def crawl(**options):
        return streamspider.crawl(site.url("/0"), spider, data=tmp_path, delay=0, **options)

    first = crawl()
    for item in first:
        assert isinstance(item, Item) and dict(item) == {"number": 0}
        break
    assert first.task.pending and not (tmp_path / "redis.sock").exists()

    may_end.set()
    second, found = crawl(resume=True), []
    thread = threading.Thread(target=lambda: found.extend(second))
    thread.start()
    thread.join()
    assert [item["number"] for item in found] == list(range(first.task.items + 1))
    assert (second.task.id, second.task.state) == (first.task.id, "completed")
    assert "Resuming task" in capsys.readouterr().err
    with Client(data=tmp_path) as client:
        assert list(client.items(second.task.id)) == found


def test_a_spider_that_always_raises_is_an_error_with_its_own_lines(site, rig, capsys):
    site.page("/", links())
    cookie = {"Cookie": "a=1"}
    code = "@spider.stage\ndef page(response):\n    yield {'price': PRICES['tea']}\n"
    # As in a notebook, whose cells are in no file.
    linecache.cache["<cell>"] = (0, None, code.splitlines(True), "<cell>")
    exec(compile(code, "<cell>", "exec"), names := {"spider": Spider("cell"), "PRICES": {}})
    with pytest.raises(StreamspiderError, match=r"(?s)gave no result.*1 x KeyError: 'tea'"):
        list(streamspider.crawl(site.url(), names["spider"], redis=rig.redis.url, headers=cookie))
    said = capsys.readouterr().err
    assert "yield {'price': PRICES['tea']}" in said and "Redis keeps --header Cookie" in said
    frontier = rig.client._backend.frontier
    assert (frontier.tasks.live(), frontier.notes.store_marks()) == ([], [])
