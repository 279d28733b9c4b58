"""Turns of subrequests, where a browser would make the case hard to bring about."""

from streamspider.frontier import Ticket
from tests.support.waiting import wait_for
from tests.worker.processes import director


def test_the_requests_of_a_killed_worker_stop_counting_with_its_leases(rig):
    frontier = rig.client._backend.frontier
    with director(rig, rig.config()):
        rig.submit("http://a.test/")
        dead = wait_for(lambda: frontier.leases.lease("dead", "one", 1, 1).leases)[0].token
        rig.submit("http://b.test/")
        alive = wait_for(lambda: frontier.leases.lease("alive", "two", 1, 1).leases)[0].token

    def ask(token, number):
        ticket = Ticket(token, number, "cdn.test", "http://cdn.test")
        return frontier.subrequests.open(ticket, 0, own=False, lifetime=600, most=2)

    assert [ask(dead, number)[0] > 0 for number in range(3)] == [False, False, True]
    assert ask(alive, 0)[0] > 0
    frontier.leases.dismiss("one")
    assert ask(dead, 3) is None
    assert [ask(alive, number)[0] > 0 for number in range(3)] == [False, False, True]
    with rig.redis.client() as redis:
        assert redis.pttl("spider:subrequests:cdn.test") > 0
