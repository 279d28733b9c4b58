import time

from streamspider.fetch import blame
from streamspider.model import Fault, HttpRequest
from tests.support.waiting import wait_for


def test_a_request_that_a_freeze_held_back_is_not_sent(connect, site, monkeypatch):
    monkeypatch.setattr(blame, "LONGEST_STALL", 0.3)
    fetcher = connect("curl").fetcher
    fetcher.start(HttpRequest(site.page("/", "ok"), 30, 2**20, allow_private=True))
    time.sleep(0.4)
    [(_, result)] = wait_for(lambda: fetcher.poll(0.1))
    assert site.visits == []
    assert result.fault is Fault.OURS
