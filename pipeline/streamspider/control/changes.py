"""Reads a watch for a user, and tells a result that is rightly empty from a mistyped request."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from streamspider.control.backend import Backend
from streamspider.errors import InputError, RedisUnavailableError, UnknownNameError
from streamspider.export.since import Since, parse_since
from streamspider.model import ROUND_MARK, Change
from streamspider.plugins import PLUGINS
from streamspider.store.results import Item
from streamspider.store.store import Store
from streamspider.store.watches.reading import Changes, Watch

_NAMES_SHOWN = 20
_EXAMPLES = 100

log = logging.getLogger(__name__)


class WatchReader:
    def __init__(self, store: Store, name: str | None) -> None:
        """Without a name, it reads the only watch."""
        store.check()
        self._store, self._changes = store, Changes(store)
        self._watch = self._only() if name is None else self._changes.watch(str(name).strip())
        self._last_look = self._watch.last_look or ""

    def changes(
        self,
        *,
        since: Since | None = None,
        stage: str | None = None,
        key: str | None = None,
        task: str | None = None,
    ) -> Iterator[Change]:
        name, start = self._watch.name, self._start(since)
        has_rounds = task is not None and not self._is_look(task)
        found = self._changes.oldest_first(
            name,
            after=start if isinstance(start, int) else 0,
            since=None if isinstance(start, int) else start,
            stage=stage,
            key=None if key is None else self._known_key(key),
            look=None if has_rounds else task,
        )
        if has_rounds:
            return (one for one in found if one.task.startswith(f"{task}{ROUND_MARK}"))
        return found

    def latest(self, stage: str | None = None, task: str | None = None) -> Iterator[Item]:
        last = self._last_look
        if task is not None and task not in (last, last.partition(ROUND_MARK)[0]):
            raise InputError(
                f'task {task} is not the last look at "{self._watch.name}", and only the present'
                " state is kept: leave out --task"
            )
        return (
            Item(one.task, one.url, one.stage, one.at, one.meta, one.after or {})
            for one in self._changes.latest(self._watch.name, stage=stage)
        )

    def examples(self, stage: str | None = None) -> Iterator[Change]:
        """The last changes of some present items, which are read only if they are asked for."""
        yield from islice(self._changes.latest(self._watch.name, stage=stage), _EXAMPLES)

    def check_stage(self, stage: str) -> None:
        """A stage that has given no item is known only to a look, until that is pruned."""
        name = self._watch.name
        if any(self._changes.oldest_first(name, stage=stage)):
            return
        look = self._store.task(self._last_look)
        names = [one.name for one in look.stages] if look else []
        names += [one.stage for one in self._changes.newest_first(name, limit=500).rows]
        if stage not in names:
            hint = f"choose from {', '.join(dict.fromkeys(names))}" if names else "it has no items"
            raise UnknownNameError(f'"{name}" has no stage {stage!r}: {hint}')

    def repeat_warnings(self) -> None:
        """They may mean that the state is out of date, as when `gone` is held back."""
        for line in (self._watch.warning or "").splitlines():
            log.warning('the last look at "%s" warned: %s', self._watch.name, line)

    def _is_look(self, task: str) -> bool:
        """False if it may be a repeating task, whose looks are its rounds."""
        if ROUND_MARK in task or task == self._last_look:
            return True
        return bool(self._changes.newest_first(self._watch.name, look=task, limit=1).rows)

    def _only(self) -> Watch:
        watches = self._changes.watches()
        if not watches:
            raise UnknownNameError("there is no watch: start one with `crawl --watch NAME`")
        if len(watches) > 1:
            names = ", ".join(one.name for one in watches[:_NAMES_SHOWN])
            raise InputError(f"there are {len(watches):,} watches: give --watch, one of {names}")
        return watches[0]

    def _start(self, since: Since | None) -> int | datetime:
        now, watch = datetime.now(UTC), self._watch
        start = 0 if since is None else parse_since(since, now)
        if isinstance(start, int) and start > watch.cursor:
            raise InputError(
                f'--since {start} is a cursor, but the last one of "{watch.name}" is'
                f" {watch.cursor}. Write a time as 2025-03-05, and an age as 2d"
            )
        if isinstance(start, datetime) and start > now:
            log.warning("--since %s lies in the future", start.isoformat())
        return start

    def _known_key(self, key: str) -> str:
        name = self._watch.name
        for spelling in key, key.strip():
            if self._changes.newest_first(name, key=spelling, limit=1).rows:
                return spelling
        newest = self._changes.newest_first(name, limit=1).rows
        hint = f"one of its keys is {newest[0].key!r:.200}" if newest else "it has no items"
        raise UnknownNameError(f'"{name}" has never had the key {key!r}: {hint}')


def watch_of(backend: Backend, task: str, has_redis: bool) -> str | None:
    """The watch that a task or its rounds look at: empty if none, and None for an unknown task."""
    store = backend.store
    options = store.task_options(task)
    if options is None and has_redis:
        frontier = backend.frontier
        with suppress(RedisUnavailableError):  # the store can be read without it
            repeat = frontier.schedules.get(task)
            newest = repeat.round if repeat and repeat.round else task
            options = frontier.tasks.stored_options(newest) or store.task_options(newest)
    if options is None:
        looks = {
            (one.last_look or "").partition(ROUND_MARK)[0]: one for one in Changes(store).watches()
        }
        found = looks.get(task.partition(ROUND_MARK)[0])
        return found.name if found else None
    return str(options.get("watch", ""))


def warn_of_looks(backend: Backend, task: str | None, has_redis: bool) -> None:
    """For those who read the pages or items of this task, or with None those of all tasks."""
    names = [one.name for one in Changes(backend.store).watches()]
    if names and task is not None:
        names = [watch_of(backend, task, has_redis) or ""]
    # A plug-in's own repeating task stores each item once, with or without a watch.
    own = tuple(one.id_prefix for one in PLUGINS.values() if one.id_prefix)
    if names := [name for name in names if name and not name.startswith(own)]:
        log.warning(
            "a look at a watch stores only what has changed, so unchanged pages and their items"
            " are not in it: for all that is there now, run `export --latest --watch %s`",
            names[0] if len(names) == 1 else "NAME",
        )
