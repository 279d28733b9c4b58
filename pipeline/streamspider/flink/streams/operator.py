"""The operator that runs a reader, and keeps its bookmark in keyed state."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from pyflink.common import Row, Types
from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import ValueStateDescriptor

from streamspider.flink import lifetime
from streamspider.flink.streams.readers import Bookmark, Reading
from streamspider.flink.streams.rows import Stream

# Ticks come once a second. Checkpoints wait for one, and its rows wait on the JVM's heap.
_WORK_S = 0.7
_WORK_BYTES = 16 * 2**20
# Ticks that piled up behind a slow one are dropped.
_REST_S = 0.1


class Read(KeyedProcessFunction):  # type: ignore[misc]
    """Emits `([row], event time)`, and after each tick `([], time)`, which moves the watermark."""

    def __init__(self, stream: Stream, reading: Reading, first_bookmark: str) -> None:
        self._stream, self._reading, self._first_bookmark = stream, reading, first_bookmark
        self._held: lifetime.Held | None = None
        self._mark: Bookmark | None = None
        self._rest_until = 0.0

    def open(self, runtime_context: RuntimeContext) -> None:
        self._held = lifetime.hold("Read", lambda: self._stream.reader(self._reading))
        self._saved = runtime_context.get_state(ValueStateDescriptor("bookmark", Types.STRING()))

    def close(self) -> None:
        if self._held:
            self._held.close()

    def process_element(self, tick: int, context: Any) -> Iterator[tuple[list[Row], int]]:
        assert self._held
        if time.monotonic() < self._rest_until:
            return
        if self._mark is None:
            self._mark = Bookmark.load(self._saved.value() or self._first_bookmark)
        mark, layout = self._mark, self._stream.layout
        deadline, size, changed, more = time.monotonic() + _WORK_S, 0, False, True
        while more and size < _WORK_BYTES and time.monotonic() < deadline:
            step = self._held.part.step(mark)
            changed, more = changed or step.changed, step.more
            for event_time, content in step.found:
                row = layout.row(content)
                size += sum(len(value) for value in row if isinstance(value, str | bytes))
                yield [row], event_time
        if changed:
            self._saved.update(mark.dump())
        yield [], mark.clock
        self._rest_until = time.monotonic() + _REST_S
