"""The loop: hands out a running task's results, and tells how the task has ended."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Generator, Iterator
from contextlib import suppress
from inspect import FrameInfo
from typing import Any, Self

from streamspider.cli.terminal import plain
from streamspider.errors import StreamspiderError, UnavailableError
from streamspider.inline.background import BackgroundRun
from streamspider.inline.items import Item
from streamspider.model import Page, TaskStatus
from streamspider.runner.summary import headline
from streamspider.store import results
from streamspider.store.following import Follower
from streamspider.store.results import FailureGroup

_POLL_S = 0.1


class CrawlWarning(UserWarning):
    """A crawl in a loop has given fewer results than it might have, or none."""


class CrawlResults:
    """The items or pages of one crawl. It starts at the first one that is asked for.

    It stops when its loop is left, when it is closed, and when nothing refers to it any more.
    """

    def __init__(self, run: BackgroundRun, call: FrameInfo) -> None:
        self._run = run
        teller = _Teller(call.filename, call.lineno)
        self._results = _results(run, teller)
        weakref.finalize(self, _abandon, run, teller)

    @property
    def task(self) -> TaskStatus | None:
        """Its id and counts: None until it runs, and final after the loop."""
        return self._run.task

    @property
    def failures(self) -> list[FailureGroup]:
        """After the loop, its most common errors."""
        return self._run.failures

    def __iter__(self) -> Iterator[Any]:
        if self._run.is_stopped:
            raise StreamspiderError(
                "this crawl has ended, or was stopped when its loop was left: call crawl() again,"
                " or keep its results in a list"
            )
        return self._loop()

    def _loop(self) -> Iterator[Any]:
        """Only the loop refers to this generator, so it is closed as soon as the loop is left."""
        yield from self._results

    def __next__(self) -> Any:
        return next(self._results)

    def close(self) -> None:
        """Stops the crawl, and returns when its processes are gone. Any thread may call it."""
        self._run.stop()
        with suppress(ValueError):  # another thread is in the loop, which now ends
            self._results.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        run = self._run
        state = "stopped" if run.is_stopped else "running"
        return f"<crawl: {state if run.is_started else 'loop over it to start it'}>"


class _Teller:
    """Warns in the name of the line that called `crawl`, each time that the line runs."""

    def __init__(self, file: str, line: int) -> None:
        self._file, self._line = file, line

    def warn(self, text: str) -> None:
        warnings.warn_explicit(text, CrawlWarning, self._file, self._line)


def _abandon(run: BackgroundRun, teller: _Teller) -> None:
    was_forgotten = not (run.is_started or run.is_stopped)
    run.stop()
    if was_forgotten:
        teller.warn("nothing was crawled: loop over what crawl() returns, or pass it to list()")


def _results(run: BackgroundRun, teller: _Teller) -> Generator[Page | Item, None, None]:
    count, remarks = 0, list[str]()
    try:
        run.start()
        for result in _stored(run, remarks):
            if run.is_stopped:
                break
            count += 1
            yield result if isinstance(result, Page) else Item.of(result)
        was_left = run.is_stopped
    except GeneratorExit:
        was_left = True
    except Exception:
        if not (was_left := run.is_stopped):  # else another thread has closed the store
            raise
    finally:
        run.stop()
    if run.error and not was_left:
        raise run.error
    remarks += [str(run.error)] if run.error else run.shortfalls
    if task := run.task:
        _conclude(task, remarks, count, was_left, teller)


def _stored(run: BackgroundRun, remarks: list[str]) -> Iterator[Page | results.Item]:
    while not (run.task_id or run.ended.wait(_POLL_S) or run.is_stopped):
        pass
    if not run.task_id:
        return
    if watch := run.plan.options.watch:
        yield from _present(run, watch)
        return
    follower = Follower(run.store, run.task_id, run.plan.options.spider == "pages", _may_change)
    while not (run.ended.wait(_POLL_S) or run.is_stopped):
        with suppress(UnavailableError):  # the run says so, and waits too
            yield from follower.new()
    if run.is_stopped or isinstance(run.error, UnavailableError):
        return
    yield from follower.rest()
    if follower.withdrawn:
        remarks.append(
            f"{follower.withdrawn:,} x an item that the loop was given has been withdrawn since,"
            " as when its page proves to be a notice"
        )


def _present(run: BackgroundRun, watch: str) -> Iterator[results.Item]:
    """A look stores only what has changed, and knows only at its end what is gone."""
    from streamspider.control.changes import WatchReader

    while not (run.ended.wait(_POLL_S) or run.is_stopped):
        pass
    if not (run.is_stopped or run.error) and run.task and run.task.state == "completed":
        yield from WatchReader(run.store, watch).latest()


def _may_change(result: Page | results.Item) -> bool:
    """A redirect may lead back to its own URL, and a story may gain its further pages."""
    if isinstance(result, Page):
        return result.redirect_to is not None
    return result.article_id is not None and "missing_page" in result.fields


def _conclude(
    task: TaskStatus, remarks: list[str], count: int, was_left: bool, teller: _Teller
) -> None:
    lines = [headline(task), *remarks]
    if task.note and task.state != "completed":  # else the headline has it
        lines.insert(1, task.note)
    report = "\n  ".join(map(plain, lines))
    if not was_left and task.state != "completed":
        raise StreamspiderError(f"task {task.id} was {task.state} before its end. {report}")
    if not was_left and not count:
        if task.failed:
            raise StreamspiderError(f"task {task.id} gave no result. {report}")
        teller.warn(f"task {task.id} gave no result. {report}")
    elif remarks or task.note:
        teller.warn(f"task {task.id} may lack results. {report}")
