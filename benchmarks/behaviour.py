"""Politeness and losses, as the sites see them."""

from __future__ import annotations

import time
from functools import partial

from benchmarks import crawlers
from benchmarks.measure import Rows, crawl_of_test_web, samples
from tests.support.waiting import wait_for


def _shortest_gap(start, **options) -> float:
    with crawl_of_test_web(start, sites=3, articles=9, **options) as (crawler, web):
        wait_for(lambda: web.report()["fetched"] >= 45 or not crawler.running, timeout=120)
        return web.report()["shortest_gap_s"]


def _lost_to_kill(start) -> int:
    """Killed a third of the way through, then started again with the same command."""
    with crawl_of_test_web(start, sites=10, latency=0.05) as (crawler, web):
        wait_for(lambda: web.report()["fetched"] >= 330, timeout=120)
        crawler.kill()
        start(crawler, web.seeds)
        crawler.wait(300)
        return web.report()["expected"] - len(crawler.stored_pages())


def behaviour(size: float) -> Rows:
    """Gaps under `--delay 0.5` and under Crawl-delay 0.5, and pages lost to kill -9."""
    for name, start in ("streamspider", crawlers.ours), ("scrapy-redis", crawlers.scrapy_redis):
        figures = {
            "gap_s_with_2_workers": _shortest_gap(partial(start, delay=0.5, workers=2)),
            "gap_s_with_crawl_delay": _shortest_gap(start, crawl_delay=0.5),
            "lost_of_1000": _lost_to_kill(start),
        }
        yield name, figures
    yield "Scrapy", {"gap_s_with_crawl_delay": _shortest_gap(crawlers.scrapy, crawl_delay=0.5)}
    obeying = lambda crawler, seeds: crawlers.crawlee(crawler, seeds, "--crawl-delay")  # noqa: E731
    resumable = lambda crawler, seeds: crawlers.crawlee(crawler, seeds, "--state", "state")  # noqa: E731
    figures = {
        "gap_s_with_crawl_delay": _shortest_gap(obeying, crawl_delay=0.5),
        "lost_of_1000": _lost_to_kill(resumable),
    }
    yield "Crawlee", figures
    yield "wget2", {"gap_s_with_crawl_delay": _shortest_gap(crawlers.wget2, crawl_delay=0.5)}


def polite_rate(size: float) -> Rows:
    """2,000 sites that answer in 200 ms, with `--delay 5`."""
    sites, delay, latency = round(2000 * size), 5, 0.2
    start = partial(crawlers.ours_without_bodies, delay=delay)
    with crawl_of_test_web(start, sites=sites, latency=latency) as (crawler, web):
        taken = samples(crawler, lambda: web.report()["fetched"], 100 * sites, every=1)
        first = next(sample for sample in taken if sample.pages >= sites)
        time.sleep(6 * (delay + latency))  # whole cycles, since the sites start in step
        report, seconds, cpu = web.report(), time.monotonic() - first.at, crawler.cpu()
    pages = report["fetched"] - first.pages
    figures = {
        "pages_per_s": pages / seconds,
        "share_of_allowed": pages / seconds / (sites / (delay + latency)),
        "shortest_gap_s": report["shortest_gap_s"],
        "cpu_ms": (cpu.total() - first.cpu.total()) * 1000 / pages,
        "redis": (cpu["redis"] - first.cpu["redis"]) * 1000 / pages,
    }
    yield "streamspider", figures
