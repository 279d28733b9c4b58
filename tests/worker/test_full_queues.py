import sqlite3

import pytest

from streamspider.director import spilling
from tests.support.crawling import Rig, links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def serve_hubs(site, hubs, links_per_hub, padding=0):
    """Every hub is read before any leaf, so all the leaves are queued at once."""
    tail = "x" * padding

    def page(visit):
        if not visit.path.startswith("/hub"):
            return Answer("")
        return Answer(links(*(f"/{visit.path[4:]}/{n}/{tail}" for n in range(links_per_hub))))

    site.fallback(page)
    return [site.url(f"/hub{number}") for number in range(hubs)]


def overflow_rows(folder):
    with sqlite3.connect(folder / "pages.db") as database:
        [name] = database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE '%overflow'"
        ).fetchone()
        return database.execute(f"SELECT count(*) FROM {name}").fetchone()[0]


def crawl_beyond_memory(rig, sites, seeds, expected, timeout):
    task = rig.submit(*seeds, no_body=True)
    with rig.redis.client() as redis:
        wait_for(lambda: int(redis.hget(f"spider:task:{task}", "spilled") or 0), what="a spill")
    task = rig.wait(task, timeout)
    assert (task.fetched, task.failed, task.pending) == (expected, 0, 0)
    assert sum(1 for _ in rig.client.pages(task.id)) == expected
    assert sum(len(set(site.paths())) - 1 for site in sites) == expected
    assert sum(len(site.visits) - 1 for site in sites) == expected


@pytest.mark.parametrize("by_setting", [False, True], ids=["maxmemory", "redis-budget"])
def test_lists_that_outgrow_redis_wait_in_the_store(tmp_path, new_site, monkeypatch, by_setting):
    monkeypatch.setattr(spilling, "SPENT_AFTER_S", 0)
    sites = [new_site(), new_site()]
    seeds = [seed for site in sites for seed in serve_hubs(site, 4, 250, padding=2000)]
    with Rig(tmp_path, *([] if by_setting else ["--maxmemory", "4mb"])) as rig:
        rig.start(redis_budget="4mb" if by_setting else 0)
        crawl_beyond_memory(rig, sites, seeds, 8 + 2000, timeout=120)
        rig.stop()
        rig.start()  # sweeps at once
        wait_for(lambda: overflow_rows(tmp_path) == 0)


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_300_000_queued_links_finish_under_16_mb(tmp_path, new_site):
    sites = [new_site() for _ in range(10)]
    seeds = [seed for site in sites for seed in serve_hubs(site, 3, 10_000, padding=40)]
    with Rig(tmp_path, "--maxmemory", "16mb", "--appendonly", "yes") as rig:
        rig.start()
        crawl_beyond_memory(rig, sites, seeds, 30 + 300_000, timeout=1700)
        print("peak memory:", rig.redis.client().info("memory")["used_memory_peak_human"])


def test_when_nothing_fits_the_crawl_waits_with_a_message_and_drops_nothing(rig, web):
    rig.start()
    task = rig.submit(*web.serve(sites=2, pages=60, latency=0.02))
    wait_for(lambda: web.requests >= 4)
    with rig.redis.client() as redis:
        redis.config_set("maxmemory", "100kb")  # less than Redis needs for itself

        def warnings():
            return " ".join(rig.client.status().warnings)

        wait_for(lambda: "nothing is dropped" in warnings() and "workers wait" in warnings())
        assert rig.client.task(task).state == "running"
        redis.config_set("maxmemory", "0")
    web.check(rig, rig.wait(task))
    wait_for(lambda: not rig.client.status().warnings)


def test_a_task_that_has_filled_redis_can_be_cancelled_and_freed(rig, web):
    rig.start()
    task = rig.submit(*web.serve(sites=2, pages=200, latency=0.02))
    wait_for(lambda: web.requests >= 4)
    with rig.redis.client() as redis:
        redis.config_set("maxmemory", "100kb")
        wait_for(lambda: any(worker.waiting for worker in rig.client.status().workers))
        rig.client.cancel(task)
        assert rig.wait(task).state == "cancelled"
        wait_for(lambda: not redis.keys(f"spider:*:{task}/*"))
