"""Carries what spiders print from a local job's workers to the process that started the job.

It goes through a named pipe in frames that are written whole, so that workers cannot mix them up.
"""

from __future__ import annotations

import io
import os
import select
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

Stream = Literal["stdout", "stderr"]
Show = Callable[[Stream, Sequence[str]], None]

PIPE = "output"  # in the job's scratch folder
_STREAMS: dict[int, Stream] = {1: "stdout", 2: "stderr"}
_HEAD = struct.Struct("=QBH")  # the writing thread, its stream's number, the text's size
_END = _HEAD.pack(0, 0, 0)
_FRAME_TEXT = select.PIPE_BUF - _HEAD.size
_LONGEST_LINE = 2**20
_PATIENCE_MS = 2000
_GAP_MARK = "output-gap"  # a file, since the pipe is full when there is a gap to tell of
_GAP = "Warning: some of the spider's output is missing, since nothing was reading it"


class Sender(io.RawIOBase):
    """A worker's stream 1 or 2. A reader that is suspended costs output, and no page its time."""

    def __init__(self, scratch: Path, number: int) -> None:
        self._pipe = os.open(scratch / PIPE, os.O_RDWR | os.O_NONBLOCK)
        self._number, self.name = number, f"<{_STREAMS[number]}>"
        self._gap_mark, self._dropping = scratch / _GAP_MARK, False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        """For child processes, whose output goes to the job's log."""
        return self._number

    def write(self, data: Any) -> int:
        data = bytes(data)
        for start in range(0, len(data), _FRAME_TEXT):
            is_sent = self._send(data[start : start + _FRAME_TEXT])
            if not (is_sent or self._dropping):
                with suppress(OSError):
                    self._gap_mark.touch()
            self._dropping = not is_sent
        return len(data)

    def _send(self, text: bytes) -> bool:
        frame = _HEAD.pack(threading.get_native_id(), self._number, len(text)) + text
        while True:
            with suppress(BlockingIOError):
                return bool(os.write(self._pipe, frame))
            room = select.poll()
            room.register(self._pipe, select.POLLOUT)
            if self._dropping or not room.poll(_PATIENCE_MS):
                return False


@contextmanager
def receiving(scratch: Path, show: Show) -> Iterator[None]:
    """Calls `show` with whole lines, on a thread of its own. Leaving waits for the last of them."""
    os.mkfifo(scratch / PIPE, 0o600)
    with open(scratch / PIPE, "r+b", buffering=0) as pipe:
        arguments = pipe, scratch / _GAP_MARK, show
        thread = threading.Thread(target=_receive, args=arguments, name="output", daemon=True)
        thread.start()
        try:
            yield
        finally:
            pipe.write(_END)
            thread.join()


def _receive(pipe: io.FileIO, gap_mark: Path, show: Show) -> None:
    for lines in _lines(pipe):
        with suppress(OSError):
            gap_mark.unlink()
            lines.append((2, _GAP.encode()))
        for number, some in groupby(lines, itemgetter(0)):
            with suppress(Exception):  # a closed or broken stream must not hold up the workers
                show(_STREAMS[number], [line.decode(errors="replace") for _, line in some])


def _lines(pipe: io.FileIO) -> Iterator[list[tuple[int, bytes]]]:
    """The lines that each read completes, with their streams' numbers."""
    unread, begun = b"", dict[tuple[int, int], bytes]()
    while True:
        unread += pipe.read(2**16)
        lines: list[tuple[int, bytes]] = []
        at = 0
        while at + _HEAD.size <= len(unread):
            thread, number, size = _HEAD.unpack_from(unread, at)
            if not number:
                yield lines + [(its_number, rest) for (_, its_number), rest in begun.items()]
                return
            if (end := at + _HEAD.size + size) > len(unread):
                break
            text = begun.pop((thread, number), b"") + unread[end - size : end]
            *whole, rest = text.split(b"\n")
            if len(rest) > _LONGEST_LINE:
                whole.append(rest)
            elif rest:
                begun[thread, number] = rest
            lines += ((number, line) for line in whole)
            at = end
        unread = unread[at:]
        yield lines
