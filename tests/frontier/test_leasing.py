import time

import pytest

from streamspider.config.settings import TaskOptions
from streamspider.frontier import START_WINDOW_S
from tests.support.frontier import STAGES, Frontier, urls_of
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for


def numbered(host, count, start=0):
    return [f"http://{host}/{number}" for number in range(start, start + count)]


def drain(frontier):
    order = []
    while leases := frontier.lease():
        for lease in leases:
            order += [(lease.task, url) for url in urls_of(lease)]
            frontier.finish(lease)
    return order


def test_high_goes_before_low_and_each_list_is_first_in_first_out(frontier):
    frontier.start("t", ["http://a.test/"])
    [seed] = frontier.lease()
    frontier.add(seed, numbered("a.test", 3))
    frontier.add(seed, numbered("a.test", 3, 10), high=True)
    frontier.finish(seed)
    assert [url for _, url in drain(frontier)] == numbered("a.test", 3, 10) + numbered("a.test", 3)


def test_subdomains_share_one_lease_and_one_delay_across_workers(frontier):
    frontier.start("t", ["http://www.shop.test/", "http://item.shop.test/"], delay=0.3)
    [first] = frontier.lease("w1")
    assert frontier.lease("w2") == []
    ended = time.monotonic()
    frontier.finish(first)
    [second] = wait_for(lambda: frontier.lease("w2"))
    assert time.monotonic() - ended >= 0.299
    assert urls_of(first) + urls_of(second) == ["http://www.shop.test/", "http://item.shop.test/"]


def test_a_big_domain_takes_turns_with_small_ones(frontier):
    frontier.start("t", numbered("big.test", 500) + [f"http://s{n}.test/" for n in range(5)])
    served = []
    for _ in range(7):
        [lease] = frontier.lease(room=1)
        time.sleep(0.002)  # due times are whole milliseconds
        frontier.finish(lease)
        served.append(lease.domain)
    assert set(served) == {"big.test", *(f"s{n}.test" for n in range(5))}


def test_tasks_take_turns_on_a_domain_and_a_background_task_comes_last(frontier):
    frontier.start("idle", numbered("a.test", 2), background=True)
    frontier.start("big", numbered("a.test", 200))
    frontier.start("small", numbered("a.test", 1))
    tasks = [task for task, _ in drain(frontier)]
    assert tasks.index("small") <= 1
    assert tasks[-2:] == ["idle", "idle"]


def test_a_domains_delay_is_the_longest_delay_of_the_running_tasks(frontier):
    frontier.start("quick", numbered("a.test", 2))
    frontier.start("slow", numbered("a.test", 2), delay=7)
    [lease] = frontier.lease()
    assert (lease.delay, len(lease.texts)) == (7, 1)


def test_connections_are_opened_until_a_crawl_delay_forces_one(frontier):
    frontier.start("t", numbered("a.test", 500), connections=3)
    [first] = frontier.lease()  # robots.txt is not known yet
    frontier.finish(first)
    leases = frontier.lease()
    assert len(leases) == 3
    frontier.finish(leases[0], crawl_delay=0.001)
    time.sleep(0.01)
    assert frontier.lease() == []  # the other two are still open
    for lease in leases[1:]:
        frontier.finish(lease, crawl_delay=0.001)
    assert len(wait_for(frontier.lease)) == 1
    assert frontier.lease() == []


def test_hosts_under_one_private_suffix_share_a_cap(frontier):
    urls = [f"http://blog{number}.blogspot.com/" for number in range(30)]
    frontier.start("t", [*urls, "http://other.test/"])
    leases = frontier.lease()
    assert len(leases) == 8 + 1
    for lease in leases:
        frontier.finish(lease)
    assert len(drain(frontier)) == 22


def test_workers_share_the_busy_domains(frontier, server):
    frontier.lease("w1"), frontier.lease("w2")
    frontier.start("t", [f"http://s{number}.test/" for number in range(10)])
    frontier.lease("w2", room=0)
    with server.client() as redis:  # none is overdue, however slow this machine is
        soon = frontier.now() * 1000 - 1
        redis.zadd("spider:due", dict.fromkeys(redis.zrange("spider:due", 0, -1), soon))
    assert [len(frontier.lease("w1")), len(frontier.lease("w2"))] == [5, 5]


def test_a_page_budget_is_reserved_when_leasing_and_the_rest_is_skipped(frontier):
    frontier.start("t", [f"http://s{number}.test/" for number in range(10)], max_pages=4)
    leases = frontier.lease()
    assert len(leases) == 4
    for lease in leases:
        frontier.finish(lease)
    task = frontier.tasks.get("t")
    assert (task.state, task.fetched, task.skipped, task.pending) == ("completed", 4, 6, 0)


def test_a_crash_blames_only_the_page_that_was_being_parsed(frontier):
    frontier.start("t", ["http://a.test/", "http://b.test/"])
    guilty, _ = frontier.lease("dead")
    frontier.leases.note_parsing("dead", (guilty, 1))
    frontier.leases.reclaim(silence=0)
    again = {one.domain: one.entry(1) for one in frontier.lease()}
    assert {(one.crashes, one.kills) for one in again.values()} == {(1, 0), (1, 1)}
    assert again[guilty.domain].kills == 1


def test_seen_keys_stay_in_small_integer_sets(frontier, server):
    frontier.start("t", ["http://a.test/"])
    [lease] = frontier.lease()
    urls = numbered("a.test", 30_000)
    chunks = [urls[start : start + 500] for start in range(0, len(urls), 500)]
    assert sum(frontier.add(lease, chunk) for chunk in chunks) == len(urls)
    assert sum(frontier.add(lease, chunk) for chunk in chunks) == 0
    redis = server.client()
    buckets = redis.keys("spider:seen:*")
    assert {redis.object("encoding", key) for key in buckets} == {b"intset"}
    assert sum(map(redis.memory_usage, buckets)) / len(urls) <= 16
    queued = redis.memory_usage("spider:lower:t/a.test", samples=0)
    assert (queued - sum(map(len, urls))) / len(urls) <= 30


def test_leased_seeds_go_back_even_if_their_key_was_overwritten(frontier, server):
    frontier.tasks.announce(["pages"], TaskOptions(), STAGES)
    redis = server.client()
    redis.lpush("spider:seeds", "http://a.test/")
    assert len(frontier.lease()) == 1
    redis.set("spider:seeds", "mistake")
    frontier.leases.reclaim(silence=0)
    assert redis.lrange("spider:seeds", 0, -1) == [b"http://a.test/"]
    assert redis.get("spider:misplaced:spider:seeds") == b"mistake"


@pytest.mark.parametrize("delay", [0, 0.2])
def test_after_a_restart_a_domain_waits_out_the_leases_that_redis_may_have_lost(tmp_path, delay):
    with RedisServer(tmp_path, "--appendonly", "yes") as server:
        before = Frontier(server.url)
        before.start("t", ["http://a.test/"], delay=delay)
        before.lease(room=0)
        server.stop()
        server.start()
        after = Frontier(server.url)
        [lease] = wait_for(after.lease)
        assert after.now() >= lease.restarted_at / 1000 + START_WINDOW_S + delay
        assert lease.restarted_at > 0
