"""What one script call does for many leases at once."""

from streamspider.policy.backoff import Pace, doubled
from tests.support.frontier import retried, urls_of
from tests.support.waiting import wait_for


def lease_of_four(frontier):
    urls = [f"http://a.test/{number}" for number in range(5)]
    frontier.start("t", urls)
    frontier.finish(*frontier.lease())
    [lease] = frontier.lease()
    assert urls_of(lease) == urls[1:]
    return lease


def test_the_unsettled_entries_of_a_dead_worker_go_back(frontier):
    frontier.finish(lease_of_four(frontier), [2], release=False)
    assert frontier.overview.domain_names([], 10) == ["a.test"]
    frontier.leases.reclaim(silence=0)
    [again] = frontier.lease("new")
    assert urls_of(again) == ["http://a.test/1", "http://a.test/3", "http://a.test/4"]
    assert [again.entry(number).crashes for number in (1, 2, 3)] == [1, 1, 1]
    frontier.finish(again)
    task = frontier.tasks.get("t")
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
    pages = [frontier.links(one, ["http://s0.test/x"]) for one in [*leases, stale]]
    assert frontier.lists.add(pages) == [1] + [0] * 2498 + [-1]
    frontier.leases.acknowledge([frontier.report(lease) for lease in leases])
    task, redis = frontier.tasks.get("t"), server.client()
    assert (task.fetched, task.pending, redis.zcard("spider:due")) == (2500, 1, 2500)
    assert redis.keys("spider:lease*") + redis.keys("spider:held:*") == []


def test_a_steady_domain_still_learns_of_a_crawl_delay_and_a_back_off(frontier):
    frontier.start("t", [f"http://a.test/{number}" for number in range(9)], delay=0.001)
    slower = {"backoff": doubled(Pace(patience=6, task_delay=0.001, delay=0.001))}
    delays = []
    for news in {}, {}, {"crawl_delay": 0.005}, {}, {}, slower, {}, {}:
        [lease] = wait_for(frontier.lease)
        delays.append(round(lease.delay * 1000))
        frontier.finish(lease, **news)
    assert delays == [1, 1, 1, 5, 1, 1, 100, 80]


def test_a_list_begun_by_a_retry_is_served_after_a_pause(frontier):
    frontier.start("t", ["http://a.test/"])
    report = frontier.report(*frontier.lease())
    frontier.leases.acknowledge([report._replace(outcomes=[retried(1, "http://b.test/")])])
    frontier.lease(room=0)  # moves it to its list
    frontier.tasks.control("pause", "t")
    assert frontier.lease() == []
    frontier.tasks.control("resume", "t")
    frontier.wake()
    assert [lease.domain for lease in frontier.lease()] == ["b.test"]
