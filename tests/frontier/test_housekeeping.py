import contextlib
import os

import pytest

from streamspider.frontier.tasks.events import KEPT_EVENTS
from tests.support.crawling import Rig, links
from tests.support.frontier import Frontier
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for


def fill(server, stream, entries):
    server.cli(
        "EVAL", f"for n = 1, {entries} do redis.call('XADD', '{stream}', '*', 'n', n) end", 0
    )


def test_long_streams_are_trimmed_all_the_way(server, frontier):
    fill(server, "spider:log", 60_000)
    fill(server, "spider:events", 60_000)
    frontier.page_log.trim(1000)
    frontier.events.trim()
    assert 1000 <= int(server.cli("XLEN", "spider:log")) <= 1100
    assert KEPT_EVENTS <= int(server.cli("XLEN", "spider:events")) <= KEPT_EVENTS + 100


def test_the_budget_counts_the_crawls_own_database_alone(rig, site):
    with rig.redis.client() as redis:
        redis.execute_command("SELECT", 1)
        redis.setrange("another program's", 60 * 2**20, "x")
    rig.start(redis_budget="20mb")
    site.page("/child", "")
    assert rig.crawl(site.page("/", links("/child"))).fetched == 2
    assert rig.client.status().warnings == []
    rig.redis.cli("SETRANGE", "spider:ballast", 25 * 2**20, "x")
    wait_for(lambda: "has used its budget" in " ".join(rig.client.status().warnings))


@pytest.mark.parametrize("rules", ["+@all", "+@all -config"], ids=["CONFIG", "no CONFIG"])
def test_a_redis_that_never_syncs_accepts_a_task(tmp_path, rules):
    with Rig(tmp_path, "--appendonly", "yes", "--appendfsync", "no") as rig:
        rig.redis.cli("ACL", "SETUSER", "default", *rules.split())
        task = rig.submit("http://a.test/")
        rig.redis.kill()
        rig.redis.start()
        assert rig.client.task(task).pending == 1


def test_our_own_redis_has_a_task_in_its_synced_file_with_no_change_of_settings(
    tmp_path, monkeypatch
):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(os.pread(fd, 2**20, 0)) or fsync(fd))
    with RedisServer(tmp_path, "--appendonly", "yes") as server:
        server.cli("ACL", "SETUSER", "default", "-config")
        with contextlib.closing(Frontier(server.url)) as frontier:
            frontier.start("kept", ["http://a.test/"])
            frontier.wait_until_saved(tmp_path / "appendonlydir")
            server.kill()
        assert b"spider:task:kept" in b"".join(synced)
        assert server.start().cli("HGET", "spider:task:kept", "pending") == "1"
