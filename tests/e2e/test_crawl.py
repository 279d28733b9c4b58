"""`streamspider crawl`, from the first command to the export."""

import csv
import re
import shlex

import pytest

from tests.e2e.sites import Sites
from tests.support.commands import Shell
from tests.support.flink_cluster import is_alive
from tests.support.sql_servers import PASSWORD, fresh_store_url
from tests.support.waiting import wait_for

pytestmark = pytest.mark.flink


def task_of(command, verb):
    command.wait_for_text(" task ")
    return re.search(rf"{verb} task (\S+)\.", command.stderr)[1]


def test_a_crawl_ends_by_itself_and_says_what_failed_and_how_to_export(shell, demo):
    seeds = [demo, f"{demo}gone", f"{demo}staff/"]
    crawl = shell.run("crawl", *seeds, "--delay", 0, "--data", "my data")
    assert shell.processes() == []
    assert crawl.stdout == ""
    assert "[0:0" in crawl.stderr
    *_, summary, one, other, hint = crawl.stderr.splitlines()
    assert summary == "Completed: 9 fetched, 2 failed."
    failures = {line.rpartition(" ")[2]: line for line in (one, other)}
    assert "404" in failures[f"{demo}gone"]
    assert "robots.txt" in failures[f"{demo}staff/"]

    exported = shell.run(*shlex.split(hint.removeprefix("Export with: streamspider ")))
    rows = {
        row["url"]: row for row in csv.DictReader(exported.stdout.lstrip("\ufeff").splitlines())
    }
    assert len(rows) == 11
    assert rows[demo]["title"] == "Demo Gazette"


def test_ctrl_c_leaves_nothing_and_the_same_command_resumes_then_starts_anew(shell):
    with Sites(stops=[4], delay=0.5) as sites:
        command = ["crawl", *sites.arguments, "--timeout", 120]
        first = shell.start(*command)
        task = task_of(first, "Starting")
        with sites.at_stop():
            first.wait_for_text("8 fetched, 0 failed, 24 to go")
            assert (shell.task(task)["state"], shell.task(task)["pending"]) == ("running", 24)
            assert len(shell.export()) == 8
            (refusal,) = shell.run(*command, status=1).stderr.splitlines()
            assert f"another crawl (process {first.process.pid})" in refusal
            first.ctrl_c()
        assert first.wait() == 130
        assert shell.processes() == []
        assert "Repeat the command to resume." in first.stderr
        assert shell.task(task)["pending"] > 0

        assert task_of(shell.run(*command), "Resuming") == task
        sites.check(shell, task, most_repeats=0)

        third = shell.start(*command)
        assert task_of(third, "Starting") != task
        third.ctrl_c()  # while Flink starts
        assert third.wait(30) == 130
        assert shell.processes() == []


def test_after_kill_9_of_the_command_or_of_everything_the_same_command_goes_on(shell):
    with Sites(stops=[3, 6]) as sites:
        command = ["crawl", *sites.arguments]
        first = shell.start(*command)
        with sites.at_stop():
            orphans = [one for one in shell.processes() if "redis" not in one.name()]
            first.process.kill()
            wait_for(lambda: not any(map(is_alive, orphans)), "the job to follow its command", 20)

        shell.start(*command)
        with sites.at_stop():
            shell.kill_everything()

        task = task_of(shell.run(*command), "Resuming")
        assert task == task_of(first, "Starting")
        assert shell.processes() == []
        # Redis was killed too, but it had written its file; the machine did not go down.
        sites.check(shell, task, most_repeats=2 * len(sites.servers))


def test_news_goes_into_mysql(tmp_path, demo):
    with Shell(tmp_path, STREAMSPIDER_STORE=fresh_store_url("mysql")) as shell:
        crawl = shell.run("crawl", demo, "--spider", "news", "--delay", 0)
        articles = {row["url"]: row for row in shell.export("--items")}
    assert sorted(articles) == [f"{demo}news/{number}.html" for number in range(1, 7)]
    first = articles[f"{demo}news/1.html"]
    assert first["title"] == "Harbour ferry adds a night crossing"
    assert first["source"] == "Demo Gazette"
    assert first["text"].startswith("The town council spoke") and first["published"]
    assert not (shell.data / "pages.db").exists()
    logs = [log.read_text() for log in (shell.data / "logs").iterdir()]
    assert PASSWORD not in "".join([crawl.stderr, *logs])
