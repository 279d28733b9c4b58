"""Time in which a large body waits for us does not count against its timeout."""

import time

from streamspider.config.settings import WorkerOptions
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.spool import SPOOL
from streamspider.model import HttpRequest


def test_a_large_body_outlasts_its_timeout_while_the_worker_is_busy(site):
    body = b"x" * 40_000_000
    request = HttpRequest(site.page("/", body), 2.0, len(body), allow_private=True)
    fetcher = open_fetcher(WorkerOptions())
    try:
        fetcher.start(request)
        before = SPOOL.in_memory
        while SPOOL.in_memory == before:
            assert not fetcher.poll(0.0)
        time.sleep(2.1)
        while not (finished := fetcher.poll(0.0)):
            pass
    finally:
        fetcher.close()
    assert finished[0][1].raw == body
