import gzip
import json
from pathlib import Path

import pytest

from tests.news.rounds import story
from tests.support.crawling import links
from tests.support.ports import free_port
from tests.support.tasks import command

SPIDER = """
import logging
from streamspider import Spider
spider = Spider("audit", delay=0, headers={"X-Team": "tea"})
print("loading")

@spider.stage(errors=True)
def page(response):
    print("printed")
    logging.info("logged \\x1b[2J")
    yield {"status": response.status, "error": response.error, **response.meta, **response.context}
    yield from response.follow_all(css="a")

@spider.stage
def detail(response):
    yield response.follow(response.css("img"))
    yield response.follow(response.css("img"), offsite=True, key="again")
    yield response.download(response.css("video"))
    yield spider.request("mailto:ann@a.test", detail)
"""


@pytest.fixture
def tried():
    Path("audit.py").write_text(SPIDER)
    return lambda *words: command("try", "--spider", "audit.py", *words)


def test_a_saved_page_is_read_with_its_address_and_metadata(tried):
    Path("tea page.html").write_text("<title>Tea</title><a href=green>")
    more = "--meta", '{"kind": "tea"}', "--context", '{"at": 2}', "--json"
    found = tried("tea page.html", "--url", "https://shop.test/tea/", *more).json
    assert found["items"] == [{"status": 200, "error": None, "kind": "tea", "at": 2}]
    assert (found["title"], found["low"]) == ("Tea", ["https://shop.test/tea/green"])
    assert "--url" in command("try", "tea page.html").err


def test_a_packed_file_is_of_the_type_of_its_content(tried):
    Path("data.gz").write_bytes(gzip.compress(b'{"html": "<title>Tea</title>"}'))
    assert tried("data.gz", "--json").json["title"] is None


def test_prints_and_logs_are_seen_and_leave_the_json_whole(tried, site):
    done = tried(site.page("/", "text"), "--json")
    assert json.loads(done.out)["items"] == [{"status": 200, "error": None}]
    assert done.err.endswith("loading\nprinted\nINFO root: logged \\x1b[2J\n")
    assert site.visits[-1].headers["X-Team"] == "tea"


def test_a_stage_sees_the_failures_that_it_sees_in_a_crawl(tried, rig, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    urls = [
        site.page("/gone", "", 404),
        site.page("/moved", "", 302, {"Location": "/broken"}),
        site.url("/private"),
    ]
    site.page("/broken", "", 500)
    task = rig.start(files=["audit.py"]).crawl(*urls, spider="audit", retries=0)
    crawled = [item.fields for item in rig.client.items(task.id)]
    items = [item for url in urls for item in tried(url, "--json").json["items"]]
    assert [item["status"] for item in items] == [404, 500, None]
    assert sorted(items, key=str) == sorted(crawled, key=str)
    assert "Failed: HTTP 404" in tried(urls[0]).out
    assert tried(urls[0], "--stage", "detail").status == 1


def test_a_stage_sees_that_nothing_answers(tried):
    found = tried(f"http://127.0.0.1:{free_port()}/", "--json").json
    assert found["items"] == [{"status": None, "error": found["error"]}]
    assert "refused" in found["error"]


def test_a_later_stage_shows_what_would_not_be_fetched(tried):
    Path("p.html").write_text("<img src=//cdn.test/a.png><video src=//cdn.test/b.mp4>")
    words = "p.html", "--url", "https://shop.test/p", "--stage", "detail"
    found = tried(*words, "--json").json
    assert found["low"] == ["https://cdn.test/a.png", "https://cdn.test/b.mp4"]
    assert [one["url"] for one in found["dropped"]] == ["https://cdn.test/a.png"]
    assert list(found["left_out"].values()) == [1]
    assert "Requests left out (1): its URL is no http(s)" in tried(*words).out
    assert tried(*words, "--download", "image/*", "--json").json["dropped"] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.html"], "there is no file absent.html"),
        (["pages/absent.html"], "there is no file"),
        (["./"], "Is a directory"),
        (["audit.py", "--max-body", "10"], "larger than --max-body"),
        (["audit.py", "--meta", "kind=tea"], "--meta takes a JSON object"),
        (["audit.py", "--context", "[]"], "--context takes a JSON object"),
        (["audit.py", "--meta", json.dumps({"a": "x" * 20_000})], "meta is larger than"),
        (["--url", "https://shop.test/"], "give that file too"),
        ([], "give a URL or a saved page"),
    ],
)
def test_bad_input_is_named(tried, words, message):
    done = tried(*words)
    assert (done.status, done.out, message in done.err) == (2, "", True), done.err


@pytest.mark.parametrize(("tag", "warns"), [("section", True), ("article", False)])
def test_try_says_when_a_page_is_an_article_only_as_a_seed(rig, site, tag, warns):
    url = site.page("/page", story("one").replace("article>", f"{tag}>"))
    done = command("try", url, "--spider", "news", "--delay", "0", "--json")
    assert len(done.json["items"]) == rig.crawl(url, spider="news", max_depth=0).items == 1
    assert ("only as a seed" in done.err) == warns
    assert rig.crawl(site.page("/", links("/page")), spider="news").items == (not warns)
