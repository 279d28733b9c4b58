"""The pages that a worker is drawing, or is about to. The renderer starts with the first."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from streamspider.config.settings import WorkerOptions
from streamspider.frontier import Frontier
from streamspider.worker.robots_cache import RobotsCache

if TYPE_CHECKING:
    from streamspider.render.job import Job
    from streamspider.render.renderer import Renderer, Sitting

# For each task, pages that are being fetched for the browser, or wait for it.
_MOST_IN_LINE, _FEW_IN_LINE = 16, 6
# With pages that wait for a Crawl-delay, or beside plain ones: other pages then wait as well.
_MOST_WAITING = 64
_SLOW_FETCH_S = 2.0  # it then gives up its place, or dead sites would leave the browser idle
_LOOK_EVERY_S = 0.5


class Drawings:
    def __init__(self, options: WorkerOptions, frontier: Frontier) -> None:
        self._options, self._tasks = options, frontier.tasks
        self.robots = RobotsCache(frontier, options.user_agent)  # the renderer's own
        self._renderer: Renderer | None = None
        self.sittings: set[Sitting] = set()
        self._expected: dict[Hashable, tuple[str, float]] = {}  # the task, and since when
        self._full: set[str] = set()
        self._known: set[str] = set()  # tasks of which the renderer may hold something
        # Tasks that have left a domain for a slow stage, and then needed it to draw the page.
        self.staying: set[str] = set()
        self._look_at = 0.0

    @property
    def warnings(self) -> Sequence[str]:
        return self._renderer.warnings if self._renderer else ()

    def expect(self, page: Hashable, task: str) -> bool:
        """Whether there is room for one more page of a task that draws them all."""
        if self._lines()[task] >= _MOST_IN_LINE:
            self._full.add(task)
            return False
        self._expected[page] = task, time.monotonic()
        return True

    def arrived(self, page: Hashable) -> None:
        self._expected.pop(page, None)

    def draw(self, job: Job) -> Sitting:
        if self._renderer is None:
            from streamspider.render.renderer import Renderer

            self._renderer = Renderer(self._options)
        self._known.add(job.task)
        self.sittings.add(sitting := self._renderer.draw(job))
        return sitting

    def full_tasks(self) -> set[str]:
        """Those of which this worker wants no more leases for now."""
        if not (self.sittings or self._full):
            return self._full
        lines = self._lines()
        self._full = {task for task in self._full if lines[task] > _FEW_IN_LINE}
        waiting = Counter(one.job.task for one in self.sittings if not one.has_begun)
        return self._full | {task for task, size in waiting.items() if size >= _MOST_WAITING}

    def look_after_tasks(self) -> None:
        """Stops the pages of tasks that no longer run, and frees what is kept for ended ones."""
        if not (self._renderer and self._known) or time.monotonic() < self._look_at:
            return
        self._look_at = time.monotonic() + _LOOK_EVERY_S
        states = {one.id: one.state for one in self._tasks.many(list(self._known))}
        for sitting in self.sittings:
            if states.get(sitting.job.task) != "running":
                self._renderer.stop(sitting)
        for task in self._known - {one.job.task for one in self.sittings}:
            if states.get(task) != "running":
                self._known.remove(task)
                self._renderer.forget(task)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()

    def _lines(self) -> Counter[str]:
        long_ago = time.monotonic() - _SLOW_FETCH_S
        lines = Counter(task for task, since in self._expected.values() if since > long_ago)
        lines.update(one.job.task for one in self.sittings if not (one.has_begun or one.job.paced))
        return lines
