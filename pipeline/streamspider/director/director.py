"""The job's housekeeping, so that the job alone is a whole deployment.

Each chore is safe to repeat and to run in two jobs at once, and none stops the others.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from streamspider.config.schedule import parse_schedule
from streamspider.config.settings import JobConfig
from streamspider.director.archive import archive_finished
from streamspider.director.callbacks import Callbacks
from streamspider.director.health import StuckTasks, carried_counts
from streamspider.director.inbox import InboxReader
from streamspider.director.retention import RetentionChore
from streamspider.director.seeding import Seeder
from streamspider.director.spilling import Spiller
from streamspider.errors import UnavailableError
from streamspider.frontier import Frontier
from streamspider.outage import Outage
from streamspider.store.store import Store

_REST_S = 0.2
_BYTES_PER_LOGGED_PAGE = 60

log = logging.getLogger(__name__)


@dataclass
class _Chore:
    every: float
    run: Callable[[], bool | None]  # True: there is more to do, so do not rest
    due: float = 0.0
    outage: Outage = field(default_factory=lambda: Outage(pause=1.0))


class Director:
    def __init__(self, config: JobConfig) -> None:
        self._config = config
        frontier = Frontier(config.redis_url)
        store = Store(config.store_url, frontier.notes)
        self._marked_at = -1
        self._wakeups = frontier.director_wakeups()
        self._frontier, self._store = frontier, store
        seeder = self._seeder = Seeder(config, frontier, store)
        self._spiller = Spiller(frontier, store, config.worker.redis_budget)
        callbacks = Callbacks(config, frontier, store)
        self._chores = [
            _Chore(0.4, callbacks.step),  # first: an action must miss no event
            _Chore(0, seeder.admit_seeds),
            _Chore(0, frontier.lists.wake_tasks),
            _Chore(0, self._close_looks),
            _Chore(0, self._spiller.balance),
            _Chore(0.4, lambda: archive_finished(frontier, store)),
            _Chore(1, frontier.code.free_unused),
            _Chore(1, self._mark_store),
            _Chore(2, self._trim),
            _Chore(2, StuckTasks(frontier, config.only_task).step),
            _Chore(10, self._spiller.sweep),
            _Chore(3600, lambda: frontier.tasks.note_user_agent(config.worker.user_agent)),
        ]
        if not config.only_task:
            inbox = InboxReader(frontier, store)
            self._chores[1:1] = [
                _Chore(2, seeder.announce),
                _Chore(0.4, lambda: seeder.announced and frontier.lists.discover()),
                _Chore(0.4, lambda: seeder.announced and inbox.read()),
                _Chore(0.5, self._start_rounds),
                _Chore(0.2, RetentionChore(frontier, store).step),
            ]

    def step(self) -> None:
        more = [self._do(chore) for chore in self._chores]
        rest = 0.002 if any(more) else _REST_S
        if any(chore.outage.error for chore in self._chores):
            time.sleep(rest)
        else:
            self._seeder.note_started(self._wakeups.rest(rest))

    def close(self) -> None:
        if self._seeder.announced:
            with suppress(UnavailableError):
                self._frontier.job.note_state("stopped")
        self._seeder.close()
        self._wakeups.close()
        self._store.close()
        self._frontier.close()

    def _do(self, chore: _Chore) -> bool:
        more = False
        if time.monotonic() >= chore.due and chore.outage.may_try:
            try:
                with chore.outage:
                    more = bool(chore.run())
                chore.due = 0 if more else time.monotonic() + chore.every
            except Exception:
                log.exception("housekeeping failed, and will be tried again")
                chore.due = time.monotonic() + 5
        return more

    def _close_looks(self) -> bool:
        if not (waiting := self._frontier.drained.waiting()):
            return False
        from streamspider.director.looks import close_some

        return close_some(self._frontier, self._store, waiting, self._seeder.is_ours)

    def _start_rounds(self) -> None:
        """The next round is counted from now, so downtime is caught up with a single round."""
        schedules, now = self._frontier.schedules, self._frontier.now()
        for repeat in schedules.listing(due_by=now):
            if repeat.paused:
                continue
            try:
                following = parse_schedule(repeat.every, repeat.timezone).after(now)
            except ValueError as error:  # such as a time zone that this machine lacks
                log.error("%s is paused: %s", repeat.id, error)
                self._frontier.tasks.control("pause", repeat.id)
            else:
                if (counts := carried_counts(self._frontier, self._store, repeat)) is not None:
                    schedules.start_round(repeat, now, following, counts)

    def _mark_store(self) -> None:
        totals = self._frontier.overview.totals()
        if (pages := totals["fetched"] + totals["failed"]) != self._marked_at:
            self._store.advance_mark(self._frontier.notes)
            self._marked_at = pages

    def _trim(self) -> None:
        pages = self._config.worker.log_pages
        if budget := self._spiller.budget:  # the log may take a tenth
            pages = min(pages, budget // 10 // _BYTES_PER_LOGGED_PAGE)
        self._frontier.page_log.trim(pages)
        self._frontier.events.trim()
        self._frontier.overview.forget_old_trouble()
