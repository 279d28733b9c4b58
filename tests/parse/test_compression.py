import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from streamspider.errors import PageError
from streamspider.parse.compression import decode_body, gunzip_if_needed

TEXT = random.Random(1).randbytes(300_000).hex().encode()
CODINGS = [
    ("gzip", lambda data: gzip.compress(data, 1)),
    ("deflate", lambda data: zlib.compress(data, 1)),
    ("Deflate", lambda data: zlib.compress(data, 1, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=2)),
    ("zstd", zstandard.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data, 1), quality=2)),
]


@pytest.mark.parametrize(("coding", "pack"), CODINGS)
def test_a_body_is_decoded_up_to_the_limit(coding, pack):
    raw = pack(TEXT)
    assert decode_body(raw, coding, len(TEXT)) == TEXT
    assert decode_body(raw, coding, 400_000, truncate=True) == TEXT[:400_000]
    assert decode_body(b"", coding, 1) == b""
    for wrong, limit in ((raw, len(TEXT) - 1), (raw[:-5000], 10**6), (b"<html>" * 9, 10**6)):
        with pytest.raises(PageError):
            decode_body(wrong, coding, limit)


@pytest.mark.parametrize(("coding", "pack"), CODINGS)
def test_a_bomb_is_refused_in_little_memory(coding, pack):
    raw = pack(bytes(64 * 2**20))
    tracemalloc.start()
    try:
        with pytest.raises(PageError, match="larger than"):
            decode_body(raw, coding, 2**20)
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("coding", "pack"), [CODINGS[0], CODINGS[4]])
def test_members_and_frames_are_joined(coding, pack):
    parts = [b"one", TEXT, b"", bytes(2**20), *(b"x" * size for size in range(2000))]
    assert decode_body(b"".join(map(pack, parts)), coding, 10**7) == b"".join(parts)


def test_an_unknown_coding_is_an_error():
    with pytest.raises(PageError, match="compress"):
        decode_body(b"x", "compress", 9)


def test_gzip_files_are_known_by_their_first_bytes():
    assert (
        gunzip_if_needed(gzip.compress(b"<a>") + b"\n", 9) == gunzip_if_needed(b"<a>", 9) == b"<a>"
    )
