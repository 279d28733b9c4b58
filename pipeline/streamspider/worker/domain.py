"""A top domain during one lease: what is known of it, and what the lease has learnt."""

from __future__ import annotations

import time

from streamspider.fetch.cookies import CookieJar
from streamspider.frontier import START_WINDOW_S, Batch, Lease, OriginUpdate, Release, Trouble
from streamspider.model import Failure, HttpResponse
from streamspider.parse.robots import Robots
from streamspider.policy import backoff, health
from streamspider.policy.health import HEALTHY
from streamspider.policy.problems import Problem
from streamspider.worker.context import TaskContext
from streamspider.worker.robots_cache import RobotsCache

_OWN_FAULT_PAUSE_S = 1.0
_ERROR_LENGTH = 200


class LeasedDomain:
    """`origin`, `robots` and `health` are those of the entry in hand. `release` has the changes."""

    def __init__(
        self, lease: Lease, batch: Batch, task: TaskContext, cache: RobotsCache, patience: float
    ) -> None:
        self.lease, self._batch, self.task = lease, batch, task
        self._cache, self._patience = cache, patience
        self.jar = CookieJar(lease.cookies)
        self.origin, self.health = "", HEALTHY
        self.is_foreign = False  # whether the entry in hand must go without the spider's login
        self.robots: Robots | None = None
        self._ended: float | None = None
        self._crawl_delay: tuple[float, str] | None = None
        self._changes = Release()
        self.must_stay = False  # even while its spider is slow: the page may yet be drawn
        self.has_left = self._has_drawn = self._was_slowed = False

    @property
    def release(self) -> Release:
        return self._changes._replace(ended=self._ended, crawl_delay=self._crawl_delay)

    @property
    def now(self) -> float:
        """On Redis's clock."""
        return self._batch.clock + time.monotonic() - self._batch.asked

    @property
    def takes_more(self) -> bool:
        """Whether the lease may go on to its next entry."""
        is_late = time.monotonic() > self._batch.asked + START_WINDOW_S
        if self.has_left or self._has_drawn or is_late:
            return False
        delayed = self.lease.delay or (self._crawl_delay and self._crawl_delay[0])
        return self._ended is None or not (delayed or self._changes.trouble)

    def leave(self) -> Release:
        """Gives the domain back, while the entry in hand waits for its spider."""
        self.has_left = True
        return self.release._replace(early=True)

    def turn_to(self, origin: str) -> None:
        if origin != self.origin:
            now = self.now
            self.robots, stored = self._cache.look_up(origin, now, self.lease.troubled)
            self.origin, self.health = origin, health.as_of(stored, now, self.task.started)

    @property
    def must_wait(self) -> bool:
        """Whether the origin has a Crawl-delay, and the lease has just asked another origin."""
        return self._ended is not None and bool(self.robots and self.robots.crawl_delay)

    def keep_crawl_delay(self, seconds: float) -> None:
        if self._crawl_delay is None or seconds >= self._crawl_delay[0]:
            self._crawl_delay = seconds, self.origin

    def received(self, url: str, result: HttpResponse | Failure) -> None:
        self._ended = result.ended
        if self._changes.error:
            self._changes = self._changes._replace(error="")
        if isinstance(result, Failure) or self.task.options.no_cookies:
            return
        if cookies := result.header_values("set-cookie"):
            self.jar.update(url, cookies)
            self.save_cookies()

    def drawn(self, ended: float, *, slowed: bool) -> None:
        """The page is the lease's last. If it was `slowed`, Redis has the new back-off already."""
        self._ended, self._has_drawn, self._was_slowed = ended, True, slowed
        self.must_stay = False

    def forget_cookies(self) -> None:
        self.jar = CookieJar()
        self.save_cookies()

    def save_cookies(self) -> None:
        self._changes = self._changes._replace(cookies=self.jar.dump())

    def answered(self) -> None:
        if self._was_slowed:
            return
        if self.health is not HEALTHY:
            self.health = HEALTHY
            self.update_origin(OriginUpdate(self.origin, HEALTHY))
        if self.lease.troubled or self.lease.backoff:
            faded = backoff.faded(self.lease.backoff) if self.lease.backoff else None
            self._changes = self._changes._replace(recovered=self.lease.troubled, backoff=faded)

    def failed(
        self, problem: Problem, *, new_url: bool = False, whole_origin: bool = False
    ) -> None:
        pace = backoff.Pace(self._patience, self.task.options.delay, self.lease.delay)
        slowdown = backoff.slow_down(
            self.origin,
            self.health,
            problem,
            pace,
            self.now,
            new_url=new_url,
            whole_origin=whole_origin,
        )
        after = slowdown.health
        trouble = Trouble(
            slowdown.reason,
            after.cause != "down",
            problem.retry_after,
            self.origin,
            after.retry_at,
            after.given_up,
        )
        self.note_error(problem.error, is_failed_page=not whole_origin)
        self._changes = self._changes._replace(pause=slowdown.pause, trouble=trouble)
        if slowdown.backoff is not None:
            self._changes = self._changes._replace(backoff=slowdown.backoff)
        self.update_origin(OriginUpdate(self.origin, after))

    def note_error(self, error: str, *, is_failed_page: bool) -> None:
        """For `status`. A failed page is counted by its outcome, and any other failure here."""
        tries = self._changes.failed_tries + (not is_failed_page)
        line = error.partition("\n")[0][:_ERROR_LENGTH]
        self._changes = self._changes._replace(error=line, failed_tries=tries)

    def own_fault(self, message: str) -> None:
        """The request failed on our side, which says nothing of the origin."""
        self._changes = self._changes._replace(pause=_OWN_FAULT_PAUSE_S, trouble=Trouble(message))

    def update_origin(self, update: OriginUpdate) -> None:
        self._changes = self._changes._replace(origins=(*self._changes.origins, update))
