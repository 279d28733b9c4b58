"""A request that HTTP/2 turns away has not failed (RFC 9113, 8.7)."""

import time

import pytest
from h2.errors import ErrorCodes

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Fault, Request
from tests.support.http2_server import GOAWAY, http2_server


@pytest.mark.parametrize("refusal", [GOAWAY, ErrorCodes.REFUSED_STREAM])
def test_a_refused_request_costs_no_attempt_and_keeps_the_delay(rig, authority, ca_file, refusal):
    asked = []

    def refuse_once(path):
        asked.extend([time.monotonic()] * (path == "/page"))
        return refusal if path == "/page" and len(asked) == 1 else None

    with http2_server(authority, refuse_once, connections=9) as origin:
        rig.start(ca_file=ca_file)
        [page] = rig.pages(rig.crawl(f"{origin}/page", retries=0, delay=0.3)).values()
    assert (page.status, page.attempts) == (200, 1)
    assert asked[1] - asked[0] >= 0.3


@pytest.mark.parametrize("refusal", [GOAWAY, ErrorCodes.REFUSED_STREAM])
def test_a_refused_post_counts_as_unsent(connect, authority, refusal):
    with http2_server(authority, lambda path: refusal, connections=9) as origin:
        result = connect("curl")(origin + "/", method="POST", body=b"a=1")
    assert (result.fault, result.sent) == (Fault.AGAIN, False)


@pytest.mark.parametrize("refusal", [ErrorCodes.HTTP_1_1_REQUIRED, ErrorCodes.REFUSED_STREAM])
def test_a_server_that_keeps_refusing_is_asked_in_http_1_1(authority, ca_file, refusal):
    worker = WorkerOptions(ca_file=ca_file, allow_private=True)
    with (
        http2_server(authority, lambda path: path == "/old" and refusal, connections=9) as origin,
        PoliteFetcher(worker, TaskOptions(delay=0)) as fetcher,
    ):
        assert fetcher.get(Request(f"{origin}/old")).body == b"HTTP/1.1"
