"""What a crawl in a loop says while it runs: only what holds it up, and what its spider prints."""

from __future__ import annotations

import re
from collections.abc import Sequence

from streamspider.cli.progress import write_lines
from streamspider.flink.local.output import Stream
from streamspider.model import TaskStatus

_MOST_NOTES = 20


class QuietConsole:
    def __init__(self) -> None:
        self.task_id = ""
        self.task: TaskStatus | None = None
        self._said: set[str] = set()

    def started(self, task_id: str, resumed: bool) -> None:
        self.task_id = task_id
        if resumed:
            self.say(f"Resuming task {task_id}.")

    def say(self, text: str) -> None:
        self._said.add(_gist(text))
        self.output("stderr", [f"streamspider: {text}"])

    def text(self, text: str) -> None:
        pass

    def counts(self, task: TaskStatus, note: str = "") -> None:
        self.task = task
        if note and _gist(note) not in self._said and len(self._said) < _MOST_NOTES:
            self.say(note)

    def output(self, stream: Stream, lines: Sequence[str]) -> None:
        write_lines(stream, lines)


def _gist(text: str) -> str:
    """The same for a note whose figures change."""
    return re.sub(r"^Warning: |\d", "", text)
