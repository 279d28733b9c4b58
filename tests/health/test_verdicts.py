"""The verdict as a pure function: what is warned of, and what is not."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from streamspider import DomainStatus, StageStatus, TaskStatus, WorkerStatus
from streamspider.health import Activity, Surroundings, described, health_of, judged, usual_after

NOW = datetime(2025, 3, 5, 12, tzinfo=UTC)


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def ended(fetched=10, failed=0, items=10, counts=None, **more):
    fields = {"spider": "shop", "state": "completed", "counts": counts or {}, **more}
    stages = (StageStatus("page", "completed", fetched + failed, 0, failed),)
    numbers = {"fetched": fetched, "failed": failed, "items": items, "stages": stages}
    return judged(TaskStatus("t", submitted_at=NOW, finished_at=NOW, **numbers | fields))


def kinds(task):
    return [warning.kind for warning in task.health.warnings]


@pytest.mark.parametrize(
    ("task", "expected", "failed"),
    [
        (ended(), [], False),
        (ended(failed=10), [], False),
        (ended(1, 2), [], False),
        (ended(1, 3), ["pages_failed"], False),
        (ended(0, 1, 0), ["pages_failed"], True),
        (ended(0, 0, 0), ["no_pages"], True),
        (ended(0, 0, 0, state="cancelled"), [], False),
        (ended(items=0), ["no_items"], False),
        (ended(items=0, spider="pages"), [], False),
        (ended(items=0, counts={"files": 3}), [], False),
        (ended(items=0, counts={"dropped:no price": 3}), ["no_items"], False),
        (ended(items=0, spider="news"), ["no_items"], False),
        (ended(1, 4, 0, {"lists": 1, "article_links": 9}, spider="news", site="s"), [], False),
        (ended(counts={"blank_items": 6}), ["empty_field"], False),
        (ended(counts={"walls:login": 4, "walls:consent": 2}), ["walls"], False),
        (ended(6, 4, counts={"walls:login": 4}), ["pages_failed"], False),
        (ended(6, 4, counts={"walls:login": 4, "failed_walls": 4}), [], False),
        (ended(0, 4, 4, {"checked_pages": 4}), ["pages_failed"], True),
        (ended(counts={"shells:use --render auto": 6}), ["shells"], False),
        (ended(2, 8, 2, {"raised:page": 8}), ["stage_raised", "pages_failed"], False),
        (ended(counts={"warning:something is odd": 1}), ["noted"], False),
    ],
)
def test_an_ended_task_is_warned_of(task, expected, failed):
    assert (kinds(task), task.health.failed) == (expected, failed)
    assert task.health.state == ("warnings" if expected else "ended")


def rounds(*results):
    """The warnings of rounds that each give so many items, and so many with a price."""
    usual, found = {}, []
    for items, prices in results:
        task = ended(items=items, counts={**usual, "filled:name": items, "filled:price": prices})
        usual = usual_after(task)
        found.append(kinds(task))
    return found


def test_counts_that_vary_and_rare_fields_raise_no_alarm():
    assert not any(rounds((100, 30), (60, 0), (400, 100), (90, 0), (50, 9)))
    assert not any(rounds((8, 0), (1, 0)))


def test_an_odd_round_sets_no_standard_until_it_is_the_tenth_in_a_row():
    assert rounds((100, 100), *[(20, 20)] * 11)[1:] == [["far_fewer"]] * 10 + [[]]
    assert rounds((50, 50), (0, 0), (50, 0), (50, 0), (50, 50)) == [
        [],
        ["no_items"],
        ["empty_field"],
        ["empty_field"],
        [],
    ]


def running(quiet, *domains, settled=None, workers=None, **activity):
    task = TaskStatus("t", "running", ago(9000), started_at=ago(9000), pending=5, to_go=5)
    workers = workers or [WorkerStatus("w", "job", ago(9000), 0, None)]
    doing = Activity(ago(quiet), ago(settled or quiet), domains=domains, **activity)
    return health_of(task, doing, Surroundings(NOW, workers, "running", NOW))


def domain(state, delay=0, next_in=None, error=None, backoff=0):
    at = None if next_in is None else ago(-next_in)
    more = {"next_request_at": at, "error": error, "base_delay": delay}
    return DomainStatus("a.test", 1, 0, max(delay, backoff), state, "why", **more)


@pytest.mark.parametrize(
    ("health", "state"),
    [
        (running(1, domain("retrying", error="HTTP 500")), "progressing"),
        (running(3000, domain("waiting", 3600, 600)), "waiting"),
        (running(3600, domain("ready", 3600, 0)), "waiting"),
        (running(3600, domain("fetching", 3600)), "progressing"),
        (running(700, domain("retrying", 600, 500, "HTTP 500")), "waiting"),
        (running(600, domain("ready"), settled=1), "progressing"),
        (running(15, domain("slow")), "waiting"),
        (running(31, domain("slow")), "stuck"),
        (running(6, domain("backing off", 2, 594, "HTTP 429")), "stuck"),
        (running(31, domain("backing off", 0, 1, "HTTP 503", backoff=30)), "stuck"),
        (running(31, domain("retrying", error="HTTP 503", backoff=30)), "stuck"),
        (running(600, domain("unreachable", next_in=1), settled=1), "stuck"),
        (running(600, domain("blocked"), domain("waiting", 900, 300)), "waiting"),
        (running(100, domain("ready", next_in=0)), "stuck"),
        (running(100, is_seeding=True), "stuck"),
        (running(100, is_closing=True), "waiting"),
        (running(40, workers=[WorkerStatus("w", "job", ago(9000), 1, "no store")]), "stuck"),
        (running(9000, workers=[WorkerStatus("w", "job", ago(1), 0, None)]), "progressing"),
    ],
)
def test_only_trouble_makes_a_running_task_stuck(health, state):
    assert health.state == state
    assert bool(health.since) == (state == "stuck")


def test_a_task_is_stuck_as_soon_as_its_job_is_gone_but_a_new_one_waits_for_a_job():
    def without_job(fetched, heard):
        task = TaskStatus("t", "running", ago(20), fetched=fetched, pending=1)
        around = Surroundings(NOW, heard_at=ago(heard))
        return health_of(task, Activity(ago(11), ago(11)), around).state

    assert [without_job(9, 12), without_job(0, 10), without_job(0, 12)] == [
        "stuck",
        "stuck",
        "waiting",
    ]


def test_a_verdict_reads_as_one_line():
    health = running(60, domain("blocked", next_in=5))
    assert described(replace(health, since=None, until=None)) == "stuck: a.test: why"
    assert described(ended(0, 4, 0).health) == "failed: all 4 pages failed"
