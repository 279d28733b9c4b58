"""What one script call does for many leases at once, and leases that layout 1 left open."""

import pytest

from streamspider.errors import RedisUnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import entries
from streamspider.frontier.overview import Overview
from tests.support.frontier import Frontier, place, urls_of
from tests.support.waiting import wait_for


def lease_of_four(frontier):
    urls = [f"http://a.test/{number}" for number in range(5)]
    frontier.start("t", urls)
    frontier.finish(*frontier.lease())
    [lease] = frontier.lease()
    assert urls_of(lease) == urls[1:]
    return lease


def as_layout_1(redis, lease, settled):
    redis.zincrby("spider:workers", -11_000, "w")  # silent since
    fields = {"task": "t", "domain": "a.test", "lane": 0, "gap": 0, "worker": "w", "size": 4}
    left = {index: one for index, one in enumerate(lease.entries, 1) if index not in settled}
    redis.delete(f"spider:lease:{lease.token}")
    redis.hset(f"spider:lease:{lease.token}", mapping=fields | {"high": 0, "era": 0} | left)
    redis.set("spider:format", "layout=1 hash=blake2b-64 normaliser=1")


def test_the_open_leases_of_a_job_killed_under_layout_1_go_back(frontier, server):
    lease = lease_of_four(frontier)
    frontier.finish(lease, [2], release=False)
    as_layout_1(server.client(), lease, settled=[2])
    later = Frontier(server.url)
    later.leases.reclaim(silence=0)
    [again] = later.lease("new")
    assert urls_of(again) == ["http://a.test/1", "http://a.test/3", "http://a.test/4"]
    assert [entries.decode(one, False).crashes for one in again.entries] == [1, 1, 1]
    later.finish(again)
    task = later.tasks.get("t")
    assert (task.state, task.fetched, task.pending) == ("completed", 5, 0)
    assert server.client().get("spider:format").startswith(b"layout=2 ")


def test_a_lease_of_layout_1_is_shown_and_settled_once(frontier, server):
    lease = lease_of_four(frontier)
    frontier.finish(lease, [2], release=False)
    as_layout_1(server.client(), lease, settled=[2])
    later = Frontier(server.url)
    assert Overview(later.connection).domain_names([], 10) == ["a.test"]
    later.finish(lease)
    task = later.tasks.get("t")
    assert (task.state, task.fetched, task.pending) == ("completed", 5, 0)


def test_reports_on_one_lease_in_one_call_count_each_entry_once(frontier):
    lease = lease_of_four(frontier)
    frontier.leases.acknowledge(
        [
            frontier.report(lease, [1, 2], release=False),
            frontier.report(lease, [2, 3, 5]),
            frontier.report(lease, [4]),  # after the release
        ]
    )
    task = frontier.tasks.get("t")
    assert (task.fetched, task.pending) == (4, 1)
    assert urls_of(*frontier.lease()) == ["http://a.test/4"]


def test_one_call_takes_links_and_reports_of_thousands_of_leases(frontier, server):
    frontier.start("t", [f"http://s{number}.test/" for number in range(2500)])
    leases = []
    while some := frontier.lease(room=2500):
        leases += some
    frontier.finish(stale := leases.pop())
    parcels = [frontier.parcel(one, ["http://s0.test/x"]) for one in [*leases, stale]]
    assert frontier.leases.add_links(parcels) == [1] + [0] * 2498 + [-1]
    frontier.leases.acknowledge([frontier.report(lease) for lease in leases])
    task, redis = frontier.tasks.get("t"), server.client()
    assert (task.fetched, task.pending, redis.zcard("spider:due")) == (2500, 1, 2500)
    assert redis.keys("spider:lease*") + redis.keys("spider:held:*") == []


def test_a_steady_domain_still_learns_of_a_crawl_delay_and_a_back_off(frontier):
    frontier.start("t", [f"http://a.test/{number}" for number in range(9)], delay=0.001)
    slower = {"backoff_floor": 100, "backoff_cap": 100, "successes": 0}
    gaps = []
    for news in {}, {}, {"crawl_delay": 5}, {}, {}, slower, {}, {}:
        [lease] = wait_for(frontier.lease)
        gaps.append(round(lease.gap * 1000))
        frontier.finish(lease, **news)
    assert gaps == [1, 1, 1, 5, 1, 1, 100, 80]


def test_a_list_begun_by_a_retry_is_served_after_a_pause(frontier):
    frontier.start("t", ["http://a.test/"])
    report = frontier.report(*frontier.lease())
    later = {"entry": entries.link_entry("http://b.test/", 1), "wait": 0}
    report["settled"][0]["pushes"] = [place("http://b.test/") | later]
    frontier.leases.acknowledge([report])
    frontier.lease(room=0)  # moves it to its list
    frontier.tasks.control("pause", "t")
    assert frontier.lease() == []
    frontier.tasks.control("resume", "t")
    frontier.wake()
    assert [lease.domain for lease in frontier.lease()] == ["b.test"]


def test_a_running_job_of_layout_1_is_left_alone(frontier, server):
    lease, redis = lease_of_four(frontier), server.client()
    as_layout_1(redis, lease, settled=[])
    redis.zincrby("spider:workers", 11_000, "w")
    with pytest.raises(RedisUnavailableError, match="in use by a job of an earlier release"):
        Overview(Connection(server.url)).domain_names([], 10)
    assert redis.get("spider:format").startswith(b"layout=1 ")
    assert redis.type(f"spider:lease:{lease.token}") == b"hash"
