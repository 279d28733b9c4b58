"""Scrapy spiders as tasks. They start themselves, and so need no seed."""

import json

import pytest

from streamspider import InputError
from streamspider.config.settings import TaskOptions
from streamspider.frontier import Admitted
from streamspider.model import Entry, NewEntry, Request, Seed
from tests.spiders.scrapy_bridge.handling import URL, source
from tests.support.frontier import STAGES, Frontier
from tests.support.tasks import command, wait_until_archived
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, WebServer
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


def run(rig, tmp_path, site, body, **options):
    text = source(body).replace(URL, site.page("/", "<p>"))
    (path := tmp_path / "shop.py").write_text(text)
    return rig.wait(rig.start(files=[path]).submit(spider="shop", **options))


def test_the_frontier_takes_urls_that_differ_in_their_parameters_order_for_one(rig, tmp_path, site):
    site.fallback(lambda visit: Answer("<p>"))
    body = """
        def parse(self, response):
            yield {"query": response.url.partition("?")[2]}
            queries = "b=x+y&a", "a=&b=x%20y", "a=1&b=%FE", "a=1&b=%FF", "a=1%26b=%FF"
            yield from response.follow_all(f"/list?{one}" for one in queries)
    """
    found = [item["query"] for item in items(rig, run(rig, tmp_path, site, body).id)]
    assert sorted(found) == ["", "a=1%26b=%FF", "a=1&b=%FE", "a=1&b=%FF", "b=x+y&a"]


def with_files(tmp_path, *paths):
    return f"""
        custom_settings = dict(
            ITEM_PIPELINES={{"scrapy.pipelines.files.FilesPipeline": 1}},
            FILES_STORE="{tmp_path}",
            MEDIA_ALLOW_REDIRECTS=True,
        )

        def parse(self, response):
            self.allowed_domains = [response.url.split("/")[2].partition(":")[0]]
            for path in {paths}:
                yield {{"file_urls": [response.urljoin(path)]}}
    """


def test_items_that_wait_for_a_file_when_their_task_stops_are_counted(rig, tmp_path, site):
    site.fallback(lambda visit: Answer("file"))
    task = run(rig, tmp_path, site, with_files(tmp_path, "a", "b", "c"), max_pages=2)
    assert task.items < 3
    assert task.counts["dropped:it still waits for a file"] == 3 - task.items


def test_an_item_with_files_has_the_url_of_its_own_page(rig, tmp_path, site):
    site.fallback(lambda visit: Answer("file", 404 if visit.path == "/gone" else 200))
    task = run(rig, tmp_path, site, with_files(tmp_path, "a", "gone"))
    assert [item.url for item in rig.client.items(task.id)] == [site.url()] * 2


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("quotes", "give --spider quotes"),
        ("quotes.py", "give --spider quotes.py"),
        ("--spider quotes -O a.json", "take --output FILE"),
        ("--spider quotes -s DEPTH_LIMIT=1", "custom_settings"),
    ],
)
def test_a_command_typed_as_for_scrapy_gets_a_hint(tmp_path, monkeypatch, words, hint):
    monkeypatch.chdir(tmp_path)
    for name in "scrapy.cfg", "quotes.py":
        (tmp_path / name).touch()
    done = command("crawl", *words.split())
    assert done.status == 2 and hint in done.err


def test_an_item_whose_file_redirects_outside_allowed_domains_is_kept(rig, tmp_path, site):
    site.page("/b", "file")
    with WebServer("127.3.2.2") as other:
        site.page("/a", "", 302, {"Location": other.page("/a", "file")})
        body = with_files(tmp_path, "a", "b")
        task = run(rig, tmp_path, site, body)
        assert other.visits == []
    assert sorted(len(item["files"]) for item in items(rig, task.id)) == [0, 1]
    assert task.counts == {"left_out:it redirects outside allowed_domains": 1}


def test_a_redirect_that_only_orders_the_parameters_is_followed(rig, tmp_path, site):
    ordering = Answer("", 301, {"Location": "/list?a&b"})
    site.fallback(lambda visit: ordering if visit.path == "/list?b&a" else Answer("<p>"))
    body = """
        def parse(self, response):
            yield {"query": response.url.partition("?")[2]}
            yield response.follow("/list?b&a")
    """
    task = run(rig, tmp_path, site, body)
    assert [item["query"] for item in items(rig, task.id)] == ["", "a&b"]
    assert (task.fetched, task.items) == (2, 2)


def test_many_start_urls_are_queued_in_several_calls_and_once_even_if_these_are_repeated(rig):
    frontier = Frontier(rig.redis.url)
    frontier.tasks.submit("many", [Seed()], TaskOptions(delay=0))
    entries = [NewEntry(Entry(Request(f"{URL}{n}")), "page") for n in range(2500)]
    frontier.seeds.admit("many", 0, Admitted(0, entries[:1000]), STAGES)  # and then it crashed
    rig.redis.cli("CONFIG", "RESETSTAT")
    frontier.seeds.admit("many", 0, Admitted(1, entries), STAGES)
    assert "cmdstat_ltrim:calls=4," in rig.redis.cli("INFO", "commandstats")
    assert frontier.tasks.get("many").pending == 2500
    assert not frontier.seeds.waiting_tasks()
