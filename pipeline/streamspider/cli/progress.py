"""A crawl's progress: one line that is redrawn on a terminal, a line now and then elsewhere."""

from __future__ import annotations

import shutil
import sys
import time
from collections import deque

from streamspider.cli.terminal import plain, say
from streamspider.model import TaskStatus

_LOG_EVERY_S = 5.0
_RATE_WINDOW_S = 5.0


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._start = time.monotonic()
        self._next_line = 0.0
        self._samples: deque[tuple[float, int]] = deque()

    def started(self, task_id: str, resumed: bool) -> None:
        self.say(f"{'Resuming' if resumed else 'Starting'} task {task_id}.")

    def counts(self, task: TaskStatus, note: str = "") -> None:
        now, done = time.monotonic(), task.fetched + task.failed
        self._samples.append((now, done))
        while now - self._samples[0][0] > _RATE_WINDOW_S:
            self._samples.popleft()
        then, done_then = self._samples[0]
        rate = max(done - done_then, 0) / (now - then) if now > then else 0.0
        line = f"{task.fetched:,} fetched, {task.failed:,} failed, {task.pending:,} to go"
        self.text(f"{line}, {rate:.1f} pages/s{note and '; ' + note}")

    def text(self, text: str) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(int(now - self._start), 60)
        line = f"[{minutes}:{seconds:02}] {text}"
        if self._live:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{plain(line)[:width]}", end="", file=sys.stderr, flush=True)
        elif now >= self._next_line:
            say(line)
            self._next_line = now + _LOG_EVERY_S

    def say(self, text: str) -> None:
        self.clear()
        say(text)

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
