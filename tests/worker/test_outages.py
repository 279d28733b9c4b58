import dataclasses
import sqlite3
import time
from collections import Counter

import pytest

from tests.support.crawling import Rig
from tests.support.relay import LossyRelay
from tests.support.sql_servers import fresh_store_url, outage
from tests.support.waiting import wait_for

DELAY = 0.1
SITES = 4


def begin(rig, web, delay=DELAY, pages=25):
    """A crawl by two workers that is well under way."""
    rig.start(workers=2)
    task = rig.submit(*web.serve(SITES, pages, latency=0.02), delay=delay)
    wait_for(lambda: web.requests >= 5 * SITES)
    return task


@pytest.mark.parametrize("seconds", [2, pytest.param(20, marks=pytest.mark.large)])
def test_workers_wait_for_a_stopped_redis(tmp_path, web, seconds):
    with Rig(tmp_path, "--appendonly", "yes") as rig:
        task = begin(rig, web)
        rig.redis.stop()
        time.sleep(seconds)
        rig.redis.start()
        web.check(rig, rig.wait(task), DELAY, repeats=SITES)


@pytest.mark.parametrize("delay", [DELAY, 0])
def test_nothing_is_lost_when_redis_is_killed_and_loses_its_last_writes(tmp_path, web, delay):
    with Rig(tmp_path, "--appendonly", "yes") as rig:
        task = begin(rig, web, delay, pages=25 if delay else 120)
        [log] = rig.redis.folder.glob("appendonlydir/*.incr.aof")
        saved, requests = log.stat().st_size, web.requests
        wait_for(lambda: web.requests >= requests + 8 * SITES)
        rig.redis.kill()
        lost = web.requests - requests
        with log.open("r+b") as file:
            file.truncate(saved)
        rig.redis.start()
        in_flight = SITES * (1 if delay else 32)
        web.check(rig, rig.wait(task), delay, repeats=lost + in_flight)


def test_lost_replies_change_nothing(rig, web, monkeypatch):
    kinds = {"lease": b'"concurrency"', "links": b'"lists"', "acknowledge": b'"reports"'}
    seen, lost = Counter(), Counter()

    def lose(request, reply):
        kind = next((kind for kind, word in kinds.items() if word in request), None)
        if not kind or reply.startswith(b"-") or (kind == "lease" and b"@1 " not in reply):
            return False
        seen[kind] += 1
        lost[kind] += (hit := seen[kind] in (2, 5, 9))
        return hit

    with LossyRelay(rig.redis.port, lose) as relay:
        config = dataclasses.replace(rig.config(workers=2), redis_url=relay.url)
        monkeypatch.setattr(rig, "config", lambda **options: config)
        task = rig.crawl(*web.serve(SITES, 25), delay=DELAY)
        rig.stop()
    assert lost == dict.fromkeys(kinds, 3)
    web.check(rig, task, DELAY, repeats=0)


def wait_until_workers_say_why(rig):
    with rig.redis.client() as redis:
        wait_for(
            lambda: any(redis.hexists(key, "stopped") for key in redis.keys("spider:worker:*"))
        )


def test_workers_wait_for_a_locked_store(rig, web, tmp_path):
    task = begin(rig, web)
    lock = sqlite3.connect(tmp_path / "pages.db", timeout=30)
    lock.execute("BEGIN EXCLUSIVE")
    wait_until_workers_say_why(rig)
    assert any("workers wait" in warning for warning in rig.client.status().warnings)
    lock.close()
    web.check(rig, rig.wait(task), DELAY, repeats=0)


def test_workers_wait_for_a_store_that_is_down(tmp_path, web):
    with Rig(tmp_path, store=fresh_store_url("postgresql")) as rig:
        task = begin(rig, web)
        with outage(rig.store_url):
            wait_until_workers_say_why(rig)
            assert rig.client.task(task).state == "running"
        web.check(rig, rig.wait(task), DELAY, repeats=0)


def test_a_job_can_stop_in_mid_crawl_and_start_at_another_parallelism(rig, web):
    task = begin(rig, web)
    rig.stop()
    rig.start(workers=3)
    web.check(rig, rig.wait(task), DELAY, repeats=SITES)
