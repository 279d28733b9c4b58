"""An old seed list, half of whose names are never answered. Run with `-m large -s`."""

import itertools
import time

import pytest

from tests.support.crawling import Rig
from tests.support.dns_server import SILENT, DnsServer
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, WebServer

SITES, PAGES = 1000, 5


def seconds_for_the_healthy(folder, with_dead):
    folder.mkdir()
    healthy, dead = ([f"{kind}{n}.test" for n in range(SITES)] for kind in ("healthy", "dead"))
    hosts = itertools.chain(*zip(dead, healthy, strict=True)) if with_dead else healthy
    with DnsServer() as dns, WebServer() as site, Rig(folder) as rig:
        dns.names = dict.fromkeys(dead, SILENT) | {name: ["127.0.0.1"] for name in healthy}
        site.fallback(lambda visit: Answer("ok"))
        seeds = [f"http://{host}:{site.port}/{page}" for host in hosts for page in range(PAGES)]
        rig.start(dns_servers=[dns.address], patience=60)
        task = rig.submit(*seeds, delay=1)
        wait_for(lambda: dns.asked)
        start = time.monotonic()
        wait_for(lambda: rig.client.task(task).fetched == SITES * PAGES, timeout=400)
        seconds = time.monotonic() - start
        assert len(site.visits) == SITES * (PAGES + 1)
        return seconds


@pytest.mark.large
@pytest.mark.timeout(900)
def test_dead_names_hardly_slow_the_healthy_half(tmp_path):
    alone = seconds_for_the_healthy(tmp_path / "alone", with_dead=False)
    beside = seconds_for_the_healthy(tmp_path / "beside", with_dead=True)
    print(f"alone {alone:.1f} s, beside dead names {beside:.1f} s: {beside / alone:.2f} times")
    assert beside <= 1.2 * alone
