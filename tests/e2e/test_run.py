"""One `streamspider run` with two workers, fed by redis-cli and by `submit`, and made to crash."""

import gzip
import json
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from streamspider.local.programs import ensure_program
from tests.e2e import seeding
from tests.e2e.sites import Sites, own_site
from tests.support.commands import Shell
from tests.support.shared import shared
from tests.support.testweb import GeneratedWeb
from tests.support.waiting import check_promised_time, wait_for

pytestmark = pytest.mark.flink

SECRET = "hunter2-of-webhooks"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("run")
        shell = stack.enter_context(Shell(folder, STREAMSPIDER_WEBHOOK_SECRET=SECRET))
        command = shell.start("run", "--no-web", "--workers", 2, "--allow-private", "--delay", 0)
        server = ensure_program("redis-server")
        program = server.with_name(server.name.replace("-server", "-cli"))

        def cli(*words):
            arguments = [program, "-e", "-s", "crawl-data/redis.sock", *words]
            subprocess.run(arguments, cwd=shell.folder, check=True, capture_output=True)

        command.wait_for_text("Starting Flink")
        early = [stack.enter_context(seeding.small_site()) for _ in seeding.WAYS]
        for way, site in zip(seeding.WAYS, early, strict=True):
            way(cli, site)
        command.wait_for_text("Running.")
        yield SimpleNamespace(shell=shell, command=command, cli=cli, early=early)
        command.ctrl_c()
        assert command.wait(60) == 130
        assert shell.processes() == []
        assert [log for log in (shell.data / "logs").iterdir() if SECRET in log.read_text()] == []


def test_urls_pushed_before_the_job_ran_are_crawled(job):
    seeding.check_crawled(job.shell, job.early)


@pytest.mark.parametrize("way", seeding.WAYS)
def test_a_url_pushed_to_an_idle_job_is_requested_within_2_s(job, way):
    check_promised_time(2, lambda: seeding.seconds_to_request(job.shell, job.cli, way))


def test_two_workers_crawl_the_test_web_exactly(job, tmp_path):
    with GeneratedWeb(tmp_path, sites=5, hub_links=100) as web:
        task = job.shell.finish(job.shell.submit("--seeds", web.seeds, "--delay", 0))
        assert web.faults() == {}
        report = web.report()
    assert (task["fetched"], task["failed"]) == (report["expected"], 0)
    assert (report["robots_fetches"], report["most_open_per_site"]) == (5, 1)


def test_real_pages_are_stored_with_readable_titles(job, tmp_path):
    chinese = json.loads(shared("conformance/articles-zh/expected.json").read_text())
    with own_site() as site:
        urls = [
            site.page(
                f"/{path.name.removesuffix('.html.gz')}",
                gzip.decompress(path.read_bytes()),
                content_type="text/html; charset=utf-8",
            )
            for name in ("articles", "articles-zh")
            for path in shared(f"conformance/{name}/html").iterdir()
        ]
        (tmp_path / "seeds.txt").write_text("\n".join(urls))
        task = job.shell.submit("--seeds", tmp_path / "seeds.txt", "--max-depth", 0, "--delay", 0)
        job.shell.finish(task)
    rows = job.shell.export("--task", task)
    assert len(urls) == 106 and sorted(row["url"] for row in rows) == sorted(urls)
    for row in rows:
        assert row["status"] == 200 and row["title"] and not row["error"], row
        assert not any(sign in row["title"] for sign in ("\ufffd", "Ã", "â€", "&amp;", "\n")), row
        if headline := chinese.get(row["url"].rpartition("/")[2], {}).get("title"):
            assert len(set(headline) & set(row["title"])) > len(set(headline)) / 2, row


def test_a_killed_workers_urls_move_again_within_20_s(job):
    with Sites(stops=[4]) as sites:
        task = job.shell.submit(*sites.arguments)
        with sites.at_stop():
            victim = max(job.command.workers(), key=sites.open_in)
            in_flight = sites.open_in(victim)
            victim.kill()
        assert sites.seconds_until_all_move() < 20
        job.shell.finish(task)
        sites.check(job.shell, task, most_repeats=in_flight)
    wait_for(lambda: len(job.shell.status()["workers"]) == 2, what="a new worker")


def test_a_worker_that_is_frozen_past_its_leases_and_woken_spoils_nothing(job):
    with Sites(stops=[3, 6]) as sites:
        task = job.shell.submit(*sites.arguments)
        with sites.at_stop():
            sleeper = max(job.command.workers(), key=sites.open_in)
            in_flight = sites.open_in(sleeper)
            sleeper.suspend()
        try:
            wait_for(
                lambda: all(len(one.visits) > 3 for one in sites.servers), "a takeover", timeout=20
            )
        finally:
            sleeper.resume()
        with sites.at_stop():
            wait_for(lambda: len(job.shell.status()["workers"]) == 2, what="the worker to return")
        job.shell.finish(task)
        assert sleeper in job.command.workers()
        sites.check(job.shell, task, most_repeats=in_flight)
