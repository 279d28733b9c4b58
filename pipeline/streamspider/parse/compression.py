"""Undo a Content-Encoding without ever holding much more than the limit."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator

from isal import isal_zlib

from streamspider.errors import PageError

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
MAX_CODINGS = 4

_GZIP_MAGIC = b"\x1f\x8b"
_STEP = 2**18
# A zstd block of four bytes can stand for 128 kB, and the decoder takes no output limit.
_ZSTD_STEP = 256
# What misconfigured servers send with a body that is not compressed.
_NO_CODING = frozenset({"", "identity", "none", "utf-8", "utf8", "binary", "8bit"})


def decode_body(raw: bytes, coding: str, limit: int, truncate: bool = False) -> bytes:
    """The body behind `coding`, a Content-Encoding value.

    With `truncate`, a body that is longer than `limit` or cut off gives its start.
    """
    names = [name for part in coding.lower().split(",") if (name := part.strip()) not in _NO_CODING]
    if len(names) > MAX_CODINGS:
        raise PageError(f"the body is compressed more than {MAX_CODINGS} times")
    for name in reversed(names):
        if raw:
            raw = _decode(raw, name, limit, truncate)
    if len(raw) > limit and not truncate:
        raise _too_large(limit)
    return raw[:limit]


def gunzip_if_needed(body: bytes, limit: int) -> bytes:
    """Unpack a gzip file, such as a sitemap, going by its first bytes."""
    return decode_body(body, "gzip", limit) if body.startswith(_GZIP_MAGIC) else body


def _decode(raw: bytes, name: str, limit: int, truncate: bool) -> bytes:
    if name not in _DECODERS:
        raise PageError(f"the body has an unknown Content-Encoding, {name[:40]!r}")
    pieces, size = [], 0
    try:
        for piece in _DECODERS[name](raw):
            pieces.append(piece)
            size += len(piece)
            if size > limit:
                if truncate:
                    break
                raise _too_large(limit)
    except EOFError:
        if not truncate:
            raise PageError(f"the {name} body is cut short") from None
    except (ValueError, isal_zlib.error):  # type: ignore[misc]
        raise PageError(f"the body is not valid {name}") from None
    return b"".join(pieces)


def _too_large(limit: int) -> PageError:
    return PageError(f"the decoded body is larger than {limit:,} bytes")


def _gzip(raw: bytes) -> Iterator[bytes]:
    offset = 0
    while True:
        decoder, pending = isal_zlib.decompressobj(31), b""
        while not decoder.eof:
            if not pending:
                # In slices, or each of many short members would copy all the rest.
                pending = raw[offset : offset + 2**15]
                offset += len(pending)
            piece = decoder.decompress(pending, _STEP)
            if not (piece or pending or decoder.eof):
                raise EOFError
            pending = decoder.unconsumed_tail
            yield piece
        offset -= len(decoder.unused_data)
        if not raw.startswith(_GZIP_MAGIC, offset):
            return  # like browsers, ignore whatever a script printed after the end


def _deflate(raw: bytes) -> Iterator[bytes]:
    wrapped = raw[0] & 0x0F == 8 and int.from_bytes(raw[:2]) % 31 == 0
    decoder = zlib.decompressobj(15 if wrapped else -15)
    while not decoder.eof:
        try:
            piece = decoder.decompress(raw, 16 * _STEP)
        except zlib.error as error:
            raise ValueError from error
        raw = decoder.unconsumed_tail
        if not (piece or raw or decoder.eof):
            raise EOFError
        yield piece


def _brotli(raw: bytes) -> Iterator[bytes]:
    import brotli

    decoder = brotli.Decompressor()
    while not decoder.is_finished():
        try:
            piece = decoder.process(raw, output_buffer_limit=_STEP)
        except brotli.error as error:
            raise ValueError from error
        if not (piece or raw or decoder.is_finished()):
            raise EOFError
        raw = b""
        yield piece


def _zstd(raw: bytes) -> Iterator[bytes]:
    import zstandard

    context, offset = zstandard.ZstdDecompressor(), 0
    while offset < len(raw):
        frame = context.decompressobj()
        while not frame.eof:
            if not (data := raw[offset : offset + _ZSTD_STEP]):
                raise EOFError
            offset += len(data)
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                raise ValueError from error
        offset -= len(frame.unused_data)


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
