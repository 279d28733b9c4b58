"""The real command through a failover. The small version is tests/frontier/test_failover.py."""

import pytest

from tests.support.commands import Shell
from tests.support.failover import REPLICATE_AT_ONCE, replica_of, three_sentinels
from tests.support.redis_server import RedisServer
from tests.support.testweb import GeneratedWeb
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.flink, pytest.mark.large, pytest.mark.timeout(900)]


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "SENTINEL FAILOVER"])
def test_a_crawl_outlasts_its_primary(tmp_path, killed):
    with (
        RedisServer(tmp_path / "primary", *REPLICATE_AT_ONCE) as primary,
        replica_of(primary, tmp_path / "replica", *REPLICATE_AT_ONCE) as replica,
        three_sentinels(primary, tmp_path) as (sentinels, url),
        GeneratedWeb(tmp_path, sites=10) as web,
        Shell(tmp_path / "work", STREAMSPIDER_REDIS=url) as shell,
    ):
        crawl = shell.start("crawl", "--seeds", web.seeds, "--workers", 2, "--delay", 0.1)
        wait_for(lambda: crawl.status is not None or web.report()["fetched"] > 200, timeout=400)
        if killed:
            primary.kill()
        else:
            assert sentinels[0].cli("SENTINEL", "FAILOVER", "crawl") == "OK"
        assert crawl.wait(400) == 0, crawl.stderr
        print(crawl.stderr[-1500:], report := web.report())
        assert set(web.faults()) <= {"repeats"}
        urls = [row["url"] for row in shell.export()]
        assert len(urls) == len(set(urls)) == report["expected"]
        wait_for(lambda: replica.cli("ROLE").startswith("master"))
        (task,) = shell.status()["tasks"]
        assert (task["fetched"], task["failed"], task["pending"]) == (report["expected"], 0, 0)
