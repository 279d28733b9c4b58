"""What a crawl sends a second time: requests without an answer, and cookies."""

import pytest

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Request
from streamspider.news.rules.site_rules import parse_rules
from tests.support.crawling import links
from tests.support.ports import free_port
from tests.support.webserver import Answer, Reset

POSTER = """
from streamspider import Request, Spider

spider = Spider("poster")

@spider.stage
def first(response):
    for path in ("reset", "silent", "busy"):
        yield Request(response.url + path, stage="second", method="POST", body=b"a=1")
    headers = {"Idempotency-Key": "1"}
    yield Request(response.url + "keyed", stage="second", method="POST", headers=headers)

@spider.stage
def second(response):
    yield {"url": response.url}
"""


def test_an_unanswered_post_is_not_repeated_unless_it_has_a_key(rig, kind, site, tmp_path):
    def fails_once(path, answer):
        return site.route(path, lambda visit: answer if site.count(path) == 1 else Answer("ok"))

    lost = [fails_once("/reset", Reset()), fails_once("/silent", Answer(delay=60))]
    repeated = [fails_once("/keyed", Reset()), fails_once("/busy", Answer(status=500))]
    (tmp_path / "poster.py").write_text(POSTER)
    rig.start(files=[tmp_path / "poster.py"], fetcher=kind, timeout=2)
    pages = rig.pages(rig.crawl(site.page("/", "form"), spider="poster"))
    assert all("the POST was not repeated" in pages[url].error for url in lost)
    assert (site.count("/reset"), site.count("/silent")) == (1, 1)
    assert [pages[url].status for url in repeated] == [200, 200]


def test_a_post_that_found_no_server_counts_as_unsent(get):
    assert not get(f"http://127.0.0.1:{free_port()}/", method="POST").sent


@pytest.mark.parametrize(("no_cookies", "sent"), [(False, "mine=1; lang=fr"), (True, "mine=1")])
def test_no_cookies_keeps_none_but_sends_the_tasks_own(rig, site, no_cookies, sent):
    french = site.page("/", links("/next"), headers={"Set-Cookie": "lang=fr; Max-Age=9999"})
    following = site.page("/next", "text")
    options = {"no_cookies": no_cookies, "headers": ["Cookie: mine=1"], "delay": 0}
    rig.crawl(french, **options)
    with PoliteFetcher(WorkerOptions(allow_private=True), TaskOptions(**options)) as fetcher:
        fetcher.get(Request(french))
        fetcher.get(Request(following))
    assert [visit.headers["Cookie"] for visit in site.visits if visit.path == "/next"] == [sent] * 2


def test_site_rules_can_turn_cookies_off():
    text = "name: paper\nstart: https://paper.test/\n"
    assert not parse_rules(text, "paper.yaml").task_options().no_cookies
    assert parse_rules(text + "cookies: false\n", "paper.yaml").task_options().no_cookies
