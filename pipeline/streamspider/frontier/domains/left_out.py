"""What a task has not fetched: the links that it left out, and what was queued at its end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from streamspider.errors import RedisFullError
from streamspider.frontier.connection import Connection
from streamspider.frontier.constants import HIGH, LOW
from streamspider.frontier.domains import entries
from streamspider.frontier.keys import DomainKey, TaskKey, list_key
from streamspider.frontier.tasks.seed_codec import decode_seed
from streamspider.model import Entry, Seed, TaskStatus, Unfetched, UnfetchedUrl
from streamspider.parse.urls import domain_of, without_credentials
from streamspider.policy.left_out import ENDINGS, most_kept

TaskRule = tuple[str, str]
Link = tuple[str, int]  # a URL, and the key of the page that links to it

_MOST_MARKS = 1000
_DOMAINS_PER_CALL = 100


def url_key(url: str) -> int:
    return entries.link_key(without_credentials(url))


def read_note(key: int, note: bytes) -> UnfetchedUrl:
    rule, referrer, domain = note.decode().split(" ")
    return UnfetchedUrl(key, domain, rule, int(referrer))


def url_of(text: bytes) -> tuple[str, Entry | None]:
    """Of an entry or a seed. It is empty for anything else, such as a keyword."""
    try:
        found = decode_seed(text)
    except (ValueError, TypeError):
        return "", None
    if isinstance(found, Entry):
        return "" if found.robots_for else found.request.url, found
    return found.url if isinstance(found, Seed) else "", None


class LeftOutNotes:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def note(self, links: Mapping[TaskRule, Sequence[Link]]) -> list[TaskRule]:
        """Returns those for which there is no more room. A full Redis only counts the links."""
        rows = [
            {
                "task": task,
                "rule": rule,
                "most": most_kept(task),
                "keys": [str(url_key(url)) for url, _ in some],
                "notes": [f"{rule} {referrer} {domain_of(url)}" for url, referrer in some],
            }
            for (task, rule), some in links.items()
        ]
        try:
            full = self._connection.run("both/add_links", lists=[], left_out=rows)
        except RedisFullError:
            self.count({one: len(some) for one, some in links.items()})
            return []
        return [one for one, is_full in zip(links, full, strict=True) if is_full]

    def count(self, counts: Mapping[TaskRule, int]) -> None:
        rows = [[*one, count] for one, count in counts.items()]
        self._connection.run("tasks/count_left_out", counts=rows)

    def of_ended(self, task: TaskStatus, goes_anywhere: bool) -> Unfetched | None:
        """None once its keys are being freed."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            reads.hexists(TaskKey.TASK + task.id, "freeing")
            reads.hgetall(DomainKey.LEFT_OUT + task.id)
            reads.srandmember(TaskKey.SCOPE + task.id, _MOST_MARKS + 1)
            is_freeing, notes, marks = reads.execute()
            if is_freeing:
                return None
            urls = [read_note(int(key), note) for key, note in notes.items()]
            is_whole = all(one.exact for one in task.left_out)
            for ending in (one for one in task.left_out if one.rule in ENDINGS):
                most = most_kept(task.id)
                texts = list(islice(_still_queued(redis, task.id, most), most))
                is_whole &= len(texts) >= ending.count
                urls += (
                    UnfetchedUrl(
                        url_key(url), domain_of(url), ending.rule, entry.referrer if entry else None
                    )
                    for url, entry in map(url_of, texts)
                    if url
                )
        is_kept = len(marks) <= _MOST_MARKS and not goes_anywhere
        scope = [mark.decode() for mark in marks] if is_kept else None
        return Unfetched(urls, scope, is_whole)


def _still_queued(redis: Any, task: str, most: int) -> Iterator[bytes]:
    """Seeds first. What has spilled to the store is not read."""
    yield from redis.lrange(TaskKey.SEEDS + task, 0, most - 1)
    for member in redis.zrange(DomainKey.RETRIES + task, 0, most - 1):
        yield member.split(b" ", 3)[3]
    domains = [one.decode() for one in redis.hrandfield(DomainKey.TASK_DOMAINS + task, most) or ()]
    lists = [list_key(task, domain, priority) for priority in (HIGH, LOW) for domain in domains]
    for at in range(0, len(lists), _DOMAINS_PER_CALL):
        some, lengths = lists[at : at + _DOMAINS_PER_CALL], redis.pipeline(transaction=False)
        for key in some:
            lengths.llen(key)
        reads = redis.pipeline(transaction=False)
        for key, length in zip(some, lengths.execute(), strict=True):
            if taken := min(length, most):
                reads.lrange(key, 0, taken - 1)
                most -= taken
        for texts in reads.execute():
            yield from texts
