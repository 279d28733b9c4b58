"""Read the head of a reply as leniently as a browser, and no more so."""

from __future__ import annotations

import http.client
import re
from typing import Any

from streamspider.fetch import replies
from streamspider.fetch.incoming import MAX_HEADER_BYTES
from streamspider.model import Fault

_VERSION = re.compile(rb"^\s*HTTP(?!/1\.0)(/[0-9.]*)?(?= )", re.IGNORECASE)
_FIELD = re.compile(rb"([!#$%&'*+.^_`|~0-9A-Za-z-]+)[ \t]*:(.*)", re.DOTALL)
_BLANK = (b"\r\n", b"\n")
_SINGLE = {b"location": replies.TWO_LOCATIONS, b"content-length": replies.TWO_LENGTHS}


class MalformedReplyError(http.client.HTTPException):
    def __init__(self, fault: tuple[Fault, str]) -> None:
        self.fault = fault


class LenientResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        stream = self.fp
        tidy: Any = _TidyLines(stream)
        self.fp = tidy
        try:
            super().begin()
        finally:
            if self.fp is tidy:
                self.fp = stream

    def _read_status(self) -> tuple[str, int, str]:
        """http.client skips only 100 Continue, and would take 103 Early Hints for the answer."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 101 < status < 200 else status, reason


class _TidyLines:
    """Leaves out lines that are no header: http.client would drop all that follow one."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._left = stream, 2 * MAX_HEADER_BYTES
        self._in_headers = self._may_continue = False
        self._seen: dict[bytes, bytes] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def readline(self, limit: int = -1) -> bytes:
        while line := self._stream.readline(limit):
            self._left -= len(line)
            if self._left < 0 or len(line) == limit:
                raise http.client.LineTooLong("header")
            if kept := self._header(line) if self._in_headers else self._status(line):
                return kept
        return b""

    def _status(self, line: bytes) -> bytes:
        if line in _BLANK:
            return b""
        self._in_headers, self._may_continue, self._seen = True, False, {}
        return _VERSION.sub(b"HTTP/1.1", line)

    def _header(self, line: bytes) -> bytes:
        if line in _BLANK:
            self._in_headers = False
            return line
        if b"\0" in line:
            raise MalformedReplyError(replies.NUL_IN_HEADER)
        line = line.rstrip(b"\r\n").replace(b"\r", b" ") + b"\r\n"
        if line[0] in b" \t":
            return line if self._may_continue else b""
        field = _FIELD.fullmatch(line)
        self._may_continue = bool(field)
        if not field:
            return b""
        name, value = field[1].lower(), field[2].strip()
        if name in _SINGLE and self._seen.setdefault(name, value) != value:
            raise MalformedReplyError(_SINGLE[name])
        return field[1] + b":" + field[2]
