"""The benchmarks at a small size: what they count and reject, and the sizes that they promise."""

import sys
from collections import Counter

import pytest

from benchmarks import crawlers, growth, measure, report


def test_a_ratio_is_taken_against_the_runs_before_and_after():
    drifting = iter([1.0, 3.0, 5.0])
    others = {"Scrapy": lambda: {"cpu_ms": 8.0}, "wget2": lambda: {"cpu_ms": 2.0}}
    rows = dict(measure.beside("ours", lambda: {"cpu_ms": next(drifting)}, others, "cpu_ms"))
    assert report.table({"cpu": {name: [row] for name, row in rows.items()}}).splitlines()[2:] == [
        "| Scrapy | 8 | 4; target: at least 3.5 |",
        "| wget2 | 2 | 0.5; target: at least 0.91 |",
        "| ours | 3 |  |",
    ]


def test_a_crawl_that_misses_pages_is_rejected():
    with pytest.raises(measure.RejectedRun, match="100 of 100 pages are missing"):
        measure.cost_on_test_web(lambda crawler, _: crawler.start(sys.executable, "-V"), sites=1)


def test_cost_is_the_cpu_of_all_processes_between_the_first_page_and_the_last():
    taken = [
        measure.Sample(10.0, 100, Counter(crawler=3.0, java=8.0, redis=0.5)),
        measure.Sample(12.0, 1100, Counter(crawler=4.0, java=8.25, redis=1.0)),
        measure.Sample(13.0, 1200, Counter(crawler=13.0, redis=1.1)),  # the JVM has ended
    ]
    parts = {"crawler": 1.0, "java": 0.25, "redis": 0.5}
    assert measure.cost(taken) == {"cpu_ms": 1.75, "pages_per_s": 500, **parts}


@pytest.mark.flink
def test_the_jvm_and_redis_count_towards_our_cpu():
    cost = measure.cost_on_test_web(crawlers.ours_without_bodies, sites=20)
    assert set(cost) == {"cpu_ms", "pages_per_s", "crawler", "java", "redis"}
    assert cost["crawler"] > cost["redis"] > 0


def test_the_frontier_alone_crawls_to_its_end():
    assert growth._frontier(50, 2, 0.001, 3, 60)["pages"] == 150


def test_urls_take_little_room_in_redis():
    sizes = growth._bytes_per_url(50_000)
    assert 8 <= sizes["bytes_per_seen_url"] <= 16
    assert 0 < sizes["bytes_per_queued_url_beyond_its_length"] <= 30
