"""The frontier driven directly, with no fetching."""

import itertools
import time

from streamspider import frontier
from streamspider.config.settings import TaskOptions
from streamspider.frontier import Admitted, NewLinks, Release, Report
from streamspider.model import Entry, NewEntry, Outcome, Request, Seed
from streamspider.policy.backoff import faded

STAGES = {"page": ()}


def urls_of(lease):
    return [lease.entry(number).request.url for number in range(1, len(lease.texts) + 1)]


def retried(number, url):
    """The outcome of an entry whose place this URL takes, as a retry that is due at once."""
    again = NewEntry(Entry(Request(url), 1), "page", even_if_seen=True, wait=0)
    return Outcome(number, "page", follow_ups=[again])


class Frontier(frontier.Frontier):
    def __init__(self, url):
        super().__init__(url)
        self.calls = itertools.count(1)

    def start(self, task, urls, **options):
        self.tasks.submit(task, map(Seed, urls), TaskOptions(**{"delay": 0, **options}))
        while task in self.seeds.waiting_tasks():
            offset, seeds = self.seeds.next(task)
            entries = [NewEntry(Entry(Request(one.url)), "page") for one in seeds]
            self.seeds.admit(task, offset, Admitted(len(seeds), entries), STAGES)
        self.wake()

    def wake(self):
        while self.lists.wake_tasks():
            pass

    def lease(self, worker="w", room=1000):
        return self.leases.lease(worker, "job", next(self.calls), room).leases

    def links(self, lease, urls, high=False):
        return NewLinks(lease, 1, "page", **{"high" if high else "low": urls})

    def add(self, lease, urls, high=False):
        return self.lists.add([self.links(lease, urls, high)])[0]

    def report(self, lease, numbers=None, release=True, crawl_delay=0, **more):
        """Of successful requests."""
        if numbers is None:
            numbers = range(1, len(lease.texts) + 1)
        outcomes = [Outcome(number, "page", "fetched", key=1) for number in numbers]
        backoff = faded(lease.backoff) if lease.backoff else None
        ending = Release(time.monotonic(), crawl_delay=(crawl_delay, "o"), backoff=backoff)
        return Report(lease.token, outcomes, ending._replace(**more) if release else None)

    def finish(self, lease, numbers=None, release=True, **more):
        self.leases.acknowledge([self.report(lease, numbers, release, **more)])
