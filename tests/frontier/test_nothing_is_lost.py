"""Push, lease, acknowledge, expire, pause, spill and refill, in any order."""

from collections import Counter

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.frontier import Frontier, retried, urls_of

TASKS = ("a", "b")
WORKERS = st.sampled_from(["w1", "w2"])
DOMAINS = st.sampled_from(["one.test", "two.test", "x.blogspot.com"])
PICK = st.integers(0, 1000)


class Crawl(RuleBasedStateMachine):
    def __init__(self, server):
        super().__init__()
        self.redis = server.client()
        self.redis.flushall()
        self.frontier = Frontier(server.url)
        self.overflow, self.sql = self.frontier.overflow, {}
        self.admitted, self.done = set(), Counter()
        self.leases = []  # every lease ever given, so stale ones are used too
        self.open = {}  # token to the indexes that are not settled
        for task in TASKS:
            seeds = ["http://one.test/0", "http://two.test/0"]
            self.frontier.start(task, seeds)
            self.admitted |= {(task, url) for url in seeds}

    def pick(self, number):
        live = [lease for lease in self.leases if lease.token in self.open]
        choice = live if live and number % 4 else self.leases
        return choice[number % len(choice)]

    @rule(worker=WORKERS, room=st.integers(1, 3))
    def lease(self, worker, room):
        for lease in self.frontier.lease(worker, room):
            self.leases.append(lease)
            self.open[lease.token] = set(range(1, len(lease.texts) + 1))

    @precondition(lambda self: self.leases)
    @rule(
        number=PICK,
        domain=DOMAINS,
        paths=st.lists(st.integers(0, 25), min_size=1),
        high=st.booleans(),
    )
    def push(self, number, domain, paths, high):
        lease, urls = self.pick(number), [f"http://{domain}/{path}" for path in paths]
        new = self.frontier.add(lease, urls, high)
        if lease.token not in self.open:
            assert new == -1
        elif self.frontier.tasks.get(lease.task).state != "completed":
            found = {(lease.task, url) for url in urls}
            assert new == len(found - self.admitted)
            self.admitted |= found

    @precondition(lambda self: self.leases)
    @rule(number=PICK, most=st.integers(0, 4), release=st.booleans(), retry=st.booleans())
    def acknowledge(self, number, most, release, retry):
        lease = self.pick(number)
        indexes = list(range(1, min(most, len(lease.texts)) + 1))
        report = self.frontier.report(lease, indexes, release)
        if retry:
            report = report._replace(outcomes=list(map(retried, indexes, urls_of(lease))))
        self.frontier.leases.acknowledge([report])
        self.frontier.leases.acknowledge([report])  # as after a lost reply
        self.note_settled(lease, indexes, release, counted=not retry)

    def note_settled(self, lease, indexes, release, counted=True):
        if lease.token in self.open:
            for index in self.open[lease.token].intersection(indexes):
                self.done[lease.task, urls_of(lease)[index - 1]] += counted
            self.open[lease.token] -= set(indexes)
            if release:
                del self.open[lease.token]

    @precondition(lambda self: self.open)
    @rule(number=PICK)
    def expire(self, number):
        token = self.pick(number).token
        self.redis.zadd("spider:leases", {token: 1}, xx=True)
        self.frontier.leases.reclaim(silence=3600)
        self.open.pop(token, None)

    @rule(worker=WORKERS, forgetful=st.booleans())
    def lose_worker(self, worker, forgetful):
        if forgetful:
            self.frontier.leases.renew(worker, 10**9, keep=())
        else:
            self.redis.zadd("spider:workers", {worker: 1}, xx=True)
            self.frontier.leases.reclaim(silence=3600)
        self.open = {
            token: left for token, left in self.open.items() if not token.startswith(worker)
        }

    @rule(task=st.sampled_from(TASKS), action=st.sampled_from(["pause", "resume", "resume"]))
    def steer(self, task, action):
        self.frontier.tasks.control(action, task)
        self.frontier.wake()

    @rule(task=st.sampled_from(TASKS), crash=st.booleans())
    def spill(self, task, crash):
        for chunk in self.overflow.stage(task, "0", keep=1)[1]:
            self.sql[chunk.id] = chunk.entries
            if not crash:
                self.overflow.commit(chunk.id)

    @rule()
    def refill(self):
        for name, chunk in self.overflow.find_short("0", below=100)[1] * 2:
            self.overflow.refill(name, chunk, self.sql[chunk])

    @invariant()
    def counts_are_exact(self):
        assert all(count <= 1 for count in self.done.values())
        for task in TASKS:
            status = self.frontier.tasks.get(task)
            admitted = sum(one == task for one, _ in self.admitted)
            done = sum(count for (one, _), count in self.done.items() if one == task)
            assert (status.fetched, status.pending, status.skipped) == (done, admitted - done, 0)

    @invariant()
    def a_domain_has_one_lease(self):
        domains = [lease.domain for lease in self.leases if lease.token in self.open]
        assert len(domains) == len(set(domains))

    def teardown(self):
        """Whatever happened, one worker can now finish everything."""
        for worker in "w1", "w2":
            self.lose_worker(worker, forgetful=False)
        for _ in range(300):
            for task in TASKS:
                self.steer(task, "resume")
                if self.overflow.has_staged():
                    self.spill(task, crash=False)
            self.refill()
            self.lease("w1", 10)
            for lease in [one for one in self.leases if one.token in self.open]:
                self.frontier.finish(lease)
                self.note_settled(lease, range(1, 1000), release=True)
            if all(self.frontier.tasks.get(task).state == "completed" for task in TASKS):
                break
        assert +self.done == Counter(self.admitted)
        assert [self.frontier.tasks.get(task).state for task in TASKS] == ["completed"] * 2
        self.frontier.close()


def test_no_url_is_lost_or_counted_twice(server):
    quick = settings(
        max_examples=60,
        stateful_step_count=50,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Crawl(server), settings=quick)
