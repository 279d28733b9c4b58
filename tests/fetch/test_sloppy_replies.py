"""What Chromium shows is a page, and what it refuses fails at once, on every fetcher."""

import pytest

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Fault, Request
from tests.support.webserver import CutShort, Raw

PAGE = b"<title>whole</title>" + b"<p>text" * 30_000


def reply(line=b"A: b", status=b"HTTP/1.1 200 OK", length=True):
    stated = [b"Content-Length: %d" % len(PAGE)] * length
    rest = [b"Content-Type: text/html", b"Connection: close", b"", PAGE]
    return Raw(b"\r\n".join([status, line, *stated, *rest]))


SHOWN = {
    "no colon": reply(b"img-src 'self';"),
    "space in a name": reply(b"X Y: a"),
    "space before the colon": reply(b"X : a"),
    "bare carriage return": reply(b"X: a\rb"),
    "one location twice": reply(b"Location: /a\r\nLocation: /a"),
    "length is no number": reply(b"Content-Length: abc", length=False),
    "unknown transfer coding": reply(b"Transfer-Encoding: foo"),
    "lower case": reply(status=b"http/1.1 200 OK"),
    "version 1.2": reply(status=b"HTTP/1.2 200 OK"),
    "version 2.0": reply(status=b"HTTP/2.0 200 OK"),
    "blank line first": reply(status=b"\r\nHTTP/1.1 200 OK"),
    "no close_notify": reply(length=False),
    "whole range": reply(
        b"Content-Range: bytes 0-%d/%d" % (len(PAGE) - 1, len(PAGE)), b"HTTP/1.1 206 Partial"
    ),
}
REFUSED = {
    "NUL": reply(b"X: a\0b"),
    "Location": reply(b"Location: /a\r\nLocation: /b", b"HTTP/1.1 302 Found"),
    "Content-Length": reply(b"Content-Length: 3"),
    "only a part": reply(b"Content-Range: bytes 0-210019/999999", b"HTTP/1.1 206 Partial"),
}


@pytest.mark.parametrize("name", SHOWN)
def test_what_a_browser_shows_is_read_with_all_its_headers(kind, secure_site, ca_file, name):
    url = secure_site.route("/", lambda visit: SHOWN[name])
    if name == "blank line first":  # on a reused connection libcurl takes it for a broken exchange
        secure_site.page("/robots.txt", "", headers={"Connection": "close"})
    worker = WorkerOptions(fetcher=kind, ca_file=ca_file, allow_private=True)
    with PoliteFetcher(worker, TaskOptions(delay=0)) as fetcher:
        page = fetcher.get(Request(url))
    assert (page.body, page.response.header("content-type")) == (PAGE, "text/html")


def test_a_crawl_stores_the_one_and_fails_the_other_without_a_retry(rig, kind, site):
    sloppy = site.route("/sloppy", lambda visit: SHOWN["no colon"])
    broken = site.route("/broken", lambda visit: REFUSED["NUL"])
    rig.start(fetcher=kind)
    pages = rig.pages(rig.crawl(broken, sloppy, delay=0.1))
    assert (pages[sloppy].title, pages[sloppy].attempts) == ("whole", 1)
    assert "NUL" in pages[broken].error
    assert site.count("/broken") == 1
    assert site.shortest_gap() >= 0.1


@pytest.mark.parametrize("cause", REFUSED)
def test_a_malformed_reply_fails_with_its_cause(get, site, cause):
    result = get(site.route("/", lambda visit: REFUSED[cause]))
    assert result.fault is Fault.MALFORMED
    assert cause in result.message


def test_a_range_that_was_asked_for_is_a_response(get, site):
    url = site.route("/", lambda visit: REFUSED["only a part"])
    assert get(url, headers={"range": "bytes=0-210019"}).status == 206


@pytest.mark.parametrize(
    "answer", [CutShort(), Raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n")]
)
def test_a_body_that_lacks_its_stated_end_is_no_page(get, secure_site, answer):
    assert get(secure_site.route("/", lambda visit: answer)).fault is Fault.CONNECTION
