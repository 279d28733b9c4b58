"""Looks at unchanged pages hardly grow the store."""

import random
import sqlite3
from contextlib import closing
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


def growth(folder, url, runs, **options):
    """The bytes by which each run grows the store."""
    folder.mkdir()
    with Rig(folder) as rig:
        rig.client._backend.store.check()
        sizes = [size_of(folder)]
        for _ in range(runs):
            task = rig.crawl(url, timeout=600, **options)
            assert task.fetched
            assert not task.failed
            sizes.append(size_of(folder))
    return [after - before for before, after in pairwise(sizes)]


@pytest.mark.parametrize("etags", [True, False], ids=["validators", "none"])
@pytest.mark.parametrize(
    ("pages", "plain_runs", "watched_runs"),
    [
        (100, 2, 5),
        pytest.param(1000, 100, 100, marks=[pytest.mark.large, pytest.mark.timeout(7200)]),
    ],
)
def test_100_looks_take_under_5_percent_of_100_crawls(
    tmp_path, site, pages, plain_runs, watched_runs, etags
):
    """The small version works out the 100 from the mean of its runs after the first."""

    def serve(visit):
        if not (name := visit.path[1:]).isdigit():
            return Answer("", 404)
        words = random.Random(name).choices(WORDS, k=400)
        text = "".join(f"<p>{' '.join(words[at : at + 50])}.</p>" for at in range(0, 400, 50))
        body = links(*(f"/{(int(name) * 10 + n) % pages}" for n in range(10)), title=name) + text
        return with_etag(visit, body) if etags else Answer(body)

    site.fallback(serve)
    plain = growth(tmp_path / "plain", site.url("/0"), plain_runs)
    watched = growth(tmp_path / "watched", site.url("/0"), watched_runs, watch="w")
    crawls, looks = (one[0] + round(99 * mean(one[1:])) for one in (plain, watched))
    print(f"100 crawls: {crawls:,} bytes; 100 looks: {looks:,} bytes ({looks / crawls:.1%})")
    assert looks < 0.05 * crawls
