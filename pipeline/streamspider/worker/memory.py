"""Gives the system back the memory that large pages have used."""

from __future__ import annotations

import ctypes
import time

_EVERY_S = 3.0
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 16 * 2**20  # more than the tree of nearly any page


class Trimmer:
    """glibc keeps what is freed in the middle of its heaps, until it is asked to let go."""

    def __init__(self) -> None:
        libc = ctypes.CDLL(None)
        self._trim = getattr(libc, "malloc_trim", None)
        if self._trim:  # between two pages, glibc would return what the next one needs again
            libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
            libc.mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES // 2)
        self._worked = self._trimmed = time.monotonic()

    def step(self, working: bool) -> None:
        now = time.monotonic()
        if working:
            self._worked = now
        # Once more after the work ends, when the sink too has let go of the last pages.
        if self._trim and now - self._trimmed > _EVERY_S and self._worked + 1 > self._trimmed:
            self._trim(0)
            self._trimmed = now
