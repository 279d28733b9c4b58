"""Sites that hold a request open while a test injects its fault, and judge the crawl afterwards."""

import itertools
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, WebServer

_numbers = itertools.count()


def own_site(**options):
    """On an address that no other test uses, since a job remembers each domain."""
    high, low = divmod(next(_numbers), 250)
    return WebServer(f"127.4.{high}.{low + 1}", **options)


class Sites:
    """Each site keeps its `stops`-th requests open until the test has passed that stop."""

    def __init__(self, stops=(), count=4, pages=8, delay=0.2, hosts=()):
        self.delay = delay
        self.paths = ["/", *(f"/{number}" for number in range(1, pages))]
        self._gates = {stop: threading.Event() for stop in stops}
        self._stack = ExitStack()
        servers = map(WebServer, hosts) if hosts else (own_site() for _ in range(count))
        self.servers = [self._stack.enter_context(server) for server in servers]
        for server in self.servers:
            server.fallback(lambda visit, server=server: self._answer(server, visit))
        self.arguments = [*(server.url() for server in self.servers), "--delay", delay]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for gate in self._gates.values():
            gate.set()
        self._stack.close()

    @contextmanager
    def at_stop(self):
        """Inside, every site has one request in flight."""
        stop = min(stop for stop, gate in self._gates.items() if not gate.is_set())
        reached = lambda: all(len(server.visits) >= stop for server in self.servers)  # noqa: E731
        wait_for(reached, f"request {stop} on every site", timeout=120)
        yield
        self._gates[stop].set()

    def open_in(self, process):
        """How many of the requests in flight are this process's."""
        addresses = {(server.host, server.port) for server in self.servers}
        with suppress(psutil.NoSuchProcess):
            return sum(tuple(each.raddr) in addresses for each in process.net_connections("tcp"))
        return 0

    def requests(self):
        return sum(len(server.visits) for server in self.servers)

    def seconds_until_all_move(self):
        """From now, until every site has had a further request."""
        start, before = time.monotonic(), [len(server.visits) for server in self.servers]
        pairs = list(zip(self.servers, before, strict=True))
        wait_for(
            lambda: all(len(one.visits) > count for one, count in pairs), "all to move", timeout=120
        )
        return max(server.visits[count].start for server, count in pairs) - start

    def check(self, shell, task, most_repeats):
        """Nothing missing, one row per URL, exact counters, the delay kept, few repeats."""
        urls = sorted(server.url(path) for server in self.servers for path in self.paths)
        rows = shell.export("--task", task)
        assert sorted(row["url"] for row in rows) == urls
        assert {(row["status"], row["error"]) for row in rows} == {(200, None)}
        counters = [shell.task(task)[name] for name in ("state", "fetched", "failed", "pending")]
        assert counters == ["completed", len(urls), 0, 0]
        repeats = 0
        for server in self.servers:
            asked = Counter(server.paths())
            assert set(asked) == {"/robots.txt", *self.paths}
            assert server.shortest_gap() >= self.delay
            repeats += asked.total() - len(asked)
        assert repeats <= most_repeats

    def _answer(self, server, visit):
        if gate := self._gates.get(len(server.visits)):
            gate.wait()
        body = "" if visit.path == "/robots.txt" else links(*self.paths)
        return Answer(body, headers={"Connection": "close"})  # so an open socket is a request
