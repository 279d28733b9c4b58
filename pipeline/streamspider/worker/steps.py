"""What a visit waits for. It yields each such step, and the crawler resumes it when that is over.

A request is sent its result. A call to a user's spider, a drawing and an outage are sent None.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar

from streamspider.errors import UnavailableError
from streamspider.model import Failure, HttpRequest, HttpResponse
from streamspider.worker.context import TaskContext
from streamspider.worker.spider_thread import Call

T = TypeVar("T")
Result = HttpResponse | Failure
Steps = Generator[HttpRequest | Call[Any] | Future[Any] | UnavailableError, Result | None, T]


def outlasting(work: Callable[[], T]) -> Steps[T]:
    """Repeats the work until no outage stops it, so that the response in hand is not lost."""
    while True:
        try:
            return work()
        except UnavailableError as outage:
            yield outage


def in_spider(task: TaskContext, work: Callable[[], T], what: str, size: int = 0) -> Steps[T]:
    """Like `outlasting`, but on the spider's own thread if it is a user's."""
    while True:
        try:
            if task.thread is None:
                return work()
            call = Call(work, what, size)
            yield call
            return call.result()
        except UnavailableError as outage:
            yield outage
