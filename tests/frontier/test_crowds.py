"""A domain that many tasks share: a lease costs the same, and the rules are the same."""

import pytest

from streamspider.config.settings import TaskOptions
from tests.support.frontier import urls_of
from tests.support.waiting import wait_for

CROWD = 40


def start_crowd(frontier, size=CROWD, pages=1, domain="a.test", **options):
    ids = [f"{domain}-{number:03}" for number in range(size)]
    for id in ids:
        frontier.start(id, [f"http://{domain}/{page}" for page in range(pages)], **options)
    return ids


def serve(frontier):
    """The next lease, of which one page is fetched."""
    [lease] = wait_for(frontier.lease)
    frontier.finish(lease, numbers=[1])
    return lease


def test_a_task_costs_redis_as_many_commands_among_150_as_among_30(server, frontier):
    def commands_per_task(size, domain):
        start_crowd(frontier, size, domain=domain)
        with server.client() as redis:
            before = redis.info()["total_commands_processed"]
            assert len({serve(frontier).task for _ in range(size)}) == size
            return (redis.info()["total_commands_processed"] - before) / size

    assert commands_per_task(150, "b.test") < 1.1 * commands_per_task(30, "a.test")


def test_tasks_take_turns_and_those_in_the_background_come_last(server, frontier):
    frontier.start("0-background", ["http://a.test/"], background=True)
    ids = start_crowd(frontier, pages=3)
    first = [serve(frontier).task for _ in ids]
    frontier.start("late", ["http://a.test/"])
    rest = [serve(frontier).task for _ in range(2 * CROWD + 2)]
    assert sorted(first) == ids
    assert rest == ["late", *first, *first, "0-background"]
    assert not frontier.lease()
    assert {task.state for task in frontier.tasks.live()} == {"completed"}
    with server.client() as redis:
        assert redis.keys("spider:[tdc]*:a.test") == [b"spider:domain:a.test"]
        assert not redis.hexists("spider:domain:a.test", "crowd")


@pytest.mark.parametrize("size", [3, CROWD])
def test_the_longest_delay_of_any_running_task_holds_at_once(frontier, size):
    ids = start_crowd(frontier, size, pages=20)
    frontier.start("slow", ["http://a.test/"], delay=0.02, background=True)
    assert serve(frontier).delay == 0.02
    frontier.tasks.change_options(ids[-1], TaskOptions(delay=0.03))
    assert serve(frontier).delay == 0.03
    frontier.tasks.control("pause", ids[-1])
    assert serve(frontier).delay == 0.02
    frontier.tasks.control("cancel", "slow")
    assert serve(frontier).delay == 0
    frontier.tasks.control("resume", ids[-1])
    frontier.wake()
    assert serve(frontier).delay == 0.03


def test_the_fewest_connections_of_any_running_task_hold(frontier):
    start_crowd(frontier, connections=4)
    frontier.start("narrow", ["http://a.test/"], connections=2, background=True)
    serve(frontier)  # until a page is fetched there is one connection
    assert len([*frontier.lease(), *frontier.lease()]) == 2


def test_a_solo_task_in_a_crowd_waits_for_its_own_job(server, frontier):
    frontier.start("0-solo", ["http://a.test/solo"])
    frontier.tasks.change_options("0-solo", TaskOptions(delay=0), solo=True)
    ids = start_crowd(frontier)
    assert sorted(serve(frontier).task for _ in ids) == ids
    assert not frontier.lease()
    [lease] = wait_for(lambda: frontier.leases.lease("own", "job", 1, 10, only="0-solo").leases)
    assert urls_of(lease) == ["http://a.test/solo"]


def test_status_counts_the_whole_crowd(frontier):
    start_crowd(frontier, pages=2)
    serve(frontier)
    [domain] = frontier.overview.domains(["a.test"], [])
    assert domain.high + domain.low == 2 * CROWD - 1


def test_a_sample_of_a_crowd_has_its_state_and_delay_and_costs_less(server, frontier):
    ids = start_crowd(frontier, 120, pages=2)
    frontier.start("slow", ["http://a.test/"], delay=30, background=True)
    serve(frontier)
    for id in ids[:30]:
        frontier.tasks.control("cancel", id)

    def read(sample):
        with server.client() as redis:
            before = redis.info()["total_commands_processed"]
            [domain] = frontier.overview.domains(["a.test"], [], sample)
            return domain, redis.info()["total_commands_processed"] - before

    (whole, whole_cost), (sample, sample_cost) = read(False), read(True)
    assert (sample.state, sample.delay) == (whole.state, whole.delay) == ("waiting", 30)
    assert sample.next_request_at == whole.next_request_at
    assert sample_cost < whole_cost / 2
