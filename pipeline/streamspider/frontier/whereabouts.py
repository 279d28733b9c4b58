"""Where the tasks that Redis holds have one URL. It only reads, and a bounded amount."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, Literal, NamedTuple

from streamspider.frontier.connection import Connection, moment
from streamspider.frontier.constants import HIGH, LOW
from streamspider.frontier.domains.left_out import read_note, url_key, url_of
from streamspider.frontier.keys import DomainKey, TaskKey, list_key
from streamspider.frontier.tasks.fields import ending_rule
from streamspider.model import Entry, Json, UnfetchedUrl
from streamspider.parse.urls import domain_of

_SLICE = 2000
_MOST_READ = 100_000  # entries, past the first slice of each list
_FIELDS = ("state", "started", "finished", "max_pages", "options")
_GLOB_MARK = re.compile(r"[][*?\\]")

Place = Literal["seeds", "pushed", "list", "retry", "lease"]


class Waiting(NamedTuple):
    place: Place
    entry: Entry | None  # None until it is admitted
    due: datetime | None = None  # of a retry

    @property
    def referrer(self) -> int | None:
        return self.entry.referrer if self.entry else None


@dataclass
class Holder:
    """A task, and what it has to do with the URL."""

    task: str
    state: str
    has_started: bool
    ending: str  # the rule by which it will fetch no more, if any
    options: Json
    has_domain: bool
    marks: set[str]  # those of the URL that its scope has
    left_out: UnfetchedUrl | None
    waiting: list[Waiting] = field(default_factory=list)
    has_seed_nearby: bool = False  # on the URL's top domain, and not in its scope yet
    is_searched: bool = True  # else the URL may wait where nobody has looked


class Whereabouts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def of(self, url: str, marks: Sequence[str]) -> list[Holder]:
        """Every task whose keys are not freed yet, newest first."""
        domain = domain_of(url)
        with self._connection.commands() as redis:
            holders = list(_holders(redis, url, marks))
            near = [one for one in holders if one.has_domain]
            lists = {
                list_key(one.task, domain, priority): one
                for one in near
                for priority in (HIGH, LOW)
            }
            spilled = redis.hmget(DomainKey.SPILLED, list(lists)) if lists else ()
            for holder, has_spilled in zip(lists.values(), spilled, strict=True):
                holder.is_searched &= has_spilled is None
            # In the order in which an entry moves, so that one which moves on is still met.
            _search(redis, url, {TaskKey.SEEDS + one.task: one for one in holders}, "seeds")
            _search_retries(redis, url, near)
            _search(redis, url, lists, "list")
            self._search_leases(redis, url, near)
            _search_retries(redis, url, [one for one in near if not one.waiting])
        return holders

    def repeating_tasks(self, url: str) -> list[str]:
        """Those that have the URL as a plain seed."""
        with self._connection.commands() as redis:
            names = [one.decode() for one in redis.zrange(TaskKey.SCHEDULES, 0, -1)]
            reads = redis.pipeline(transaction=False)
            for name in names:
                reads.lpos(TaskKey.SEEDS + name, url)
            return [name for name, at in zip(names, reads.execute(), strict=True) if at is not None]

    def _search_leases(self, redis: Any, url: str, holders: Sequence[Holder]) -> None:
        by_task = {one.task: one for one in holders}
        tokens = [one.decode() for one in redis.zrange(DomainKey.LEASES, 0, -1)] if holders else []
        for at in range(0, len(tokens), _SLICE):
            some = tokens[at : at + _SLICE]
            for task, text in self._connection.run("domains/find_leased", tokens=some, text=url):
                if holder := by_task.get(task.decode()):
                    holder.waiting += _if_same(url, text, "lease")


def _holders(redis: Any, url: str, marks: Sequence[str]) -> Iterator[Holder]:
    tasks = [one.decode() for one in redis.zrange(TaskKey.TASKS, 0, -1, desc=True)]
    key, domain, reads = url_key(url), domain_of(url), redis.pipeline(transaction=False)
    for task in tasks:
        reads.hmget(TaskKey.TASK + task, _FIELDS)
        reads.hexists(DomainKey.TASK_DOMAINS + task, domain)
        reads.smismember(TaskKey.SCOPE + task, marks)
        reads.hget(DomainKey.LEFT_OUT + task, key)
    replies = iter(reads.execute())
    for task in tasks:
        values, has_domain, has_marks, note = islice(replies, 4)
        fields = {name: one.decode() for name, one in zip(_FIELDS, values, strict=True) if one}
        if "options" in fields:
            has_ended = "finished" in fields or fields["state"] == "cancelled"
            yield Holder(
                task,
                fields["state"],
                "started" in fields,
                ending_rule(fields) if has_ended else "",
                json.loads(fields["options"]),
                bool(has_domain),
                {mark for mark, has in zip(marks, has_marks, strict=True) if has},
                note and read_note(key, note),
            )


def _search(redis: Any, url: str, lists: dict[str, Holder], place: Place) -> None:
    """A slice of every list at a time, until the URL is met in it."""
    start, room, needle = 0, _MOST_READ, url.encode()
    while lists and room > 0:
        reads = redis.pipeline(transaction=False)
        for key in lists:
            reads.lrange(key, start, start + _SLICE - 1)
        longer = {}
        # A key that users push to may be of the wrong type.
        for key, texts in zip(lists, reads.execute(raise_on_error=False), strict=True):
            if isinstance(texts, Exception):
                continue
            found = [one for text in texts if needle in text for one in _if_same(url, text, place)]
            lists[key].waiting += found
            if place == "seeds" and not lists[key].has_seed_nearby:
                lists[key].has_seed_nearby = _has_domain(texts, domain_of(url))
            if len(texts) == _SLICE and not found:
                longer[key] = lists[key]
        lists, start, room = longer, start + _SLICE, room - _SLICE * len(longer)
    for key, holder in lists.items():
        if place == "seeds" and redis.lpos(key, url) is not None:
            holder.waiting.append(Waiting(place, None))
        holder.is_searched = False


def _search_retries(redis: Any, url: str, holders: Sequence[Holder]) -> None:
    pattern = "* " + _GLOB_MARK.sub(lambda found: "\\" + found[0], url) + "*"
    cursors, room = [(one, 0) for one in holders], _MOST_READ
    while cursors and room > 0:
        reads = redis.pipeline(transaction=False)
        for holder, cursor in cursors:
            reads.zscan(DomainKey.RETRIES + holder.task, cursor, pattern, _SLICE)
        unfinished = []
        for (holder, _), (cursor, members) in zip(cursors, reads.execute(), strict=True):
            for member, due in members:
                found = _if_same(url, member.split(b" ", 3)[3], "retry")
                holder.waiting += (one._replace(due=moment(due)) for one in found)
            if cursor:
                unfinished.append((holder, cursor))
        cursors, room = unfinished, room - _SLICE * len(unfinished)
    for holder, _ in cursors:
        holder.is_searched = False


def _has_domain(texts: Sequence[bytes], domain: str) -> bool:
    needle = domain.encode()
    urls = (url_of(text)[0] for text in texts if needle in text)
    return any(url and domain_of(url) == domain for url in urls)


def _if_same(url: str, text: bytes, place: Place) -> list[Waiting]:
    its_url, entry = url_of(text)
    if its_url != url:
        return []
    return [Waiting(place if entry or place == "seeds" else "pushed", entry)]
