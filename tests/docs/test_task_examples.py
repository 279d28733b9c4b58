"""The examples of docs/tasks.md and docs/seeding.md, in their order, against a local site."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.crawling import links
from tests.support.shared import ROOT
from tests.support.tasks import command, tasks_with
from tests.support.waiting import wait_for


@pytest.fixture
def follow(rig, site, tmp_path, monkeypatch):
    """Runs a page's examples. Returns what each command printed, and the Python names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMSPIDER_REDIS", rig.redis.url)
    monkeypatch.setenv("STREAMSPIDER_STORE", rig.store_url)
    for path in "/", "/tea", "/cups":
        site.page(path, links(title="Shop"))
    rig.start(webhook_secret="key")

    def run(page):
        text = (ROOT / "docs" / page).read_text("utf-8")
        text = text.replace("https://shop.example/", site.url()).replace("shop.example", site.host)
        printed, names = [], {}
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, names)
            elif language == "json":
                json.loads(code)
            elif language == "csv":
                Path("shops.csv").write_text(code)
            else:
                for line in re.split(r"\n(?=\S)", code):
                    program, *arguments = shlex.split(line)
                    if program == "redis-cli":
                        printed.append(rig.redis.cli(*arguments))
                    else:
                        done = command(*arguments)
                        assert done.status == 0, (line, done.err)
                        printed.append(done.out)
        return printed, names

    return run


def test_the_page_on_tasks(rig, site, new_site, follow, capsys):
    printed, names = follow("tasks.md")
    assert f"{site.url()},200,Shop,,tea-1" in printed[3]
    assert '"task": "often@' in printed[6]
    assert capsys.readouterr().out.splitlines() == [
        "1",
        f"{site.url()} Shop {{'customer': 7}}",
        "tea-1 is done: 1 pages",
    ]
    wait_for(lambda: {"tea-3", "row-2"} <= set(tasks_with(rig, "completed")))
    assert rig.pages("tea-3")[site.url()].meta == {"customer": 7}

    receiver = new_site()
    rig.submit(site.url(), webhook=receiver.page("/", ""))
    visit = wait_for(lambda: receiver.visits)[0]
    assert names["is_genuine"]("key", visit.headers, visit.body)
    assert not names["is_genuine"]("key", visit.headers, visit.body + b" ")


def test_the_page_on_seeding(rig, site, follow):
    follow("seeding.md")
    assert rig.pages(rig.wait("shops"))[site.url()].meta == {"customer": "Ann"}
    wait_for(lambda: set(rig.pages("default")) == {site.url("/tea"), site.url("/cups")})
    (aside,) = wait_for(lambda: rig.client.status().rejected)
    assert (aside.source, f"ftp://{site.host}/" in aside.reason) == ("spider:seeds", True)

    rig.redis.cli("LPUSH", "spider:seeds", site.url("/new"))
    wait_for(lambda: rig.client.task("default").failed)
    site.page("/new", links("/tea"))
    assert list(rig.pages(rig.wait(rig.client.retry("default")))) == [site.url("/new")]
