"""Large pages, many at once."""

import contextlib
import sys
import threading

import pytest

from streamspider.fetch import spool
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from streamspider.worker.recorder import Recorder
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Raw, WebServer
from tests.worker.processes import director, megabytes, worker

FETCHERS = ["curl", "requests"]
PARAGRAPH = b"<p>" + b"Words of a very long article. " * 33 + b"</p>\n\n\n"  # 1,000 bytes


@contextlib.contextmanager
def sites_with(body, hosts):
    answer = Raw(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nConnection: close\r\n"
        b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
    )
    with contextlib.ExitStack() as stack:
        sites = [
            stack.enter_context(WebServer(f"127.4.{n // 200}.{n % 200 + 1}")) for n in range(hosts)
        ]
        for site in sites:
            site.route("/", lambda visit: answer)
        yield sites


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("fetcher", "hosts", "page_mb", "most_mb"),
    [
        ("curl", 100, 4, 350),
        *(
            pytest.param(fetcher, 256, page_mb, 1000, marks=pytest.mark.large)
            for page_mb in (3, 30)
            for fetcher in FETCHERS
        ),
    ],
)
@pytest.mark.timeout(1800)
def test_memory_is_bounded_and_returns(rig, web, fetcher, hosts, page_mb, most_mb):
    config = rig.config(fetcher=fetcher, patience=60)
    body = b"<title>long</title>" + PARAGRAPH * 1000 * page_mb
    with sites_with(body, hosts) as sites, director(rig, config), worker(config) as process:
        rig.wait(rig.submit(*web.serve(1, 1)))
        at_rest = megabytes(process, "VmRSS")
        large = rig.submit(*(site.url() for site in sites))
        wait_for(lambda: any(site.count("/") for site in sites))
        other = rig.wait(rig.submit(*web.serve(5, 4)), timeout=900)
        large = rig.wait(large, timeout=900)

        web.check(rig, other)
        assert (large.fetched, large.failed) == (hosts, 0)
        assert {site.count("/") for site in sites} == {1}
        assert hosts < 256 or other.finished_at < large.finished_at
        peak = megabytes(process, "VmHWM")
        print(f"{at_rest} MB at rest, {peak} MB at the peak")
        assert peak < most_mb
        wait_for(lambda: megabytes(process, "VmRSS") < at_rest + 100)
        print(f"{megabytes(process, 'VmRSS')} MB afterwards")


@pytest.mark.parametrize("fetcher", FETCHERS)
def test_spooled_bodies_are_stored_whole_and_free_their_room(rig, new_site, monkeypatch, fetcher):
    monkeypatch.setattr(spool, "SPOOL", small := spool.Spool(200_000))
    bodies = {}
    for number in range(6):
        body = "".join(f"{number}:{line} " for line in range(50_000 * (number + 1))).encode()
        bodies[new_site().page("/", body, content_type="text/plain")] = body
    task = rig.start(fetcher=fetcher).crawl(*bodies)
    assert {page.url: page.body for page in rig.client.pages(task.id, bodies=True)} == bodies
    wait_for(lambda: (small.in_memory, small.on_disk) == (0, 0))


def test_a_spool_that_cannot_be_written_is_named_and_costs_no_attempt(
    rig, site, tmp_path, monkeypatch
):
    monkeypatch.setattr(spool, "SPOOL", spool.Spool(0))
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path / "spool"))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    task = rig.start().submit(site.page("/", PARAGRAPH * 200), retries=0)
    wait_for(lambda: any(str(folder) in one.reason for one in rig.client.status().domains))
    folder.mkdir()
    assert rig.wait(task).fetched == 1


def test_after_a_kill_fewer_requests_are_open_until_the_job_recovers(rig, new_site):
    config, frontier = rig.config(concurrency=16), rig.client._backend.frontier
    sites = [new_site() for _ in range(20)]
    urls = [site.page("/", "slow", delay=600) for site in sites]

    def open_requests():
        return sum(site.count("/") for site in sites)

    def warned():
        return any("worker was killed" in warning for warning in rig.client.status().warnings)

    with director(rig, config):
        rig.submit(*urls)
        with worker(config):
            wait_for(lambda: open_requests() == 16)
            assert not warned()
        wait_for(lambda: not frontier.leases.reclaim(silence=0) and not rig.client.status().workers)
        with worker(config), rig.redis.client() as redis:
            killed = f"spider:killed:{config.id}"
            assert redis.hget(killed, "limit") in ("8", b"8")
            wait_for(lambda: warned() and open_requests() >= 16 + 8)
            assert rig.client.status().workers[0].leases < 16
            redis.hincrby(killed, "at", -60_000)
            wait_for(lambda: not warned() and open_requests() >= 16 + 16)


def test_no_more_pages_are_parsed_until_the_last_are_stored(rig, new_site, monkeypatch):
    monkeypatch.setattr(spool, "SPOOL", small := spool.Spool(0))
    config, sites, answer = rig.config(), [new_site(), new_site()], threading.Event()
    urls = [
        sites[0].route("/", lambda visit: wait_for(lambda: sites[1].count("/")) and Answer("")),
        sites[1].route("/", lambda visit: answer.wait(60) and Answer(PARAGRAPH * 200)),
    ]
    with contextlib.ExitStack() as stack:
        stack.enter_context(director(rig, config))
        leaser, crawler, recorder = (
            stack.enter_context(contextlib.closing(part(config)))
            for part in (Leaser, Crawler, Recorder)
        )
        task = rig.submit(*urls)

        def has_page(crawled):
            return any(one.record for report in crawled.reports for one in report.outcomes)

        while not has_page(unstored := crawler.step(leaser.step())):
            recorder.record(unstored)
        answer.set()
        wait_for(lambda: has_page(crawler.step(leaser.step())) or small.on_disk)
        assert not any(has_page(crawler.step(leaser.step())) for _ in range(5))
        recorder.record(unstored)
        while not rig.client.task(task).finished_at:
            recorder.record(crawler.step(leaser.step()))
    assert rig.client.task(task).fetched == 2 and sites[1].count("/") == 1
