"""Repeating tasks and news sites, through the whole loop."""

import itertools
import time

import pytest

from streamspider import InputError
from streamspider.news import sites
from tests.support.newsroom import Newsroom
from tests.support.tasks import Gate, another_director, command, events, kinds, tasks_with
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def make_due(rig, schedule, seconds_ago=0):
    """As if its time had come."""
    with rig.redis.client() as redis:
        redis.zadd("spider:schedules", {schedule: (time.time() - seconds_ago) * 1000}, xx=True)


def next_round(rig, schedule="site:daily"):
    before = len(tasks_with(rig, "completed"))
    make_due(rig, schedule)
    return wait_for(lambda: tasks_with(rig, "completed")[before:])[0]


def add_site(rig, rules):
    """Returns the round that the rules start."""
    before = len(tasks_with(rig, "completed"))
    rig.client.add_site(rules)
    return wait_for(lambda: tasks_with(rig, "completed")[before:])[0]


def articles(rig, task="site:daily"):
    return {item.url: item.fields for item in rig.client.items(task)}


def test_a_repeating_task_keeps_each_rounds_results_and_its_rounds_leave_redis(rig, site):
    prices = itertools.count(10)
    url = site.route("/", lambda visit: Answer(f"<title>{next(prices)}</title>"))
    submitted = time.time()
    rig.start().submit(url, id="watch", every="1s", queue="default")
    wait_for(lambda: len(tasks_with(rig, "completed")) >= 3)
    rig.client.pause("watch")
    rounds = tasks_with(rig, "started")
    assert len(rounds) <= time.time() - submitted + 1
    assert [page.title for page in rig.client.pages("watch")][:3] == ["10", "11", "12"]
    assert [page.title for page in rig.client.pages(rounds[1])] == ["11"]
    assert rig.client.task("watch").id == rounds[-1]

    rig.client.cancel("watch")
    rig.client.cancel("watch")
    rig.submit(url, id="watch", every="1s")
    assert (rig.client.task("watch").state, kinds(rig, "watch")) == ("cancelled", ["cancelled"])
    assert (rig.client.status().schedules, tasks_with(rig, "started")) == ([], rounds)
    wait_for(lambda: not rig.redis.cli("KEYS", "*watch@*"))
    assert {task.id for task in rig.client.tasks()} == {"watch", *rounds}


@pytest.fixture
def two_directors(rig):
    with another_director(rig):
        yield


@pytest.mark.usefixtures("two_directors")
def test_a_round_starts_once_never_overlaps_the_last_and_catches_up_once(rig, new_site):
    gate, other = Gate(new_site()), new_site().page("/", "")
    rig.submit(gate.url, id="hourly", every="1h")
    rig.start()
    gate.wait_until_reached()
    make_due(rig, "hourly", seconds_ago=86400)
    rig.submit(other, id="clock", every="1s")  # its rounds show that the director has looked
    wait_for(lambda: len(tasks_with(rig, "completed")) >= 2)
    rig.client.cancel("clock")
    gate.open()

    def story():
        found = (one for one in events(rig) if one["task"].startswith("hourly"))
        return [one["kind"] for one in found if one["kind"] != "stage_completed"]

    wait_for(lambda: story() == ["started", "completed"] * 2)
    (schedule,) = rig.client.status().schedules
    assert schedule.next_round_at.timestamp() > time.time() + 3500


def test_a_cron_task_waits_for_its_time_and_a_paused_one_for_its_resumption(rig, site):
    rig.start().submit(site.page("/", ""), id="yearly", every="0 6 1 jan *")
    assert f"{rig.client.status().schedules[0].next_round_at:%m-%d %H:%M}" == "01-01 06:00"
    assert rig.client.task("yearly").state == "queued"
    with pytest.raises(InputError, match="no round waiting"):
        rig.client.move_up("yearly")
    rig.client.pause("yearly")
    make_due(rig, "yearly")
    rig.crawl(site.url(), id="meanwhile")
    assert (rig.client.task("yearly").state, tasks_with(rig, "started")) == (
        "paused",
        ["meanwhile"],
    )
    rig.client.resume("yearly")
    last = rig.client.wait("yearly", timeout=30)
    assert last.fetched == 1
    wait_for(lambda: not rig.redis.cli("KEYS", "*yearly@*"))
    command("prune", "--older-than", "0s", *rig.flags)
    assert rig.client.task("yearly").state == "queued"
    assert f"{rig.client.status().schedules[0].next_round_at:%m-%d %H:%M}" == "01-01 06:00"


@pytest.mark.parametrize("with_rules", [True, False], ids=["rules", "start only"])
def test_a_site_added_to_a_running_job_yields_articles_and_then_only_new_ones(
    rig, site, with_rules
):
    room = Newsroom(site)
    old = room.publish(5)
    add_site(rig.start(), room.rules() if with_rules else room.start_only())
    assert {url: one["title"] for url, one in articles(rig).items()} == old
    new = room.publish(3)
    site.visits.clear()
    second = next_round(rig)
    assert sorted(site.url(path) for path in site.paths() if "/news/" in path) == sorted(new)
    assert (set(articles(rig, second)), len(articles(rig))) == (set(new), 8)
    assert next(one for one in site.visits if one.path == "/").headers["If-None-Match"]
    assert rig.client.status().warnings == []


def test_changed_rules_reach_a_round_under_way_and_wrong_ones_change_nothing(rig, site):
    room = Newsroom(site)
    room.publish(40)
    rig.start(workers=2).client.add_site(room.rules(delay=0.2))
    wait_for(lambda: articles(rig))
    with pytest.raises(InputError, match="line 8"):
        rig.client.add_site(room.rules(more="evry: 1h"))
    assert rig.client.status().sites[0].version == 1
    changed = time.time()
    rig.client.add_site(room.rules(delay=0.15, title="span.kicker"))
    first = wait_for(
        lambda: [one for one in rig.client.items() if one.fields["title"].startswith("Kicker")]
    )[0]
    assert first.at.timestamp() - changed < 5
    assert len(tasks_with(rig, "started")) == 1
    assert rig.client.status().sites[0].version == 2


def test_status_flags_rules_that_have_stopped_matching_until_they_match_again(rig, site):
    room = Newsroom(site)
    room.publish(3)
    add_site(rig.start(), room.rules())
    assert rig.client.status().warnings == []
    room.publish(3, box="redesigned")
    next_round(rig)
    next_round(rig)  # finds nothing new
    assert len(articles(rig)) == 6
    (warning,) = rig.client.status().warnings
    assert (
        'site daily: the rules have stopped matching: the "text" rule found nothing on 3' in warning
    )
    room.publish(1)
    next_round(rig)
    assert rig.client.status().warnings == []
    site.page("/", "", 404)
    next_round(rig)
    assert "could read no page" in rig.client.status().sites[0].warning


def test_the_archive_yields_to_rounds_follows_the_rules_and_goes_with_its_site(rig, site):
    room, backend = Newsroom(site), rig.client._backend
    old, today = room.publish(300, archived=True), room.publish(2)
    add_site(rig.start(), room.rules(delay=0.02))
    assert set(articles(rig)) == set(today)
    archive = sites.fill_archive(backend, "daily")
    assert sites.fill_archive(backend, "daily") == archive
    wait_for(lambda: len(articles(rig, archive)) > 2)
    assert set(articles(rig, archive)) < set(old)

    new = room.publish(5)
    assert set(articles(rig, next_round(rig))) == set(new)
    places = [at for at, path in enumerate(site.paths()) if site.url(path) in new]
    assert places[-1] - places[0] == 4

    rig.client.add_site(room.rules(delay=3))
    assert rig.redis.cli("HGET", f"spider:task:{archive}", "delay") == "3000"
    rig.client.remove_site("daily")
    assert rig.wait(archive).state == "cancelled"
    assert (rig.client.status().sites, len(articles(rig))) == ([], 7 + len(articles(rig, archive)))
