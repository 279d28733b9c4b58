"""An export as an object in S3, or in a store that speaks its protocol."""

from __future__ import annotations

import ctypes
import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from pyarrow import ArrowException
from pyarrow.fs import S3FileSystem

from streamspider.errors import InputError, StreamspiderError

_ADDRESS = re.compile(r"s3://([\w.-]+(?:/[^/]+)+)", re.IGNORECASE)
_CONNECT_S = 10
_STALLED_S = 60
_FRESH_S = 60


@contextmanager
def uploading(address: str) -> Iterator[BinaryIO]:
    """One upload in parts, which S3 shows only once it is completed."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise InputError(  # the address is not repeated, since it may hold a secret key
            "an S3 address is s3://BUCKET/KEY, such as s3://lake/shop/items.parquet."
            " Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    upload = _Upload(found[1])
    try:
        yield cast(BinaryIO, upload)
        upload.complete()
    except BaseException:
        upload.abandon()
        raise


class _Upload(io.RawIOBase):
    """Closing this does not complete the upload."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._begin()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._renew()
        with _explained(self._path):
            return int(self._stream.write(data))

    def complete(self) -> None:
        self._renew()
        with _explained(self._path):
            self._stream.close()

    def abandon(self) -> None:
        """pyarrow cannot abort an upload, and completes it when its stream is collected."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._stream))

    def _begin(self) -> None:
        with _explained(self._path):
            self._stream = _file_system().open_output_stream(self._path, compression=None)
        self._begun_at: float | None = time.monotonic()

    def _renew(self) -> None:
        """A whole crawl may pass before the first byte, and servers delete old uploads."""
        if self._begun_at is not None and time.monotonic() - self._begun_at > _FRESH_S:
            self.abandon()
            self._begin()
        self._begun_at = None


def _file_system() -> Any:
    return S3FileSystem(
        endpoint_override=_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        region=_variable("AWS_REGION", "AWS_DEFAULT_REGION"),
        connect_timeout=_CONNECT_S,
        request_timeout=_STALLED_S,
        background_writes=False,  # else parts pile up in memory when the network is slow
    )


def _variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ArrowException, UnicodeError) as error:
        cause = str(error).partition("AWS Error ")[2] or str(error)
        raise StreamspiderError(
            f"cannot write s3://{path} ({cause.strip()}): check the bucket, AWS_ACCESS_KEY_ID,"
            " AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL"
        ) from None
