"""Each spider in styles/ gives the same items under Scrapy itself and here."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.spiders.scrapy_bridge.shop import serve_shop
from tests.support.crawling import Rig
from tests.support.waiting import wait_for
from tests.support.webserver import WebServer

HERE = Path(__file__).parent
# How many items each must give, so that two empty results cannot agree.
ITEMS = {
    "tutorial": 6,
    "old-style": 4,
    "carrying": 4,
    "api": 8,
    "login": 2,
    "repeats": 8,
    "crawl": 7,
    "shallow": 4,
    "sitemaps": 2,
    "xml": 2,
    "csv": 2,
    "errbacks": 7,
    "statuses": 4,
    "piped": 3,
    "media": 4,
    "closing": 2,
}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    spiders, theirs, ours = (folder / name for name in ("spiders", "theirs", "ours"))
    with (
        WebServer("127.3.1.1") as site,
        WebServer("127.3.1.2") as partner,
        Rig(folder) as rig,
        pytest.MonkeyPatch.context() as patch,
    ):
        serve_shop(site, partner)
        for one in spiders, theirs, ours:
            one.mkdir()
        for file in (HERE / "styles").glob("*.py"):
            text = file.read_text().replace("http://shop.test", site.url(""))
            (spiders / file.name).write_text(text)
        subprocess.run(
            [sys.executable, HERE / "under_scrapy.py", spiders, theirs],
            env=os.environ | {"STYLES_FOLDER": str(theirs)},
            check=True,
        )
        patch.setenv("STYLES_FOLDER", str(ours))
        rig.start(files=[spiders])
        tasks = {name: rig.submit(spider=name, arguments="pages=2") for name in ITEMS}
        ended = {name: rig.wait(task) for name, task in tasks.items()}
        yield SimpleNamespace(rig=rig, tasks=ended, partner=partner, theirs=theirs, ours=ours)


def in_order(items):
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".jsonl")
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_every_style_is_compared():
    text = "".join(file.read_text() for file in (HERE / "styles").glob("*.py"))
    assert set(re.findall(r'^    name = "(.*)"', text, re.MULTILINE)) == set(ITEMS)


@pytest.mark.parametrize("name", ITEMS)
def test_a_spider_gives_the_same_items(both, name):
    theirs = map(json.loads, (both.theirs / f"{name}.jsonl").read_text().splitlines())
    ours = [item.fields for item in both.rig.client.items(both.tasks[name].id)]
    assert in_order(ours) == in_order(theirs)
    assert len(ours) == ITEMS[name]


def test_pipelines_and_closed_write_the_same_files(both):
    wait_for(lambda: files_in(both.ours).get("closed.txt"), "the spider to be closed")
    assert files_in(both.ours) == files_in(both.theirs)
    assert len(files_in(both.ours)) == 10


def test_what_is_left_out_or_dropped_is_counted(both):
    def counts(name):
        return {name: count for name, count in both.tasks[name].counts.items() if ":" in name}

    assert counts("tutorial") == {
        "left_out:it is outside allowed_domains": 3,
        "dropped:whatever a callback would have given after its KeyError": 1,
    }
    assert counts("piped") == {"dropped:by Cheap": 2, "dropped:Slow raised ZeroDivisionError": 1}
    assert counts("shallow") == {"left_out:it is deeper than DEPTH_LIMIT": 2}
    assert counts("errbacks")["left_out:it redirects outside allowed_domains"] == 1


def test_a_redirect_that_leaves_allowed_domains_is_not_fetched(both):
    assert "/landing" not in [visit.path for visit in both.partner.visits]
