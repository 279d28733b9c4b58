"""Follows the page log, the stream of acknowledged pages.

A crash may cut the log's end, and its numbers are then used again. So a reader's place is not one
offset but the entries it read last: those that Redis no longer has were lost, and may come again.
"""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple

from streamspider.errors import LogGapError
from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey
from streamspider.frontier.saving import wait_until_saved

# A place reaches this far back, within these numbers of entries.
RECENT_MS = 15_000
LEAST_RECENT, MOST_RECENT = 1000, 30_000

_AFRESH = "start the job without its saved state, and take what it missed from `export`"


class Logged(NamedTuple):
    id: str
    number: int
    task: str
    key: int

    @property
    def time(self) -> int:
        """Milliseconds on Redis's clock."""
        return int(self.id.partition("-")[0])

    @property
    def page(self) -> tuple[str, int]:
        return self.task, self.key


@dataclass
class Place:
    log: str  # the log's name
    recent: list[Logged]  # the entries read last, oldest first
    from_first: bool  # the log had no entry yet, so the reader must meet number 1

    def move(self, stretch: Stretch) -> None:
        recent = self.recent
        del recent[len(recent) - len(stretch.lost) :]
        recent += stretch.entries
        old = max(len(recent) - MOST_RECENT, 0)
        while len(recent) - old > LEAST_RECENT and recent[old].time < recent[-1].time - RECENT_MS:
            old += 1
        del recent[:old]
        self.from_first |= bool(stretch.lost) and not recent


@dataclass(frozen=True)
class Stretch:
    """What follows a place: either further entries, or the end of `recent` that Redis has lost."""

    entries: list[Logged]
    lost: list[Logged]
    now: int
    is_end: bool


@dataclass(frozen=True)
class Extent:
    oldest: Place
    newest: Place
    since: int  # the time of the oldest entry, or now
    now: int


class PageLog:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def open(self) -> Extent:
        now, name, logged, oldest, newest = self._connection.run(
            "tasks/open_log", name=secrets.token_hex(8), newest=LEAST_RECENT
        )
        wait_until_saved(self._connection)  # or a crash that loses the name looks like a wipe
        return Extent(
            oldest=Place(name.decode(), [], from_first=not logged),
            newest=Place(name.decode(), _entries(newest[::-1]), from_first=not logged),
            since=_entries(oldest)[0].time if oldest else now,
            now=now,
        )

    def trim(self, pages: int) -> None:
        with self._connection.commands() as redis:
            while redis.xtrim(TaskKey.PAGE_LOG, maxlen=pages, approximate=True):
                pass  # a call removes at most 10,000, so that it holds up no one

    def after(self, place: Place, count: int) -> Stretch:
        """Changes nothing: move the place once the entries are dealt with."""
        last = place.recent[-1:]
        now, oldest, entries = self._read(place, last[0].id if last else "-", len(last) + count)
        if entries[: len(last)] != last:
            return Stretch([], self._lost(place, oldest), now, is_end=False)
        entries = entries[len(last) :]
        if entries:
            first = last[0].number + 1 if last else 1 if place.from_first else entries[0].number
            for expected, entry in enumerate(entries, first):
                if entry.number != expected:
                    raise self._behind(entry.number - expected)
        return Stretch(entries, [], now, is_end=len(entries) < count)

    def _lost(self, place: Place, oldest: Logged | None) -> list[Logged]:
        recent = place.recent
        present = set(self._read(place, recent[0].id, len(recent))[2])
        for index in reversed(range(len(recent))):
            if recent[index] in present:
                return recent[index + 1 :]
        if recent[0].number == 1 and (oldest is None or oldest.number == 1):
            return recent[:]
        if oldest and oldest.number > recent[-1].number:
            raise self._behind(oldest.number - recent[-1].number - 1)
        raise LogGapError(
            f"Redis at {self._connection.address} has lost more than the last {len(recent):,} pages"
            f" of its log, as when a backup is restored: {_AFRESH}"
        )

    def _read(
        self, place: Place, first: str, count: int
    ) -> tuple[int, Logged | None, list[Logged]]:
        now, name, oldest, entries = self._connection.run(
            "tasks/read_log", first=first, count=count
        )
        if name.decode() != place.log:
            raise LogGapError(
                f"Redis at {self._connection.address} was wiped, or is not the one that this"
                f" reader began on: {_AFRESH}"
            )
        return now, _entries(oldest)[0] if oldest else None, _entries(entries)

    def _behind(self, missed: int) -> LogGapError:
        return LogGapError(
            f"this reader fell behind the page log, and {missed:,} pages that it had not read are"
            f" gone from it: raise the crawl's --log-pages, {_AFRESH}"
        )


def _entries(reply: list[Any]) -> list[Logged]:
    return [
        Logged(entry_id.decode(), int(number), task.decode(), int(key))
        for entry_id, (_, number, _, task, _, key) in reply
    ]
