"""The frontier's scripts driven directly, with no fetching."""

import itertools

from streamspider.config.settings import TaskOptions
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import entries
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.tasks.seeds import Admission, Intake
from streamspider.frontier.tasks.tasks import Tasks, task_fields
from streamspider.model import Seed
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import host_of

STAGES = '[["page", []]]'


def place(url, high=False):
    host = host_of(url)
    return {
        "domain": top_domain(host),
        "pool": shared_suffix(host),
        "priority": "higher" if high else "lower",
        "stage": "page",
    }


def urls_of(lease):
    return [entries.decode(text, False).request.url for text in lease.entries]


class Frontier:
    def __init__(self, url):
        self.connection = Connection(url)
        self.leases, self.tasks = Leases(self.connection), Tasks(self.connection)
        self.intake = Intake(self.connection)
        self.calls = itertools.count(1)

    def start(self, task, urls, **options):
        fields = task_fields(TaskOptions(**{"delay": 0, **options}))
        self.tasks.submit(task, map(Seed, urls), fields)
        while task in self.intake.seeding():
            offset, seeds = self.intake.next_items(task)
            pushes = [
                place(one.url)
                | {"key": str(entries.link_key(one.url)), "entry": entries.link_entry(one.url, 0)}
                for one in seeds
            ]
            self.intake.admit(task, offset, len(seeds), Admission(pushes), STAGES)
        self.wake()

    def wake(self):
        while self.intake.wake_tasks():
            pass

    def lease(self, worker="w", room=1000):
        return self.leases.lease(worker, "job", next(self.calls), room).leases

    def parcel(self, lease, urls, high=False):
        """For URLs of one domain."""
        return place(urls[0], high) | {
            "token": lease.token,
            "task": lease.task,
            "keys": [str(entries.link_key(url)) for url in urls],
            "entries": [entries.link_entry(url, 1) for url in urls],
        }

    def add(self, lease, urls, high=False):
        return self.leases.add_links([self.parcel(lease, urls, high)])[0]

    def report(self, lease, indexes=None, release=True, **more):
        if indexes is None:
            indexes = range(1, len(lease.entries) + 1)
        counts = {"fetched": 1, "crawled:page": 1}
        settled = [{"index": n, "stage": "page", "counts": counts, "log": "1"} for n in indexes]
        report = {"token": lease.token, "settled": settled}
        if release:
            ending = {
                "origins": [],
                "successes": 1,
                "ended_ago": 0,
                "origin": "o",
                "crawl_delay": 0,
            }
            report["release"] = ending | more
        return report

    def finish(self, lease, indexes=None, release=True, **more):
        self.leases.acknowledge([self.report(lease, indexes, release, **more)])
