"""An export as an object in S3, or in a store that speaks its protocol."""

from __future__ import annotations

import ctypes
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from pyarrow import ArrowException
from pyarrow.fs import S3FileSystem

from streamspider.errors import InputError, StreamspiderError

_ADDRESS = re.compile(r"s3://([\w.-]+(?:/[^/]+)+)", re.IGNORECASE)
_CONNECT_S = 10
_STALLED_S = 60


@contextmanager
def uploading(address: str) -> Iterator[BinaryIO]:
    """One upload in parts, which S3 shows only once it is completed."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise InputError(  # the address is not repeated, since it may hold a secret key
            "an S3 address is s3://BUCKET/KEY, such as s3://lake/shop/items.parquet."
            " Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    with _explained(address):
        stream = _file_system().open_output_stream(found[1], compression=None)
    try:
        yield cast(BinaryIO, _Upload(stream, address))
        with _explained(address):
            stream.close()
    except BaseException:
        # pyarrow cannot abort an upload, and completes one whose stream is collected, even at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(stream))
        raise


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
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ArrowException, UnicodeError) as error:
        cause = str(error).partition("AWS Error ")[2] or str(error)
        raise StreamspiderError(
            f"cannot write {address} ({cause.strip()}): check the bucket, AWS_ACCESS_KEY_ID,"
            " AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL"
        ) from None


class _Upload(io.RawIOBase):
    """Closing this does not complete the upload."""

    def __init__(self, stream: Any, address: str) -> None:
        self._stream, self._address = stream, address

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with _explained(self._address):
            return int(self._stream.write(data))
