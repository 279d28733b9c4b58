import pytest

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Request
from tests.support.webserver import Answer, WebServer


@pytest.fixture
def polite():
    task = TaskOptions(delay=0, private_hosts=["127.0.0.1"])
    with PoliteFetcher(WorkerOptions(), task) as fetcher:
        yield fetcher


def test_a_cookie_bounce_is_followed_at_the_crawl_delay(polite, site):
    site.page("/robots.txt", "User-agent: *\nCrawl-delay: 0.2")
    bounce = Answer("", 302, {"Set-Cookie": "ok=1", "Location": "/"})
    url = site.route("/", lambda visit: Answer("in") if visit.headers["Cookie"] else bounce)
    assert polite.get(Request(url)).body == b"in"
    assert site.paths() == ["/robots.txt", "/", "/"]
    assert site.shortest_gap() >= 0.2


def test_robots_guard_and_hop_limit_hold_on_every_hop(polite, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /no")
    with WebServer("127.0.0.2") as other:
        for target, reason in (("/no", "disallowed"), (other.url(), "private"), ("/", "10 times")):
            with pytest.raises(PageError, match=reason):
                polite.get(Request(site.page("/", "", 301, {"Location": target})))
    assert (site.count("/no"), other.connections) == (0, 0)


def test_nothing_is_fetched_while_robots_is_unreachable(polite, site):
    site.page("/robots.txt", "", 503)
    with pytest.raises(PageError, match="HTTP 503"):
        polite.get(Request(site.url()))
    assert site.paths() == ["/robots.txt"]
