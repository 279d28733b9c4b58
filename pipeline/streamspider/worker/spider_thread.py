"""Each user's spider runs on a thread of its own, so that one which blocks holds up no other."""

from __future__ import annotations

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_QUICK_CALL_S = 0.005
_WAIT_S = 0.02
_HOLD_UP_S = 3.0


class _Turn:
    """Held while a spider's code runs. The director and a worker may share a process."""

    def __init__(self) -> None:
        self.lock = threading.Lock()


_turns: WeakValueDictionary[Hashable, _Turn] = WeakValueDictionary()
_turns_lock = threading.Lock()


class Call(Generic[T]):
    """Some of a spider's code. `what` names it for users; `size` is of the body that it holds."""

    __slots__ = ("_error", "_value", "_work", "asked", "done", "size", "what")

    def __init__(self, work: Callable[[], T], what: str, size: int = 0) -> None:
        self._work, self.what, self.size = work, what, size
        self._error: BaseException | None = None
        self.asked, self.done = time.monotonic(), False

    def run(self) -> None:
        try:
            self._value = self._work()
        except BaseException as error:
            self._error = error
        del self._work
        self.done = True

    def result(self) -> T:
        if self._error:
            raise self._error
        return self._value


class SpiderThread:
    """Runs calls in order. All methods are for the one thread that owns it."""

    def __init__(self, code: Hashable, watch: AbstractContextManager[None] | None = None) -> None:
        with _turns_lock:
            self._turn = _turns.setdefault(code, _Turn())
        self._watch = watch or nullcontext()
        self.calls: deque[Call[Any]] = deque()  # added, and not yet collected
        self.size = 0  # of their bodies
        self._new: list[Call[Any]] = []
        self._batches: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._quick, self._closed = True, False
        threading.Thread(target=self._serve, name="spider", daemon=True).start()

    def load(self, work: Callable[[], T]) -> T:
        """What a file opens as it loads, such as SQLite, may serve only the thread that did so."""
        call, loaded = Call(work, "its file"), threading.Event()
        self._batches.put(call.run)
        self._batches.put(loaded.set)
        loaded.wait()
        return call.result()

    def after_all(self, work: Callable[[], None]) -> threading.Event:
        """Runs it after the calls that are handed over. The event is set when it is done."""
        done = threading.Event()

        def run() -> None:
            with self._turn.lock, self._watch:
                work()

        self._batches.put(run)
        self._batches.put(done.set)
        return done

    def add(self, call: Call[Any]) -> None:
        self.calls.append(call)
        self._new.append(call)
        self.size += call.size

    def hand_over(self, wait: float | None = None) -> None:
        """Waits a moment for quick calls: taking turns costs less than contending for the GIL."""
        if not self._new:
            return
        batch, self._new, finished = deque(self._new), [], threading.Lock()
        if wait is None:
            wait = _WAIT_S if self._quick else 0.0
        worth_waiting = wait and len(batch) == len(self.calls)
        finished.acquire()
        self._batches.put(lambda: self._run(batch, finished))
        if worth_waiting:
            finished.acquire(timeout=wait)

    def collect(self) -> list[Call[Any]]:
        done = []
        while self.calls and self.calls[0].done:
            done.append(self.calls.popleft())
            self.size -= done[-1].size
        return done

    @property
    def behind(self) -> float:
        """For how many seconds the oldest call has been waiting or running."""
        oldest = next((call for call in self.calls if not call.done), None)
        return time.monotonic() - oldest.asked if oldest else 0.0

    def hold_up(self, spider: str) -> str:
        """A warning, if the spider is far behind."""
        oldest = next((call for call in self.calls if not call.done), None)
        if oldest is None or time.monotonic() - oldest.asked < _HOLD_UP_S:
            return ""
        return (
            f'spider "{spider}" holds up its own tasks: {oldest.what} is slow or blocks; '
            "look there for a long computation, or a call without a timeout"
        )

    def close(self) -> None:
        self._closed = True
        self._batches.put(None)

    def _serve(self) -> None:
        while work := self._batches.get():
            work()
            del work  # an idle thread keeps no body alive

    def _run(self, batch: deque[Call[Any]], finished: threading.Lock) -> None:
        while batch and not self._closed:
            with self._turn.lock, self._watch:
                started = time.monotonic()
                batch.popleft().run()
                self._quick = time.monotonic() - started < _QUICK_CALL_S
        finished.release()
