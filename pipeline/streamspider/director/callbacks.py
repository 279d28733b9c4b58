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
from streamspider.frontier.connection import Connection
from streamspider.frontier.tasks import events
from streamspider.frontier.tasks.events import EventReader, Notice
from streamspider.spiders.loading import load_function

_WEBHOOK_GROUP = events.OWN_GROUPS + "webhooks"
_ACTION_GROUP = events.OWN_GROUPS + "action:"
GIVE_UP_AFTER_S = 86400
_LONGEST_PAUSE_S = 600
_MOST_WAITING = 100_000
_MOST_THREADS = 64
_THREADS_PER_TARGET = 4
_QUICK_S = 0.02  # a delivery that ends this soon is followed by the next at once

log = logging.getLogger(__name__)


@dataclass
class _Line:
    """One task's events for one target, delivered in order."""

    notices: deque[Notice] = field(default_factory=deque)
    failures: int = 0
    next_try: float = 0.0
    thread: threading.Thread | None = None
    delivered: bool = False


class _Courier:
    def __init__(
        self,
        reader: EventReader,
        target_of: Callable[[Notice], str],
        deliver: Callable[[Notice], object],
    ) -> None:
        self._reader, self._target_of, self._deliver = reader, target_of, deliver
        self._lines: dict[tuple[str, str], _Line] = {}
        self._waiting: set[str] = set()

    def tick(self) -> bool:
        notices = self._reader.read() if len(self._waiting) < _MOST_WAITING else []
        for notice in notices:
            if (target := self._target_of(notice)) and notice.event.id not in self._waiting:
                self._waiting.add(notice.event.id)
                self._lines.setdefault((target, notice.event.task), _Line()).notices.append(notice)
        self._reader.acknowledge(*(one.event.id for one in notices if not self._target_of(one)))
        ended = [name for name, line in self._lines.items() if self._has_ended(line)]
        for name in ended:
            self._conclude(name)
        return self._start_due() or bool(notices)

    @staticmethod
    def _has_ended(line: _Line) -> bool:
        return line.thread is not None and not line.thread.is_alive()

    def _conclude(self, name: tuple[str, str]) -> None:
        line = self._lines[name]
        event = line.notices[0].event
        if not line.delivered and time.time() - event.at.timestamp() < GIVE_UP_AFTER_S:
            line.next_try = time.monotonic() + min(2**line.failures, _LONGEST_PAUSE_S)
            line.failures, line.thread = min(line.failures + 1, 20), None
            return
        if not line.delivered:
            log.error("giving up on telling of %s of task %s", event.kind, event.task)
        self._reader.acknowledge(event.id)
        self._waiting.discard(event.id)
        line.notices.popleft()
        line.failures, line.thread, line.delivered = 0, None, False
        if not line.notices:
            del self._lines[name]

    def _start_due(self) -> bool:
        busy = Counter(target for (target, _), line in self._lines.items() if line.thread)
        started: list[threading.Thread] = []
        room, now = _MOST_THREADS - busy.total(), time.monotonic()
        for (target, _), line in self._lines.items():
            if len(started) >= room:
                break
            if busy[target] < _THREADS_PER_TARGET and not line.thread and line.next_try <= now:
                line.thread = threading.Thread(target=self._attempt, args=(line,), daemon=True)
                line.thread.start()
                busy[target] += 1
                started.append(line.thread)
        for thread in started:
            thread.join(max(now + _QUICK_S - time.monotonic(), 0))
        return bool(started)

    def _attempt(self, line: _Line) -> None:
        event = line.notices[0].event
        try:
            self._deliver(line.notices[0])
            line.delivered = True
        except BaseException as error:
            log.warning("a callback for %s of task %s failed: %r", event.kind, event.task, error)


def _receiver(notice: Notice) -> str:
    """The host, so that a slow one cannot take all threads by having a URL for each task."""
    return urlsplit(notice.webhook).netloc


def _action_group(reference: str) -> str:
    return _ACTION_GROUP + reference.rpartition("/")[2]


def groups_of(config: JobConfig) -> list[str]:
    """The consumer groups through which this job's callbacks read events."""
    return [_WEBHOOK_GROUP, *map(_action_group, config.worker.actions)]


class Callbacks:
    def __init__(self, config: JobConfig, connection: Connection) -> None:
        self._config, self._connection = config, connection
        reader = EventReader(connection, _WEBHOOK_GROUP, "director")
        self._couriers = [_Courier(reader, _receiver, self._post)]
        self._couriers += map(self._action_courier, config.worker.actions)

    def tick(self) -> bool:
        return any([courier.tick() for courier in self._couriers])  # noqa: C419 - all must run

    def _post(self, notice: Notice) -> None:
        from streamspider.director.webhooks import post  # requests is slow to import

        secret = self._config.worker.webhook_secret or events.webhook_secret(self._connection)
        post(notice.webhook, notice.event, secret, self._config.worker.user_agent)

    def _action_courier(self, reference: str) -> _Courier:
        function = load_function(self._config.sources, reference)
        group = _action_group(reference)
        return _Courier(
            EventReader(self._connection, group, "director", since="$"),
            lambda notice: group if notice.event.kind in ("completed", "cancelled") else "",
            lambda notice: function(notice.event),
        )
