"""Redis and the store of one `Location`, each opened when it is first needed."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self

from streamspider.config.settings import Location, TaskOptions
from streamspider.errors import InputError, StoreLostError, UnavailableError
from streamspider.local.files import writing_to
from streamspider.local.redis import embedded_redis

if TYPE_CHECKING:
    from streamspider.frontier import Frontier
    from streamspider.store.store import Store

# The backends whose `batch` this thread is in.
_batching: ContextVar[tuple[Backend, ...]] = ContextVar("batching", default=())


class Backend:
    """Without `create`, a data folder that does not exist is an error: it is probably a typo."""

    def __init__(self, location: Location, create: bool = True) -> None:
        self.location, self.creates = location, create
        self._stack, self._lock = ExitStack(), threading.RLock()
        self._redis_url = ""
        self._redis_folder: int | None = None  # held open, so that no other takes its inode
        self._frontier: Frontier | None = None
        self._store: Store | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._stack.close()
            self._redis_folder = None
            self._redis_url, self._frontier, self._store = "", None, None

    @property
    def redis_url(self) -> str:
        with self._lock:
            if not self._redis_url:
                self._redis_url = self.location.redis or self._start_redis()
            return self._redis_url

    @property
    def frontier(self) -> Frontier:
        from streamspider.frontier import Frontier  # exports do without redis-py

        with self._lock:
            if self._frontier is None:
                self._frontier = Frontier(self.redis_url)
                self._stack.callback(self._frontier.close)
            return self._frontier

    @property
    def store(self) -> Store:
        from streamspider.store.store import Store  # SQLAlchemy is slow to import

        with self._lock:
            if self._store is None:
                if not self.location.store:
                    self._make_folder()
                self._store = self._stack.enter_context(Store(self.location.store_url))
            return self._store

    def check_folder(self) -> None:
        """Raises StoreLostError if the embedded Redis has lost its files."""
        if self._redis_folder is None:
            return
        folder = self.location.folder
        with suppress(OSError):
            if os.path.samestat(os.fstat(self._redis_folder), os.stat(folder / "redis")):
                return
        raise StoreLostError(
            f"the data folder {folder} has been deleted, moved or replaced while in use:"
            " put it back, or start the crawl anew"
        )

    def wait_until_saved(self) -> None:
        """Returns once all earlier writes are on Redis's disk, or at once within `batch`."""
        if self in _batching.get():
            return
        frontier = self.frontier
        if self.location.redis:
            frontier.wait_until_saved()
            return
        self.check_folder()
        frontier.wait_until_saved(self.location.folder / "redis")

    @contextmanager
    def batch(self) -> Iterator[None]:
        """This thread waits for Redis's disk only once, at the block's end."""
        token = _batching.set((*_batching.get(), self))
        try:
            yield
        finally:
            _batching.reset(token)
        self.wait_until_saved()

    def task_options(self, task_id: str) -> TaskOptions:
        """Redis first: a finished task leaves it only after it is in SQL."""
        stored = self.frontier.tasks.stored_options(task_id) or self.store.task_options(task_id)
        return TaskOptions(**stored or {})

    def erase_deleted(self) -> None:
        """Takes ended tasks' secrets off the disk. A Redis of the user's own is left alone."""
        if not self.location.redis:
            with suppress(UnavailableError):
                self.frontier.rewrite_file()

    def _start_redis(self) -> str:
        self._make_folder()
        url = self._stack.enter_context(embedded_redis(self.location.folder))
        self._redis_folder = os.open(self.location.folder / "redis", os.O_RDONLY)
        self._stack.callback(os.close, self._redis_folder)
        atexit.register(self.close)  # a script that never closes its client leaves no server
        self._stack.callback(atexit.unregister, self.close)
        return url

    def _make_folder(self) -> None:
        folder = self.location.folder
        if not self.creates and not folder.is_dir():
            raise InputError(
                f"there is no crawl data in {folder}: give --data DIR, or --redis and --store"
            )
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
