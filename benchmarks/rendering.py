"""What drawing pages costs: beside the peers, under `auto`, in memory, and for plain pages."""

from __future__ import annotations

import json
import shutil
import time
from functools import partial
from statistics import median

from benchmarks.crawlers import peer
from benchmarks.measure import Figures, RejectedRun, Rows, Sample, beside, cost, samples
from benchmarks.shops import crawl_of_shops, finish, items_of, our_job, submit
from tests.support.testweb import GeneratedWeb
from tests.support.waiting import wait_for

BROWSER = "chromium-headless-shell"
_AT_ONCE = 4  # pages, as in one of our workers
_PEER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    # These save CPU, and our browser has them too.
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-site-isolation-trials",
]


def _browser() -> str:
    return str(shutil.which(BROWSER))


def _products(count: int, size: float) -> int:
    return max(round(count * size), 5)


def render_cpu(size: float) -> Rows:
    """8 React shops of 30 pages, beside scrapy-playwright and Crawlee with the same browser."""
    products = _products(25, size)
    others = {
        "scrapy-playwright": partial(_cost_of_peer, "scrapy", products),
        "Crawlee": partial(_cost_of_peer, "crawlee", products),
    }
    return beside("streamspider", partial(_our_cost, products), others, "cpu_ms")


def _our_cost(products: int) -> Figures:
    with crawl_of_shops(8, products) as (crawler, shops), our_job(crawler, _browser()) as client:
        task = submit(client, shops, "always")
        taken = list(samples(crawler, shops.drawn, shops.pages))
        finish(client, task)
        shops.require_items(items_of(client, task))
        return _with_browser(cost(taken))


def _cost_of_peer(name: str, products: int) -> Figures:
    launch = {"executable_path": _browser(), "args": _PEER_FLAGS, "chromium_sandbox": False}
    with crawl_of_shops(8, products) as (crawler, shops):
        seeds, out = crawler.folder / "seeds.txt", crawler.folder / "items.jsonl"
        seeds.write_text("\n".join(shops.seeds))
        crawler.start(*peer(f"{name}_browser"), seeds, out, _AT_ONCE, json.dumps(launch))
        taken = list(samples(crawler, shops.drawn, shops.pages))
        crawler.wait(120)
        shops.require_items(map(json.loads, out.read_text().splitlines()))
        return _with_browser(cost(taken))


def _with_browser(figures: Figures) -> Figures:
    if figures.get("browser", 0) <= 0:
        raise RejectedRun("no CPU of a browser was counted")
    return figures


def render_auto(size: float) -> Rows:
    """10 shops of 96 pages, of which one needs its scripts. The browser's start counts."""
    run = partial(_cost_of_mode, products=_products(80, size))
    return beside("auto", partial(run, "auto"), {"always": partial(run, "always")}, "cpu_ms")


def _cost_of_mode(render: str, products: int) -> Figures:
    with (
        crawl_of_shops(1, products, plain=9) as (crawler, shops),
        our_job(crawler, _browser()) as client,
    ):
        first = Sample(time.monotonic(), 0, crawler.cpu())
        finish(client, task := submit(client, shops, render))
        last = Sample(time.monotonic(), shops.pages, crawler.cpu())
        shops.require_items(items_of(client, task))
        drawn = client.task(task).counts["rendered"]
        return _with_browser(cost([first, last])) | {"share_drawn": drawn / shops.pages}


def render_memory(size: float) -> Rows:
    """2,016 drawn pages. The median in each quarter of them, and the last against the second."""
    with (
        crawl_of_shops(8, _products(210, size)) as (crawler, shops),
        our_job(crawler, _browser()) as client,
    ):
        task = submit(client, shops, "always")
        quarters: list[list[Figures]] = [[], [], [], []]
        for sample in samples(crawler, shops.drawn, shops.pages, every=min(size, 0.5)):
            sizes = crawler.megabytes()
            quarters[(sample.pages - 1) * 4 // shops.pages].append({"all": sizes.total(), **sizes})
        finish(client, task)
        shops.require_items(items_of(client, task))
    if not all(quarters):
        raise RejectedRun("the crawl was too short to measure")
    for row, kind in ("all processes", "all"), ("browser", "browser"), ("Python", "crawler"):
        series = [[one.get(kind, 0) for one in quarter] for quarter in quarters]
        figures = {f"quarter_{n}_mb": median(some) for n, some in enumerate(series, 1)}
        ratio = figures["quarter_4_mb"] / figures["quarter_2_mb"]
        yield row, figures | {"peak_mb": max(map(max, series)), "ratio": ratio}


def render_beside(size: float) -> Rows:
    """Plain pages a second from 50 sites, while the same worker draws pages as fast as it can."""
    for delay in 0, 0.2:
        run = partial(_plain_rate, max(round(50 * size), 10), delay)
        others = {f"delay {delay}, beside drawn pages": partial(run, drawing=True)}
        yield from beside(f"delay {delay}", partial(run, drawing=False), others, "pages_per_s")


def _plain_rate(sites: int, delay: float, drawing: bool) -> Figures:
    with (
        crawl_of_shops(8, 1000) as (crawler, shops),
        GeneratedWeb(crawler.folder, sites=sites) as web,
        our_job(crawler, _browser()) as client,
    ):
        if drawing:
            submit(client, shops, "always")
            wait_for(lambda: shops.drawn() > 2 * len(shops.seeds), "drawn pages", 120)
        seeds, expected = web.seeds.read_text().split(), web.report()["expected"]
        before, start = shops.drawn(), time.monotonic()
        task = client.submit(seeds, delay=delay, no_body=True, direct=True)
        taken = list(samples(crawler, lambda: web.report()["fetched"], expected))
        rate = (shops.drawn() - before) / (time.monotonic() - start)
        finish(client, task)
        if (stored := sum(page.status == 200 for page in client.pages(task))) < expected:
            raise RejectedRun(f"only {stored} of {expected} pages are stored")
        return {"pages_per_s": cost(taken)["pages_per_s"], "drawn_per_s": rate}


PARTS = render_cpu, render_auto, render_memory, render_beside
