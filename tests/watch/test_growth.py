"""Looks at unchanged pages hardly grow the store."""

import random
import sqlite3
import time
from contextlib import closing
from functools import cache
from itertools import pairwise
from statistics import mean

import pytest

from tests.support.crawling import Rig, links
from tests.support.shop import with_etag
from tests.support.webserver import Answer

WORDS = [f"{random.Random(number).getrandbits(24):x}" for number in range(2000)]


def size_of(folder):
    with closing(sqlite3.connect(folder / "pages.db")) as database:
        pages, size = (
            database.execute(f"PRAGMA page_{one}").fetchone() for one in ("count", "size")
        )
    return pages[0] * size[0]


def growth(folder, url, pages, runs, **options):
    """The bytes by which each run grows the store."""
    folder.mkdir()
    with Rig(folder) as rig:
        rig.client._backend.store.check()
        sizes = [size_of(folder)]
        for _ in range(runs):
            task = rig.crawl(url, timeout=600, **options)
            assert (task.fetched, task.failed) == (pages, 0)
            sizes.append(size_of(folder))
    return [after - before for before, after in pairwise(sizes)]


LARGE = [pytest.mark.large, pytest.mark.timeout(3600)]
FULL = [pytest.param(kind, 1000, 100, marks=LARGE) for kind in ("validators", "none")]


@pytest.mark.parametrize(
    ("kind", "pages", "looks"),
    [("validators", 100, 4), ("repetitive", 100, 4), ("clock", 100, 4), *FULL],
)
def test_100_looks_take_under_5_percent_of_100_crawls(tmp_path, site, kind, pages, looks):
    """Runs that are not made count as the mean of those after the first.

    Each plain crawl stores the same again, so a few stand for all.
    """

    @cache
    def body_of(name):
        words = random.Random(name).choices(WORDS, k=400)
        text = "".join(f"<p>{' '.join(words[at : at + 50])}.</p>" for at in range(0, 400, 50))
        if kind == "repetitive":
            text = f"<p>Page {name} says the same again and again, and so packs well.</p>" * 100
        return links(*(f"/{(int(name) * 10 + n) % pages}" for n in range(10)), title=name) + text

    def serve(visit):
        site.visits.clear()
        if not (name := visit.path[1:]).isdigit():
            return Answer("", 404)
        if kind == "validators":
            return with_etag(visit, body_of(name))
        return Answer(body_of(name) + f"<p>Generated at {time.time():.6f}</p>" * (kind == "clock"))

    site.fallback(serve)
    plain = growth(tmp_path / "plain", site.url("/0"), pages, 3)
    watched = growth(tmp_path / "watched", site.url("/0"), pages, looks, watch="w")
    crawls, looked = (one[0] + round(99 * mean(one[1:])) for one in (plain, watched))
    print(f"100 crawls: {crawls:,} bytes; 100 looks: {looked:,} bytes ({looked / crawls:.1%})")
    assert looked < 0.05 * crawls
