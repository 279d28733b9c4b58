"""Whether cost and memory stay flat as a crawl grows, and what one Redis carries."""

from __future__ import annotations

import math
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from benchmarks import crawlers
from benchmarks.measure import Figures, Rows, Sample, beside, cost, crawl_of_test_web, scratch
from streamspider.director.archive import archive_finished
from streamspider.errors import UnavailableError
from streamspider.store.store import Store
from tests.support.frontier import Frontier, urls_of
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for

_URL = "http://www.site{}.test/news/2026/{}.html"
_OUTCOMES_PER_CALL = 200  # as in the sink


def urls(size: float) -> Rows:
    """Whole crawls of tiny pages, which leave little but the crawler's own cost."""
    few, many = round(1000 * size), round(10_000 * size)
    larger = {f"{100 * many:,} URLs": partial(_crawl_hubs, many)}
    return beside(f"{100 * few:,} URLs", partial(_crawl_hubs, few), larger, "cpu_ms")


def _crawl_hubs(links: int) -> Figures:
    start = crawlers.ours_without_bodies
    with crawl_of_test_web(start, sites=100, articles=1, hub_links=links) as (crawler, web):
        wait_for(lambda: web.report()["fetched"])
        taken = [Sample(time.monotonic(), web.report()["fetched"], crawler.cpu())]
        peak = half_way = 0
        # The test web's report slows down as it grows, so progress is read from the crawl itself.
        overview = Frontier(f"unix://{crawler.folder}/crawl-data/redis.sock").overview
        with suppress(UnavailableError, psutil.Error):  # the crawl takes its Redis with it
            while (cpu := crawler.cpu()) and (totals := overview.totals())["fetched"] < 100 * links:
                taken.append(Sample(time.monotonic(), totals["fetched"], cpu))
                pythons = [one for one in crawler.processes() if "java" not in one.name()]
                busiest = max(pythons, key=lambda one: one.cpu_times().user)
                peak = max(peak, busiest.memory_info().rss)
                if totals["fetched"] <= 50 * links:
                    half_way = peak
                time.sleep(1)
        crawler.wait(300)
        assert not web.faults(), web.faults()
        return cost(taken) | {"worker_peak_mb": peak / 2**20, "half_way_mb": half_way / 2**20}


def _drive(url: str, worker: str, seconds: float, per_site: int) -> int:
    """A worker without fetching: page n links to 2n and 2n + 1, and to two seen pages."""
    frontier, pages, deadline = Frontier(url), 0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        leases, links = frontier.lease(worker, 100), []
        if not leases and frontier.tasks.get("t").finished_at:
            break
        for lease in leases:
            found = []
            for page in urls_of(lease):
                folder, _, name = page.rpartition("/")
                number = int(name.removesuffix(".html"))
                linked = range(2 * number, min(2 * number + 2, per_site + 1))
                found += [f"{folder}/{one}.html" for one in (1, *linked, number)]
            links.append(frontier.links(lease, found))
            pages += len(lease.texts)
        if leases:
            frontier.lists.add(links)
            per_call = _OUTCOMES_PER_CALL // (max(len(lease.texts) for lease in leases) + 1)
            for start in range(0, len(leases), per_call):
                some = leases[start : start + per_call]
                frontier.leases.acknowledge([frontier.report(lease) for lease in some])
            frontier.page_log.trim(100_000)
    return pages


def _frontier(domains: int, processes: int, delay: float, per_site: int, seconds: float) -> Figures:
    flags = "--appendonly", "yes", "--slowlog-log-slower-than", 1000, "--slowlog-max-len", 100_000
    with scratch() as folder, RedisServer(folder, *flags) as server, server.client() as redis:
        frontier = Frontier(server.url)
        frontier.start("t", [_URL.format(site, 1) for site in range(domains)], delay=delay)
        process = psutil.Process(server.pid)
        memory, cpu, start = (
            redis.info()["used_memory"],
            sum(process.cpu_times()[:4]),
            time.monotonic(),
        )
        with ProcessPoolExecutor(processes) as pool:
            runs = [
                pool.submit(_drive, server.url, f"w{n}", seconds, per_site)
                for n in range(processes)
            ]
            pages = sum(run.result() for run in runs)
        seconds, cpu = time.monotonic() - start, sum(process.cpu_times()[:4]) - cpu
        frontier.tasks.control("cancel", "t")
        with Store(f"sqlite:///{folder}/pages.db") as store:
            while archive_finished(frontier, store):
                pass
        return {
            "pages": pages,
            "redis_cpu_ms": cpu * 1000 / pages,
            "pages_per_s": pages / seconds,
            "longest_script_ms": max(one["duration"] for one in redis.slowlog_get(-1)) / 1000,
            "bytes_per_domain": memory / domains,
        }


def _bytes_per_url(count: int) -> Figures:
    with scratch() as folder, RedisServer(folder) as server, server.client() as redis:
        frontier = Frontier(server.url)
        frontier.start("t", [_URL.format(0, 0)])
        [lease], length = frontier.lease(), 0
        empty = redis.info()["used_memory"]
        for start in range(1, count, 500):
            some = [_URL.format(0, number) for number in range(start, start + 500)]
            length += sum(map(len, some))
            frontier.add(lease, some)
        both = redis.info()["used_memory"]
        redis.delete("spider:lower:t/site0.test")
        seen = redis.info()["used_memory"]
    return {
        "bytes_per_seen_url": (seen - empty) / count,
        "bytes_per_queued_url_beyond_its_length": (both - seen - length) / count,
    }


def frontier(size: float) -> Rows:
    """Redis alone, with its append-only file. With a delay, every page takes a lease of its own."""
    many = round(10_000 * size)
    # Both to their end, since a domain's first and last pages cost more than the others.
    whole = partial(_frontier, processes=1, delay=0.001, per_site=3, seconds=math.inf)
    larger = {f"{10 * many:,} domains of 3 pages": partial(whole, 10 * many)}
    yield from beside(f"{many:,} domains of 3 pages", partial(whole, many), larger, "redis_cpu_ms")
    yield f"{many:,} domains, 3 processes", _frontier(many, 3, 0.001, 1000, 20)
    yield f"{many // 10:,} domains, 3 processes, no delay", _frontier(many // 10, 3, 0, 100_000, 20)
    yield f"{round(10**6 * size):,} URLs", _bytes_per_url(round(10**6 * size))
