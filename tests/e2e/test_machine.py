"""The real commands on a machine that lets them down."""

import shutil
import signal

import pytest

from tests.support.commands import PROGRAM, Shell
from tests.support.crawling import links
from tests.support.machine import fill, small_disk
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def endless(site):
    site.fallback(lambda visit: Answer(links(f"/{len(site.visits)}", f"/{len(site.visits)}b")))
    return site.url("/")


def test_a_crawl_whose_store_is_deleted_fails_and_says_how_to_go_on(tmp_path, site):
    command = "crawl", endless(site), "--delay", "0.05"
    with Shell(tmp_path) as shell:
        crawl = shell.start(*command)
        wait_for(lambda: len(site.visits) > 10, timeout=240)
        for path in shell.data.glob("pages.db*"):
            path.unlink()
        assert crawl.wait() == 1
        assert "pages.db has been deleted or moved" in crawl.stderr
        assert "has been deleted or moved" in shell.status()["warnings"][0]
        assert "--accept-store" in shell.run(*command, status=1).stderr

        visits, crawl = len(site.visits), shell.start(*command, "--accept-store")
        wait_for(lambda: len(site.visits) > visits + 5, timeout=240)
        assert "its pages went to another store" in crawl.stderr
        assert site.url("/") in {page["url"] for page in shell.export()}
        shutil.rmtree(shell.data, ignore_errors=True)  # the job may add a file meanwhile
        assert crawl.wait() == 1
        assert "has been deleted, moved or replaced" in crawl.stderr
        wait_for(lambda: not shell.processes(), "all processes to end")


@pytest.mark.large
def test_a_full_disk_is_named_and_prune_lets_the_job_go_on(tmp_path, site):
    with small_disk(tmp_path / "disk", 64) as disk, Shell(tmp_path / "shell") as shell:
        shell.env["STREAMSPIDER_DATA"] = str(disk / "data")
        run = shell.start("run", "--no-web", "--allow-private")
        shell.submit(endless(site), "--delay", "0.02")
        wait_for(lambda: len(site.visits) > 100, timeout=240)
        fill(disk)
        run.wait_for_text("is full: free some space")
        for command in "status", "doctor":
            told = shell.start(command)
            told.wait()
            assert "streamspider prune" in told.stdout + told.stderr
        shell.run("prune", "--older-than", "1s")
        visits = len(site.visits)
        wait_for(lambda: len(site.visits) > visits + 5)
        run.ctrl_c()
        assert run.wait() == 130


@pytest.mark.parametrize("hosts", [120, pytest.param(600, marks=pytest.mark.large)])
def test_a_crawl_with_few_descriptors_finishes_and_says_so(tmp_path, new_site, hosts):
    sites = [new_site(host=f"127.4.{n // 200}.{n % 200 + 1}") for n in range(hosts)]
    for site in sites:
        site.fallback(lambda visit: Answer(links(), delay=0.3))
    (tmp_path / "seeds.txt").write_text("\n".join(site.url("/") for site in sites))
    with Shell(tmp_path, program="/bin/sh") as shell:
        limited = "-c", 'ulimit -n 256; exec "$0" "$@"', PROGRAM
        crawl = shell.run(*limited, "crawl", "--seeds", "seeds.txt", "--delay", "0")
        assert f"Completed: {hosts} fetched, 0 failed" in crawl.stderr
        assert "the limit of 256 open files" in crawl.stderr
        assert "the limit of 256 open files" in shell.run(*limited, "doctor").stdout


@pytest.mark.parametrize("name", ["SIGTERM", "SIGQUIT", "SIGSEGV", "SIGUSR1"])
def test_a_signal_just_as_redis_starts_leaves_no_process(tmp_path, name):
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # a shell's background job ignores it
    with Shell(tmp_path, program="/bin/sh") as shell:
        web = shell.start("-c", 'ulimit -c 0; exec "$0" web --port 0', PROGRAM)
        wait_for((shell.data / "logs" / "redis.log").exists)
        web.process.send_signal(getattr(signal, name))
        web.wait()
        wait_for(lambda: not shell.processes(), "all processes to end")
