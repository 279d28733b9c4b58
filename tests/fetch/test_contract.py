"""What holds for every fetcher."""

import gzip
import resource
import socket
import time

import pytest
import requests

from streamspider.model import Fault, HttpRequest
from tests.support.http2_server import http2_server
from tests.support.ports import free_port
from tests.support.webserver import Answer, CutShort, Drip, Endless, Raw, Reset


@pytest.fixture(params=["curl", "requests", "session"])
def get(request, connect):
    if request.param == "session":
        return connect(session=requests.Session())
    return connect(request.param)


def test_a_reply_comes_undecoded_with_every_header(get, site):
    body = gzip.compress(b"<p>hello")
    headers = [
        ("Content-Encoding", "gzip"),
        ("Set-Cookie", "a=1"),
        ("Set-Cookie", "b=\xe6\x85\xa0"),
    ]
    response = get(site.page("/", body, headers=headers))
    assert (response.status, response.raw) == (200, body)
    assert response.header_values("set-cookie") == ["a=1", "b=\xe6\x85\xa0"]
    assert site.visits[0].headers["User-Agent"].startswith("streamspider/")
    assert site.visits[0].headers["Accept-Encoding"] == "gzip, deflate, br, zstd"


def test_a_redirect_is_not_followed(get, site):
    response = get(site.page("/", "", 302, {"Location": "http://[bad/\xe6"}))
    assert (response.status, response.header("location")) == (302, "http://[bad/\xe6")


def test_calls_share_a_connection_and_nothing_else(get, site):
    site.fallback(lambda visit: Answer("ok"))
    get(
        site.url(),
        method="POST",
        body=b"a\0b",
        headers={"user-agent": "mine", "X-A": "新", "X-B": ""},
    )
    for method in ("HEAD", "PUT", "DELETE", "GET"):
        assert get(site.url(), method=method).raw == (b"" if method == "HEAD" else b"ok")
    first, *_, last = site.visits
    assert [visit.method for visit in site.visits] == ["POST", "HEAD", "PUT", "DELETE", "GET"]
    assert (first.body, first.headers.get_all("User-Agent")) == (b"a\0b", ["mine"])
    assert (first.headers["X-A"].encode("latin-1").decode(), first.headers["X-B"]) == ("新", "")
    assert (last.body, last.headers["X-A"], last.headers["Content-Type"]) == (b"", None, None)
    assert site.connections == 1


def test_the_url_is_sent_as_given(connect, kind, site):
    path = "//a/%7e%2f|[x]?q=%zz&r={1}"
    get = connect(kind)
    get(site.url(path))
    get(site.url("/next"))
    assert site.paths() == [path, "/next"]


@pytest.mark.parametrize(
    "wrong", [{"headers": {"X": "a\r\nY: b"}}, {"headers": {"X: a\nY": "b"}}, {"method": "GET /x"}]
)
def test_a_call_that_would_corrupt_the_exchange_is_refused(get, site, wrong):
    assert get(site.url(), **wrong).fault is Fault.INVALID
    assert get(site.url()).status == 404
    assert len(site.visits) == 1


def test_only_http_is_fetched(get, tmp_path):
    assert get(tmp_path.as_uri()).fault is Fault.INVALID


def test_interim_answers_are_skipped(get, site):
    data = b"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\n\r\nbody"
    response = get(site.route("/", lambda visit: Raw(data)))
    assert (response.status, response.headers, response.raw) == (200, [("a", "b c")], b"body")


def test_only_pages_and_asked_for_types_are_downloaded(get, site):
    for page in ("text/plain", "application/rss+xml", "Application/JSON; a=b", None):
        assert get(site.page("/", "x", content_type=page)).raw == b"x"
    for other in ("image/svg+xml", "application/pdf", "application/octet-stream"):
        assert get(site.page("/", "x", content_type=other)).withheld
    assert get(site.page("/s.xml.gz", "x", content_type="application/octet-stream")).raw == b"x"
    assert get(site.page("/", "x", content_type="image/png"), extra_types=("image/*",)).raw == b"x"
    radio = get(site.route("/radio", lambda visit: Endless("audio/mpeg")))
    assert (radio.status, radio.withheld, radio.raw) == (200, True, b"")


def test_sizes_are_capped(get, site):
    url, endless = site.page("/", "x" * 100), site.route("/endless", lambda visit: Endless())
    assert len(get(url, max_bytes=100).raw) == 100
    assert get(url, max_bytes=99).fault is Fault.TOO_LARGE
    assert get(endless).fault is Fault.TOO_LARGE
    start = get(endless, max_bytes=70_000, truncate=True)
    assert (len(start.raw), start.truncated) == (70_000, True)
    for count, length in ((1, 200_000), (10, 8000), (5000, 100)):
        headers = [("X", "x" * length)] * count
        assert get(site.page("/", "x", headers=headers)).fault is Fault.TOO_LARGE


@pytest.mark.parametrize("answer", [Drip(), Drip(in_headers=True), Answer(delay=30)])
def test_the_deadline_covers_the_whole_request(get, site, answer):
    url = site.route("/", lambda visit: answer)
    faults = (get(url, timeout=0.3).fault for _ in range(5))  # a loaded machine stalls us
    assert next(fault for fault in faults if fault is not Fault.OURS) is Fault.TIMEOUT


@pytest.mark.parametrize("answer", [Reset(), CutShort(), Raw(b"SSH-2.0\r\n"), Raw(b"")])
def test_a_broken_exchange_fails_and_is_not_sent_again(get, site, answer):
    get(site.page("/warm", "ok"))
    assert get(site.route("/", lambda visit: answer)).fault is Fault.CONNECTION
    assert site.count("/") == 1


def test_a_closed_port_is_a_connection_fault(get):
    assert get(f"http://127.0.0.1:{free_port()}/").fault is Fault.CONNECTION


def test_certificates_are_verified(get, connect, kind, secure_site):
    url = secure_site.page("/", "safe")
    assert get(url).raw == b"safe"
    assert connect(kind, ca_file="")(url).fault is Fault.TLS


def test_the_guard_judges_new_and_pooled_connections(get, site):
    url = site.page("/", "inside").replace("127.0.0.1", "localhost")
    assert get(url, allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert site.connections == 0
    assert get(url).status == 200
    assert get(url, allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert len(site.visits) == 1


def test_the_environment_is_ignored(get, site, monkeypatch, tmp_path):
    (tmp_path / ".netrc").write_text("default login a password b")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    assert get(site.page("/", "ok")).status == 200
    assert site.visits[0].headers["Authorization"] is None


def test_many_calls_are_open_at_once_and_each_finishes_once(get, site):
    requests = [
        HttpRequest(site.page("/", "ok", delay=0.5), 60, 99, allow_private=True) for _ in range(100)
    ]
    for request in requests:
        get.fetcher.start(request)
    finished = []
    while len(finished) < len(requests):
        finished += get.fetcher.poll(1)
    assert sorted(id(request) for request, _ in finished) == sorted(map(id, requests))
    assert {response.raw for _, response in finished} == {b"ok"}
    assert site.most_open > 10
    assert get.fetcher.poll(0.01) == []


def test_running_out_of_descriptors_is_our_fault(get, site):
    url = site.page("/", "ok", headers={"Connection": "close"})
    get(url)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        result = get(url)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert result.fault is Fault.OURS


def test_curl_works_past_1024_descriptors(connect, site):
    get = connect("curl")
    others = [socket.socket() for _ in range(1100)]
    try:
        assert get(site.page("/", "ok")).raw == b"ok"
    finally:
        for other in others:
            other.close()


def test_curl_speaks_http2_over_one_connection(connect, authority):
    get = connect("curl")
    with http2_server(authority) as origin:
        assert [get(origin + path).raw for path in ("/%2f", "/b")] == [b"/%2f", b"/b"]


def test_curl_blames_a_stall_only_where_it_mattered(connect, site):
    fetcher = connect("curl").fetcher
    site.page("/quick", "ok", delay=0.5)
    site.page("/silent", "", delay=60)
    for path in ("/quick", "/silent"):
        fetcher.start(HttpRequest(site.url(path), 1.5, 99, allow_private=True))
    finished = []
    while len(site.visits) < 2:
        finished += fetcher.poll(0.01)
    fetcher.start(HttpRequest(site.url("/unsent"), 1.5, 99, allow_private=True))
    time.sleep(1.6)
    while len(finished) < 3:
        finished += fetcher.poll(1)
    results = {request.url.rpartition("/")[2]: result for request, result in finished}
    assert results["quick"].raw == b"ok"
    assert (results["silent"].fault, results["unsent"].fault) == (Fault.TIMEOUT, Fault.OURS)
    assert site.count("/unsent") == 0
