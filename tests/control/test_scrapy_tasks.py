"""Scrapy spiders as tasks. They start themselves, and so need no seed."""

import json

import pytest

from streamspider import InputError
from tests.support.tasks import command, wait_until_archived
from tests.support.waiting import wait_for
from tests.web.serving import dashboard

QUOTES = """
import scrapy

class Quotes(scrapy.Spider):
    name = "quotes"
    custom_settings = {{"ROBOTSTXT_OBEY": False}}
    start_urls = [{url!r}]

    def parse(self, response):
        yield {{"title": response.css("title::text").get(), "as": getattr(self, "password", None)}}
"""


@pytest.fixture
def quotes(tmp_path, site):
    (path := tmp_path / "quotes.py").write_text(QUOTES.format(url=site.page("/", "<title>Q")))
    return path


def items(rig, task):
    return [item.fields for item in rig.client.items(rig.wait(task).id)]


def test_every_way_of_submitting_takes_one_without_seeds(rig, quotes, caplog):
    rig.start(files=[quotes])
    wait_for(lambda: "ROBOTSTXT_OBEY" in caplog.text)
    task = {"direct": True, "options": {"spider": "quotes", "delay": 0}}
    rig.redis.cli("-x", "LPUSH", "spider:inbox", input=json.dumps({"id": "inbox", **task}))
    with dashboard(rig) as web:
        assert web.post("/api/tasks", json={"id": "web", **task}).status_code == 200
    rig.client.submit(spider="quotes", id="python", delay=0)
    flags = "--spider", "quotes", "--delay", "0", "--every", "1h", "--id", "rounds"
    assert command("submit", *flags, *rig.flags).status == 0
    wait_for(lambda: rig.client.status().totals["items"] == 4)
    for one in "inbox", "web", "python", "rounds":
        assert items(rig, one) == [{"title": "Q", "as": None}]


def test_a_file_warns_its_submitter_and_the_job_and_leaves_no_password(rig, quotes, site, caplog):
    site.page("/", "", status=404)
    task = rig.submit(spider=quotes, arguments=["password=s3cret", "tag=a"])
    assert caplog.text.count("ROBOTSTXT_OBEY") == 1
    assert rig.start(accept_code=True).wait(task).failed == 1
    assert caplog.text.count("ROBOTSTXT_OBEY") == 2
    wait_until_archived(rig, task)
    assert "s3cret" not in json.dumps(rig.client._backend.store.task_options(task))
    rig.redis.cli("DEL", f"spider:task:{task}")  # as happens ten minutes later
    with pytest.raises(InputError, match="-a password=VALUE again"):
        rig.client.retry(task)
    site.page("/", "<title>Q")
    again = rig.client.retry(task, arguments="password=new")
    assert items(rig, again) == [{"title": "Q", "as": "new"}]


def test_a_file_of_a_project_brings_the_projects_code(rig, quotes, site, tmp_path):
    files = {
        "scrapy.cfg": "[settings]\ndefault = shop.settings",
        "shop/__init__.py": "",
        "shop/settings.py": "DEFAULT_REQUEST_HEADERS = {'Accept-Language': 'de'}",
        "shop/words.py": "WORD = 'tea'",
        "shop/spiders/__init__.py": "",
        "shop/spiders/quotes.py": "from ..words import WORD"
        + quotes.read_text().replace("None", "WORD"),
    }
    for name, text in files.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    task = rig.start(accept_code=True).submit(spider=path)
    assert items(rig, task) == [{"title": "Q", "as": "tea"}]
    assert site.visits[-1].headers["Accept-Language"] == "de"
