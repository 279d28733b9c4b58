"""A crawl's progress: one line that is redrawn on a terminal, a line now and then elsewhere."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence

from streamspider.cli.terminal import plain, say
from streamspider.flink.local.output import Stream
from streamspider.model import TaskStatus

_LOG_EVERY_S = 5.0
_RATE_WINDOW_S = 5.0


def write_lines(stream: Stream, lines: Sequence[str]) -> None:
    """A spider's output. Of all control codes, only tabs are let through."""
    out = getattr(sys, stream)
    text = "".join("\t".join(map(plain, line.split("\t"))) + "\n" for line in lines)
    encoding = getattr(out, "encoding", None) or "utf-8"
    out.write(text.encode(encoding, "backslashreplace").decode(encoding))
    out.flush()


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._writing = threading.RLock()  # spiders' output comes on another thread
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
        line = f"{task.fetched:,} fetched, {task.failed:,} failed, {task.to_go:,} to go"
        self.text(f"{line}, {rate:.1f} pages/s{note and '; ' + note}")

    def text(self, text: str) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(int(now - self._start), 60)
        line = f"[{minutes}:{seconds:02}] {text}"
        if self._live:
            width = shutil.get_terminal_size().columns - 1
            with self._writing:
                print(f"\r\x1b[K{plain(line)[:width]}", end="", file=sys.stderr, flush=True)
        elif now >= self._next_line:
            self.say(line)
            self._next_line = now + _LOG_EVERY_S

    def say(self, text: str) -> None:
        with self._writing:
            self.clear()
            say(text)

    def output(self, stream: Stream, lines: Sequence[str]) -> None:
        with self._writing:
            self.clear()
            write_lines(stream, lines)

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
