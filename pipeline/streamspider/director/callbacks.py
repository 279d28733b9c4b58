"""Delivers events to webhooks and to users' completion actions, each at least once.

Every delivery runs on a thread of its own, so one that fails or is slow holds up nothing else.
"""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from streamspider.config.settings import JobConfig
from streamspider.frontier import OWN_GROUPS, EventReader, Frontier, Notice
from streamspider.model import Event
from streamspider.spiders.loading import load_function
from streamspider.store.store import Store

_WEBHOOK_GROUP = OWN_GROUPS + "webhooks"
_ACTION_GROUP = OWN_GROUPS + "action:"
GIVE_UP_AFTER_S = 86400
_LONGEST_PAUSE_S = 600
_MOST_WAITING = 100_000
_MOST_THREADS = 64
_THREADS_PER_TARGET = 4
_ENDINGS = ("completed", "cancelled")
_QUICK_S = 0.02  # a delivery that ends this soon is followed by the next at once

log = logging.getLogger(__name__)


@dataclass
class _Backlog:
    """The events of one task, or of all looks of one watch, for one target, delivered in order."""

    notices: deque[Notice] = field(default_factory=deque)
    failures: int = 0
    next_try: float = 0.0
    thread: threading.Thread | None = None
    delivered: bool = False


class _Deliveries:
    def __init__(
        self,
        reader: EventReader,
        target_of: Callable[[Notice], str],
        deliver: Callable[[Notice], object],
        line_of: Callable[[Notice], str] = lambda notice: notice.event.task,
    ) -> None:
        self._line_of = line_of
        self._reader, self._target_of, self._deliver = reader, target_of, deliver
        self._backlogs: dict[tuple[str, str], _Backlog] = {}
        self._waiting: set[str] = set()

    def step(self) -> bool:
        notices = self._reader.read() if len(self._waiting) < _MOST_WAITING else []
        for notice in notices:
            if (target := self._target_of(notice)) and notice.event.id not in self._waiting:
                self._waiting.add(notice.event.id)
                name = target, self._line_of(notice)
                self._backlogs.setdefault(name, _Backlog()).notices.append(notice)
        self._reader.acknowledge(*(one.event.id for one in notices if not self._target_of(one)))
        ended = [name for name, backlog in self._backlogs.items() if self._has_ended(backlog)]
        for name in ended:
            self._conclude(name)
        return self._start_due() or bool(notices)

    @staticmethod
    def _has_ended(backlog: _Backlog) -> bool:
        return backlog.thread is not None and not backlog.thread.is_alive()

    def _conclude(self, name: tuple[str, str]) -> None:
        backlog = self._backlogs[name]
        event = backlog.notices[0].event
        if not backlog.delivered and not _is_too_old(event):
            backlog.next_try = time.monotonic() + min(2**backlog.failures, _LONGEST_PAUSE_S)
            backlog.failures, backlog.thread = min(backlog.failures + 1, 20), None
            return
        if not backlog.delivered:
            log.error("giving up on telling of %s of task %s", event.kind, event.task)
        self._reader.acknowledge(event.id)
        self._waiting.discard(event.id)
        backlog.notices.popleft()
        backlog.failures, backlog.thread, backlog.delivered = 0, None, False
        if not backlog.notices:
            del self._backlogs[name]

    def _start_due(self) -> bool:
        busy = Counter(target for (target, _), backlog in self._backlogs.items() if backlog.thread)
        started: list[threading.Thread] = []
        room, now = _MOST_THREADS - busy.total(), time.monotonic()
        for (target, _), backlog in self._backlogs.items():
            if len(started) >= room:
                break
            if (
                busy[target] < _THREADS_PER_TARGET
                and not backlog.thread
                and backlog.next_try <= now
            ):
                backlog.thread = threading.Thread(
                    target=self._attempt, args=(backlog,), daemon=True
                )
                backlog.thread.start()
                busy[target] += 1
                started.append(backlog.thread)
        for thread in started:
            thread.join(max(now + _QUICK_S - time.monotonic(), 0))
        return bool(started)

    def _attempt(self, backlog: _Backlog) -> None:
        event = backlog.notices[0].event
        try:
            self._deliver(backlog.notices[0])
            backlog.delivered = True
        except BaseException as error:
            log.warning("a callback for %s of task %s failed: %r", event.kind, event.task, error)


def _is_too_old(event: Event) -> bool:
    return time.time() - event.at.timestamp() >= GIVE_UP_AFTER_S


def _receiver(notice: Notice) -> str:
    """The host, so that a slow one cannot take all threads by having a URL for each task."""
    return urlsplit(notice.webhook).netloc


def _line(notice: Notice) -> str:
    """A look waits for the one before it, so that a receiver's cursors only grow."""
    return f"{notice.watch} {notice.webhook}" if notice.watch else notice.event.task


def _action_group(reference: str) -> str:
    return _ACTION_GROUP + reference.rpartition("/")[2]


def groups_of(config: JobConfig) -> list[str]:
    """The consumer groups through which this job's callbacks read events."""
    return [_WEBHOOK_GROUP, *map(_action_group, config.worker.actions)]


class Callbacks:
    def __init__(self, config: JobConfig, frontier: Frontier, store: Store) -> None:
        self._config, self._events = config, frontier.events
        self._notes, self._tasks, self._store = frontier.notes, frontier.tasks, store
        reader = self._events.reader(_WEBHOOK_GROUP, "director")
        self._groups = [_Deliveries(reader, _receiver, self._post, _line)]
        self._groups += map(self._action_deliveries, config.worker.actions)

    def step(self) -> bool:
        return any([group.step() for group in self._groups])  # noqa: C419 - all must run

    def _post(self, notice: Notice) -> None:
        from streamspider.director.webhooks import post  # requests is slow to import

        secret = self._config.worker.webhook_secret or self._events.webhook_secret()
        event = notice.event
        has_changes = notice.watch and event.kind in _ENDINGS
        if has_changes:
            try:
                self._post_changes(notice, secret)
            except Exception as error:
                if not _is_too_old(event):
                    raise
                log.error("giving up on posting the changes of task %s: %r", event.task, error)
            if _is_too_old(event):  # this is the last try
                self._notes.note_posted(event.id, None)
        post(notice.webhook, event, secret, self._config.worker)
        if has_changes:
            self._notes.note_posted(event.id, None)

    def _post_changes(self, notice: Notice, secret: str) -> None:
        from streamspider.director.change_batches import batches
        from streamspider.director.webhooks import post_json
        from streamspider.store.watches.reading import Changes

        event = notice.event
        sent = self._notes.posted().get(event.id)
        look = self._tasks.get(event.task) or self._store.task(event.task)
        counts = look.counts if look else {}
        for batch in batches(Changes(self._store), notice.watch, event, counts, sent or 0):
            if batch.cursor != sent:
                post_json(notice.webhook, batch.body, secret, self._config.worker)
                self._notes.note_posted(event.id, batch.cursor)

    def _action_deliveries(self, reference: str) -> _Deliveries:
        function = load_function(self._config.sources, reference)
        group = _action_group(reference)
        return _Deliveries(
            self._events.reader(group, "director", from_now=True),
            lambda notice: group if notice.event.kind in _ENDINGS else "",
            lambda notice: function(notice.event),
        )
