"""The high and the low list that each task has for each top domain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from streamspider.frontier.connection import Connection
from streamspider.frontier.constants import HIGH, LOW
from streamspider.frontier.domains import entries
from streamspider.frontier.domains.leases import Lease, Leases
from streamspider.frontier.keys import TaskKey
from streamspider.model import NewEntry, Request
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import by_origin, domain_of, host_of

# A call counts against Redis's memory, so a large one could be refused for ever by a Redis that
# has nothing to spill.
_CALL_BYTES = 64 * 1024
_PUSHED_SEARCHED = 2000


class NewLinks(NamedTuple):
    """What a page that was fetched under this lease leads to."""

    lease: Lease
    depth: int
    first_stage: str
    high: Sequence[str] = ()  # plain GET requests for the first stage
    low: Sequence[str] = ()
    entries: Sequence[NewEntry] = ()  # any other requests
    referrer: int | None = None  # the page's key


class Lists:
    def __init__(self, connection: Connection, leases: Leases) -> None:
        self._connection, self._leases = connection, leases
        self._scan_cursor = "0"

    def add(self, pages: Sequence[NewLinks]) -> list[int]:
        """Queues the links that are not seen. For each page, how many; -1 if its lease is stale."""
        new = [0] * len(pages)
        for numbers, arguments in _calls(pages):
            results = self._connection.run("both/add_links", **arguments)
            for number, result in zip(numbers, results, strict=True):
                new[number] = -1 if result < 0 else new[number] + result
                if result < 0:
                    self._leases.abandon(pages[number].lease.token)
        return new

    def is_seen(self, task: str, request: Request) -> bool:
        key = str(entries.request_key(request))
        return bool(self._connection.run("both/is_seen", task=task, key=key))

    def was_pushed(self, url: str) -> bool:
        """Whether the URL waits, as it was pushed by hand, near the head of a list."""
        domain = domain_of(url)
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for key in TaskKey.PUSHED_URLS, f"{domain}.{HIGH}", f"{domain}.{LOW}":
                reads.lpos(key, url, maxlen=_PUSHED_SEARCHED)
            return any(isinstance(place, int) for place in reads.execute(raise_on_error=False))

    def wake_tasks(self) -> bool:
        """Makes the domains of started and resumed tasks due. True if there is more to do."""
        return bool(self._connection.run("both/wake_tasks"))

    def discover(self) -> bool:
        """Looks for lists that were pushed by hand. True if there is more to do."""
        cursor, more = self._connection.run("both/discover", cursor=self._scan_cursor)
        self._scan_cursor = cursor.decode()
        return bool(more)


def _calls(pages: Sequence[NewLinks]) -> Iterator[tuple[list[int], dict[str, list[Any]]]]:
    """Arguments of a bounded size for `add_links`, each with the page's number for every row."""
    numbers: list[int] = []
    call: dict[str, list[Any]] = {"lists": [], "keys": [], "entries": []}
    size = 0
    for number, page in enumerate(pages):
        for place, (keys, texts) in _by_list(page).items():
            start = 0
            for end, text in enumerate(texts, 1):
                size += len(text)
                if size >= _CALL_BYTES or end == len(texts):
                    numbers.append(number)
                    call["lists"] += page.lease.token, page.lease.task, *place, end - start
                    call["keys"] += keys[start:end]
                    call["entries"] += texts[start:end]
                    start = end
                if size >= _CALL_BYTES:
                    yield numbers, call
                    numbers, call, size = [], {name: [] for name in call}, 0
    if numbers:
        yield numbers, call


def _by_list(page: NewLinks) -> dict[tuple[str, ...], tuple[list[str], list[str]]]:
    """Seen keys and entries, by domain, shared suffix, priority and stage."""
    lists: dict[tuple[str, ...], tuple[list[str], list[str]]] = {}

    def list_for(url: str, priority: str, stage: str) -> tuple[list[str], list[str]]:
        host = host_of(url)
        return lists.setdefault((top_domain(host), shared_suffix(host), priority, stage), ([], []))

    for new in page.entries:
        request = new.entry.request
        keys, texts = list_for(request.url, HIGH if request.high else LOW, new.stage)
        keys.append(str(entries.request_key(request)))
        texts.append(entries.encode(new.entry))
    before, after = entries.around_links(page.depth, page.referrer)
    for urls, priority in (page.high, HIGH), (page.low, LOW):
        for run in by_origin(urls):
            keys, texts = list_for(run[0], priority, page.first_stage)
            keys += map(str, entries.link_keys(run))
            texts += [f"{before}{url}{after}" for url in run]
    return lists
