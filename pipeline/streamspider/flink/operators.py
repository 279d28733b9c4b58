"""The job's operators: thin wrappers on the parts in worker/ and director/.

The parts are imported in the worker alone, so that submitting a job stays quick.
A tick is one record from the JVM, and so one round trip. A step is one pass of a part's loop.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from pyflink.datastream import FlatMapFunction, RuntimeContext

from streamspider.config.settings import JobConfig
from streamspider.errors import UnavailableError
from streamspider.fetch.connections import descriptor_warning, usable_concurrency
from streamspider.flink import compat, lifetime
from streamspider.flink.submitted_files import SubmittedFiles


def _within_limits(config: JobConfig) -> JobConfig:
    """With no more requests open than this process has descriptors for."""
    wanted = config.worker.concurrency
    if not (warning := descriptor_warning(wanted)):
        return config
    from streamspider.frontier import Frontier

    with suppress(UnavailableError), closing(Frontier(config.redis_url)) as frontier:
        frontier.notes.note_limit(config.id, warning)
    return replace(config, worker=replace(config.worker, concurrency=usable_concurrency(wanted)))


class _Operator(FlatMapFunction):  # type: ignore[misc]
    def __init__(self, config: JobConfig, files: SubmittedFiles) -> None:
        self._config, self._files = config, files
        self._held: lifetime.Held | None = None

    def make_part(self, config: JobConfig) -> Any:
        raise NotImplementedError

    def open(self, runtime_context: RuntimeContext) -> None:
        compat.stop_state_sampling()
        compat.mend_print()
        self._held = lifetime.hold(
            type(self).__name__,
            lambda: self.make_part(_within_limits(self._files.config_here(self._config))),
        )
        self._part = self._held.part
        self._metrics = runtime_context.get_metrics_group().add_group("streamspider")

    def close(self) -> None:
        if self._held:
            self._held.close()

    def for_one_tick(self, step: Callable[[], Any]) -> Iterator[Any]:
        """Repeats a step. Fused operators downstream finish with each value before the next."""
        assert self._held
        deadline = time.monotonic() + self._config.tick_seconds
        while time.monotonic() < deadline and not self._held.stopped:
            with self._held.working:
                if not self._held.stopped:
                    yield step()


class RedisSource(_Operator):
    """Emits batches of leases, often empty ones."""

    def make_part(self, config: JobConfig) -> Any:
        from streamspider.worker.leaser import Leaser

        return Leaser(config)

    def flat_map(self, tick: int) -> Iterator[Any]:
        return self.for_one_tick(self._part.step)


class Crawl(_Operator):
    """Starts a batch's requests, and emits the outcomes of whatever has finished."""

    def make_part(self, config: JobConfig) -> Any:
        from streamspider.worker.crawler import Crawler

        return Crawler(config)

    def flat_map(self, batch: Any) -> tuple[Any]:
        return (self._part.step(batch),)


class RedisSink(_Operator):
    """Stores pages, queues their links and acknowledges their leases."""

    def make_part(self, config: JobConfig) -> Any:
        from streamspider.worker.recorder import Recorder

        return Recorder(config)

    def open(self, runtime_context: RuntimeContext) -> None:
        super().open(runtime_context)
        self._counter = cache(self._metrics.counter)

    def flat_map(self, crawled: Any) -> tuple[()]:
        for name, count in self._part.record(crawled).items():
            if count:
                self._counter(name).inc(count)
        return ()


class RunDirector(_Operator):
    """Does the housekeeping: task order, schedules, overflow and callbacks."""

    def make_part(self, config: JobConfig) -> Any:
        from streamspider.director.director import Director

        return Director(config)

    def flat_map(self, tick: int) -> tuple[()]:
        for _ in self.for_one_tick(self._part.step):
            pass
        return ()
