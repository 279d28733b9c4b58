"""Reads each change of a watch once, by its cursor. Neither Redis nor a JVM is needed here."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator

from streamspider.errors import InputError, LogGapError, UnknownNameError
from streamspider.flink.streams.readers import Bookmark, Reader, Reading, Step
from streamspider.frontier import Place
from streamspider.model import Change
from streamspider.store.store import Store
from streamspider.store.values import long_hash, to_json
from streamspider.store.watches.reading import Changes

_ROWS = 500
_CHARACTERS = 4 * 2**20

log = logging.getLogger(__name__)


def first_cursor(reading: Reading, start: str | int) -> Bookmark:
    """`start` is "oldest", "now", a cursor, or "present": the present items, and on from there."""
    mark = Bookmark(Place("", [], from_first=False))
    with Store(reading.store_url) as store:
        changes, last = Changes(store), 0
        try:
            last = changes.watch(reading.watch).cursor
        except UnknownNameError as error:
            log.warning("%s. The job will wait for its first look", error)
        if isinstance(start, int) and not 0 <= start <= last:
            raise InputError(
                f"start: {start} is no cursor of {reading.watch}, whose last is {last}"
            )
        mark.floor = start if isinstance(start, int) else last if start == "now" else 0
        mark.present_up_to = last if start == "present" else 0
        mark.seal = _seal(changes, reading.watch, max(mark.floor, mark.present_up_to))
    return mark


def _seal(changes: Changes, watch: str, cursor: int) -> str:
    """Tells the change at a cursor from another that takes its place, as after a restore."""
    change = next(changes.oldest_first(watch, after=cursor - 1), None) if cursor else None
    return _seal_of(change) if change else ""


def _seal_of(change: Change) -> str:
    return long_hash(to_json([change.task, change.key, change.at.timestamp()]))


class ChangeReader(Reader[Change]):
    def _step(self, mark: Bookmark) -> Step[Change]:
        changes, name, now = Changes(self._store), self._reading.watch, round(time.time() * 1000)
        watch = changes.find(name)
        last, known = watch.cursor if watch else 0, max(mark.floor, mark.present_up_to)
        if last < known or (mark.floor < last and _seal(changes, name, known) != mark.seal):
            raise LogGapError(
                f"the watch {name} has lost changes up to cursor {known}: it was removed, or the"
                " store was replaced; start the job without its saved state"
            )
        if mark.floor == last:
            mark.clock = max(mark.clock, now)
            return Step(changed=True)  # a change commits after its `at`, and must not come late
        if mark.floor < known:
            taken = _some(changes.present_at(name, known, after=mark.floor))
            mark.floor = taken[-1].cursor if taken else known
        elif taken := _some(changes.oldest_first(name, after=mark.floor)):
            mark.floor, mark.seal = taken[-1].cursor, _seal_of(taken[-1])
        found = []
        for change in taken:
            mark.clock = max(mark.clock, round(change.at.timestamp() * 1000))
            if self._reading.stage in (None, change.stage):
                found.append((mark.clock, change))
        return Step(found, changed=True, more=True)


def _some(changes: Iterator[Change]) -> list[Change]:
    taken, size = [], 0
    for change in changes:
        taken.append(change)
        size += len(to_json([change.before, change.after]))
        if len(taken) == _ROWS or size > _CHARACTERS:
            break
    return taken
