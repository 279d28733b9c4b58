"""Measured crawls, and how they are compared."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from benchmarks.crawlers import Crawler
from tests.support.shared import SHARED
from tests.support.testweb import GeneratedWeb

Start = Callable[[Crawler, Path], None]
Figures = dict[str, float]
Run = Callable[[], Figures]
Rows = Iterator[tuple[str, Figures]]


class RejectedRun(Exception):
    """The crawl missed pages, so its speed means nothing."""


class Skipped(Exception):
    """What the benchmark needs is not on this machine."""


@dataclass(frozen=True)
class Sample:
    at: float
    pages: int
    cpu: Counter[str]


def real(name: str) -> Path:
    """The folder of a set of real pages. They are their publishers', and so not in the project."""
    if not (folder := SHARED / "conformance" / name / "html").is_dir():
        raise Skipped(f"it needs the real pages in {folder}")
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="benchmark-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def crawl_of_test_web(start: Start, **options: object) -> Iterator[tuple[Crawler, GeneratedWeb]]:
    with (
        scratch() as folder,
        GeneratedWeb(folder, **options) as web,
        Crawler(folder / "c") as crawler,
    ):
        start(crawler, web.seeds)
        yield crawler, web


def samples(
    crawler: Crawler, pages: Callable[[], int], expected: int, every: float = 0.25
) -> Iterator[Sample]:
    """From the first page served to the last. Start-up and shutdown are left out for all alike."""
    count, changed = 0, time.monotonic()
    while count < expected:
        time.sleep(every if count else 0.03)
        before, cpu, count = count, crawler.cpu(), pages()
        if count > before:
            changed = time.monotonic()
        if not crawler.running or time.monotonic() - changed > 90:
            if (count := pages()) < expected:
                log = (crawler.folder / "output.log").read_text()[-2000:]
                raise RejectedRun(f"{expected - count} of {expected} pages are missing\n{log}")
            return
        if count:
            yield Sample(time.monotonic(), count, cpu)


def cost(taken: list[Sample]) -> Figures:
    """CPU milliseconds per page, in all and by kind of process, and pages per second."""
    # A process that has ended is charged to its parent whole, with its start-up.
    first = taken[0]
    last = next(one for one in reversed(taken) if one.cpu.keys() >= first.cpu.keys())
    pages = last.pages - first.pages
    if pages <= 0:
        raise RejectedRun("the crawl was too short to measure")
    spent = {kind: (last.cpu[kind] - first.cpu[kind]) * 1000 / pages for kind in last.cpu}
    return {"cpu_ms": sum(spent.values()), "pages_per_s": pages / (last.at - first.at), **spent}


def require_stored(crawler: Crawler, pages: int, articles: int = 0) -> None:
    """Serving a page is not enough for our own runs: a sink that stored nothing would look fast."""
    deadline = time.monotonic() + 20
    while (found := len(crawler.stored_pages())) < pages:
        if time.monotonic() > deadline:
            raise RejectedRun(f"only {found} of {pages} pages are stored")
        time.sleep(0.5)
    if articles and (found := crawler.stored_articles()) < articles:
        raise RejectedRun(f"only {found} of {articles} articles are stored")


def cost_on_test_web(start: Start, stored_articles: int = 0, **options: object) -> Figures:
    with crawl_of_test_web(start, **options) as (crawler, web):
        expected = web.report()["expected"]
        taken = list(samples(crawler, lambda: web.report()["fetched"], expected))
        if crawler.is_ours:
            require_stored(crawler, expected, stored_articles)
        return cost(taken)


def beside(name: str, base: Run, others: dict[str, Run], figure: str) -> Rows:
    """Runs the base before and after each of the others, since a machine's speed drifts.

    Each of them gets a `ratio`: its figure against the mean of its two neighbours'.
    """
    runs = [base()]
    for other, run in others.items():
        figures = run()
        runs.append(base())
        yield other, figures | {"ratio": figures[figure] / mean(one[figure] for one in runs[-2:])}
    yield name, {key: median(one[key] for one in runs) for key in runs[0]}
