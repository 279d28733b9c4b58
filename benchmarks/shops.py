"""Shops on loopback for the benchmarks of rendering, and a job that crawls them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil

from benchmarks.crawlers import PROGRAM, Crawler
from benchmarks.measure import RejectedRun, scratch
from streamspider import Client
from tests.support.apps import SPIDERS, plain_shop, react_shop
from tests.support.waiting import wait_for
from tests.support.webserver import WebServer


class Shops:
    """`drawn` of them are React applications. The others are drawn by their servers."""

    def __init__(self, stack: ExitStack, drawn: int, plain: int, products: int) -> None:
        self._apps = [
            make(stack.enter_context(WebServer(f"127.9.0.{number}")), products)
            for number, make in enumerate([react_shop] * drawn + [plain_shop] * plain, 1)
        ]
        self.seeds = [app.url for app in self._apps]
        self.pages = sum(len(app.pages) for app in self._apps)

    def drawn(self) -> int:
        """Pages of applications that have asked for their data, whoever draws them."""
        return sum(
            len({path for path in app.site.paths() if path.startswith("/api/")})
            for app in self._apps
        )

    def require_items(self, items: Iterable[dict[str, Any]]) -> None:
        """Each has `url`, `name` and `price`."""
        expected = [
            {"url": app.site.url(f"/products/{number}"), **item}
            for app in self._apps
            for number, item in enumerate(app.items)
        ]
        found = list(items)
        if len(found) != len(expected) or any(item not in found for item in expected):
            right = sum(item in found for item in expected)
            raise RejectedRun(f"{len(found)} items, with {right} of the {len(expected)} right ones")


@contextmanager
def crawl_of_shops(drawn: int, products: int, plain: int = 0) -> Iterator[tuple[Crawler, Shops]]:
    with ExitStack() as stack:
        folder, shops = stack.enter_context(scratch()), Shops(stack, drawn, plain, products)
        yield stack.enter_context(Crawler(folder / "c")), shops


@contextmanager
def our_job(crawler: Crawler, browser: str) -> Iterator[Client]:
    """One worker, which has crawled nothing yet, and outlasts its tasks so that it can be read."""
    flags = "--no-web", "--allow-private", "--workers", 1, "--spiders", SPIDERS
    crawler.start(PROGRAM, "run", *flags, "--browser", browser)
    wait_for((crawler.folder / "crawl-data" / "redis.sock").exists, "Redis", 120)
    with Client(data=crawler.folder / "crawl-data") as client:
        wait_for(lambda: client.status().workers, "a worker", 180)
        if _has_flag(crawler, "-XX:DumpLoadedClassList"):
            # A first job soon builds the JVM's class archive, which is no cost of a page.
            time.sleep(6)
            wait_for(lambda: not _has_flag(crawler, "-Xshare:dump"), "the class archive", 600)
        yield client


def _has_flag(crawler: Crawler, flag: str) -> bool:
    for process in crawler.processes():
        with suppress(psutil.Error):
            if any(word.startswith(flag) for word in process.cmdline()):
                return True
    return False


def submit(client: Client, shops: Shops, render: str) -> str:
    return client.submit(shops.seeds, spider="shop", render=render, delay=0, direct=True)


def finish(client: Client, task: str) -> None:
    client.wait(task, timeout=1800)


def items_of(client: Client, task: str) -> list[dict[str, Any]]:
    return [{"url": item.url, **item.fields} for item in client.items(task)]
