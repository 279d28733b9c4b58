"""Run blocking look-ups beside a thread that must not block."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")


class BackgroundLookups(Generic[Key, Answer]):
    """Callers that ask the same question share one look-up. `look_up` must not raise."""

    def __init__(self, look_up: Callable[[Key], Answer], no_thread: Answer) -> None:
        self._look_up, self._no_thread = look_up, no_thread
        self._waiting: dict[Key, list[Callable[[Answer], None]]] = {}
        self._answers: queue.SimpleQueue[tuple[Key, Answer]] = queue.SimpleQueue()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def ask(self, key: Key, then: Callable[[Answer], None]) -> None:
        if key not in self._waiting:
            self._waiting[key] = []
            try:
                threading.Thread(target=self._run, args=[key], name="lookup", daemon=True).start()
            except RuntimeError:
                self._answers.put((key, self._no_thread))
        self._waiting[key].append(then)

    def deliver(self) -> None:
        """Calls back, on this thread, all whose answer has come."""
        while not self._answers.empty():
            key, answer = self._answers.get()
            for then in self._waiting.pop(key):
                then(answer)

    def _run(self, key: Key) -> None:
        self._answers.put((key, self._look_up(key)))
