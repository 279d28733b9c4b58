"""Answers stay small and right however large the crawl is. The full size also prints timings."""

import time

import pytest

from streamspider.director.director import Director
from tests.store.samples import article_record, record
from tests.support.waiting import wait_for

_BATCH = 5000


def fill_frontier(rig, domains):
    """Through the director alone: no worker runs, so nothing is requested."""
    rig.submit(*(f"http://site{number}.test/" for number in range(domains)), id="wide", delay=5)
    director, overview = Director(rig.config()), rig.client._backend.frontier.overview
    try:
        wait_for(lambda: director.step() or overview.totals()["domains"] == domains, timeout=600)
    finally:
        director.close()


def fill_store(rig, pages, domains):
    def one(key):
        url = f"http://site{key % domains}.test/page/{key}"
        if key % 20 == 1:
            return record(key, "wide", url=url, status=500, error="HTTP 500")
        if key % 20 == 2:
            return article_record(key, "wide", url=url)
        return record(key, "wide", url=url, title="needle" if key == 0 else f"Page {key}")

    for start in range(0, pages, _BATCH):
        rig.client._backend.store.write([*map(one, range(start, min(start + _BATCH, pages)))])


@pytest.mark.parametrize(
    ("domains", "pages"),
    [
        (2100, 1000),
        pytest.param(100_000, 1_000_000, marks=[pytest.mark.large, pytest.mark.timeout(3600)]),
    ],
)
def test_a_wide_and_long_crawl_is_read_a_little_at_a_time(rig, web, domains, pages):
    fill_frontier(rig, domains)
    fill_store(rig, pages, domains)

    def read(path):
        began, cpu = time.perf_counter(), time.process_time()
        answer = web.get(path)
        wall, cpu = time.perf_counter() - began, time.process_time() - cpu
        print(f"{wall * 1000:6.0f} ms, {cpu * 1000:5.0f} ms of CPU: {path}")
        assert answer.ok and len(answer.content) < 100_000, path
        return answer.json() if path.startswith("/api") else answer.text

    web.get("/api/status")
    assert read("/api/status")["tasks"][0]["pending"] == domains
    assert f"streamspider_domains_waiting {domains}" in read("/metrics")
    first = read("/api/domains")
    last, before_last = (read(f"/api/domains?offset={domains - back}") for back in (50, 100))
    assert (first["more"], before_last["more"], last["more"]) == (True, True, False)
    assert (
        len({one["name"] for part in (first, before_last, last) for one in part["domains"]}) == 150
    )
    assert read("/api/domains?name=www.site1234.test")["domains"][0]["high"] == 1
    assert read("/api/why?url=http://site3.test/page/3")[0]["verdict"] == "fetched"
    assert read("/api/why?url=http://site3.test/")[0]["verdict"] == "queued"
    for path in "pages", "pages?task=wide", "pages?failed=true", "items", "items?task=wide":
        assert len(read(f"/api/{path}")["rows"]) == 50
    assert read("/api/items?text=absent")["rows"] == []
    assert read("/api/tasks/wide/failures")[0]["count"] == pages // 20
    found, cpu = read("/api/pages?text=needle"), time.process_time()
    while not found["rows"]:
        found = web.read("/api/pages", text="needle", before=found["cursor"])
    print(f"{time.process_time() - cpu:.1f} s of CPU to search on to the oldest page")
    assert [row["url"] for row in found["rows"]] == ["http://site0.test/page/0"]
    with web.get("/api/export", stream=True) as download:
        assert sum(chunk.count(b"\n") for chunk in download.iter_content(2**16)) == pages
