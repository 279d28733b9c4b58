"""A whole site made of real pages, whose links are rewritten to stay within it."""

from __future__ import annotations

import gzip
import re
import struct
import zlib
from functools import cached_property
from pathlib import Path

from newssite import GZIP_HEADER, article_path, deflate

_TAG = re.compile(rb"""<([a-z]+)\s(?:[^>=]++|=\s*"[^"]*"|=\s*'[^']*'|=)*+>""", re.IGNORECASE)
_HREF = re.compile(rb"""(?<=[\s"'])href\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_NO_PAGE = re.compile(rb"""["']?(?:#|javascript:|mailto:|tel:)""", re.IGNORECASE)
_CANONICAL = re.compile(rb"""rel=["']?canonical""", re.IGNORECASE)
_LEADS_AWAY = re.compile(rb"""^<base\s|http-equiv=["']?refresh""", re.IGNORECASE)


class RealSite:
    """Its home page lists the articles. Each is one of the pages, and ends with its own comment."""

    def __init__(self, folder: Path, articles: int) -> None:
        self._articles = articles
        self._pages = []
        for number, path in enumerate(sorted(folder.glob("*.html.gz"))):
            page = self._rewritten(gzip.decompress(path.read_bytes()), number)
            self._pages.append((page, zlib.crc32(page), deflate(page, 6, zlib.Z_FULL_FLUSH)))

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(["/", *map(article_path, range(self._articles))])

    def body(self, site: int, path: str, packed: bool) -> bytes:
        own = f"<!-- {site} {path} -->".encode()
        if path == "/":
            own += "".join(f'<a href="{one}">{one}</a>' for one in sorted(self.paths)).encode()
            return gzip.compress(own) if packed else own
        page, checksum, deflated = self._pages[int(path[6:-5]) % len(self._pages)]
        if not packed:
            return page + own
        trailer = struct.pack("<II", zlib.crc32(own, checksum), len(page) + len(own))
        return GZIP_HEADER + deflated + deflate(own, 1, zlib.Z_FINISH) + trailer

    def _rewritten(self, page: bytes, number: int) -> bytes:
        def link(found: re.Match[bytes]) -> bytes:
            if _NO_PAGE.match(found[1]):
                return found[0]
            return _href(zlib.crc32(found[1]) % self._articles)

        def tag(found: re.Match[bytes]) -> bytes:
            if _LEADS_AWAY.search(found[0]):
                return b""
            if _CANONICAL.search(found[0]):
                return _HREF.sub(_href(number), found[0])
            if found[1].lower() == b"iframe":
                return b"<iframe>"
            is_link = found[1].lower() in (b"a", b"area", b"link")
            return _HREF.sub(link, found[0]) if is_link else found[0]

        return _TAG.sub(tag, page)


def _href(number: int) -> bytes:
    return f'href="{article_path(number)}"'.encode()
