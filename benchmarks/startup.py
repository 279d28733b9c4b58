"""Time to the first request, and the cost of a job that has nothing to do."""

from __future__ import annotations

import sys
import time
from pathlib import Path

from benchmarks import crawlers
from benchmarks.crawlers import PROGRAM, Crawler
from benchmarks.measure import Figures, Rows, beside, crawl_of_test_web, scratch
from tests.support.waiting import wait_for


def startup(size: float) -> Rows:
    """Seconds from the command to its first output and to its first request."""
    return beside("bare PyFlink job", _bare_start, {"streamspider": _our_start}, "first_request_s")


def _our_start() -> Figures:
    with crawl_of_test_web(crawlers.ours, sites=1) as (crawler, web):
        start = time.monotonic()
        wait_for((crawler.folder / "output.log").read_bytes)
        shown = time.monotonic() - start
        wait_for(lambda: web.report()["robots_fetches"])
        return {"first_request_s": time.monotonic() - start, "first_output_s": shown}


def _bare_start() -> Figures:
    with scratch() as folder, Crawler(folder / "c") as bare:
        start = time.monotonic()
        bare.start(sys.executable, Path(__file__).with_name("bare_job.py"), folder / "done")
        wait_for((folder / "done").exists, timeout=120)
        seconds = time.monotonic() - start
        bare.wait(60)
    return {"first_request_s": seconds}


def idle(size: float) -> Rows:
    """Percent of one core for an idle `run`: the JVM, workers, Redis and the dashboard."""
    with scratch() as folder, Crawler(folder / "c") as job:
        job.start(PROGRAM, "run", "--port", 0)
        wait_for(lambda: b"Running" in (job.folder / "output.log").read_bytes())
        time.sleep(15 * size)  # the JVM is still compiling
        before, start = job.cpu(), time.monotonic()
        time.sleep(20 * size)
        spent, seconds = job.cpu() - before, time.monotonic() - start
        memory = sum(process.memory_full_info().uss for process in job.processes()) / 2**20
    shares = {kind: 100 * cpu / seconds for kind, cpu in spent.items()}
    yield "1 worker", {"percent_of_a_core": sum(shares.values()), **shares, "memory_mb": memory}
