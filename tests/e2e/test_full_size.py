"""Whole crawls of the test web at full size. `-s` shows what the sites saw.

The small versions are in test_run.py and tests/worker/test_crawling.py.
"""

import pytest

from tests.support.commands import Shell
from tests.support.testweb import GeneratedWeb
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.flink, pytest.mark.large, pytest.mark.timeout(900)]


def crawl(shell, web, *flags):
    shell.run("crawl", "--seeds", web.seeds, "--workers", 2, *flags, timeout=800)
    report = web.report()
    print(report)
    assert web.faults() == {}
    urls = [row["url"] for row in shell.export()]
    assert len(urls) == len(set(urls)) == report["expected"]
    (task,) = shell.status()["tasks"]
    assert (task["fetched"], task["failed"], task["pending"]) == (report["expected"], 0, 0)
    return report


@pytest.mark.parametrize("fetcher", ["curl", "requests"])
def test_50_sites_are_crawled_exactly(shell, tmp_path, fetcher):
    with GeneratedWeb(tmp_path, sites=50) as web:
        report = crawl(shell, web, "--delay", 0, "--fetcher", fetcher)
    assert (report["fetched"], report["robots_fetches"]) == (5000, 50)


@pytest.mark.parametrize(("delay", "crawl_delay"), [(0.5, 0), (0, 0.5)])
def test_two_workers_keep_one_delay(shell, tmp_path, delay, crawl_delay):
    with GeneratedWeb(tmp_path, sites=50, latency=0.02, crawl_delay=crawl_delay) as web:
        report = crawl(shell, web, "--delay", delay)
    assert report["shortest_gap_s"] >= 0.5
    assert report["most_open_per_site"] == 1


def test_all_of_a_page_with_50_000_links_are_fetched(shell, tmp_path):
    with GeneratedWeb(tmp_path, sites=1, hub_links=50_000) as web:
        assert crawl(shell, web, "--delay", 0)["fetched"] == 50_101


def test_slow_sites_do_not_hold_up_the_others(tmp_path):
    """It compares times, so it needs a quiet machine."""

    def seconds(name, **options):
        with GeneratedWeb(tmp_path, **options) as web, Shell(tmp_path / name) as shell:
            shell.start("crawl", "--seeds", web.seeds, "--workers", 2, "--delay", 0)
            wait_for(lambda: not web.report()["missing_on_quick_sites"], "the quick sites", 240)
            return web.report()["seconds"]

    alone, beside = [], []
    for run in range(3):
        alone.append(seconds(f"alone{run}", sites=45))
        beside.append(seconds(f"beside{run}", sites=50, slow_sites=5, slow_latency=10))
    print({"alone": alone, "beside slow sites": beside})
    assert min(beside) <= 1.2 * min(alone)
