"""Which stored pages are downloaded files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from email.message import Message
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from streamspider.errors import PageError
from streamspider.model import Page
from streamspider.parse.feeds import is_listing
from streamspider.parse.html import is_html
from streamspider.parse.media_types import bare_type, type_of_name, type_of_url
from streamspider.parse.urls import path_of
from streamspider.policy.files import is_wanted
from streamspider.store.bodies import StoredBody
from streamspider.store.database import Database

_NOT_STORED = "no body was stored (--download lacked its type, or --no-body was set)"
_DATA_TYPE = re.compile(r"(text|application)/(xml|json|(rss|atom|ld|feed)\+.*)")
_PACKED_SITEMAP = re.compile(r"sitemap[^/]*\.gz$", re.IGNORECASE)


class Download(NamedTuple):
    name: str
    stated_type: str
    start: bytes
    rest: Iterator[bytes]


def download_of(database: Database, page: Page) -> Download | None:
    """None if the page is no file. Raises PageError for a file that failed or was not stored."""
    stated, named = bare_type(page.content_type or ""), type_of_url(page.url)
    if page.redirect_to or page.method == "HEAD":
        return None
    if page.status not in (200, 201, 203, 206):
        if page.error and _is_file_type(named):
            raise PageError(page.error)
        return None
    if stated and not is_wanted(stated, ["*"]):
        return None
    if not (body := StoredBody(database, page)):
        if _is_file_type(stated or named) or (page.content_type and not stated):
            raise PageError(_NOT_STORED)
        return None
    name = given_name(page.url, body.header("content-disposition"))
    pieces = body.pieces()
    start = next(pieces, b"")
    if _is_read_by_spiders(stated, name, start):
        return None
    return Download(name, stated, start, pieces)


def given_name(url: str, disposition: str) -> str:
    """What the server calls the file, else its URL does. Not safe as it is."""
    message = Message()
    try:
        message["content-disposition"] = disposition.encode("latin-1").decode()
    except UnicodeError:
        message["content-disposition"] = disposition
    path, _, query = path_of(url).partition("?")
    names = [message.get_filename() or "", unquote(PurePosixPath(path).name)]
    if not type_of_name(names[1]):
        names[1:1] = (value for _, value in parse_qsl(query) if type_of_name(value))
    return re.split(r"[/\\]", next(filter(None, names), ""))[-1]


def _is_file_type(media_type: str) -> bool:
    return is_wanted(media_type, ["*"]) and not _DATA_TYPE.fullmatch(media_type)


def _is_read_by_spiders(stated: str, name: str, start: bytes) -> bool:
    """A page, a sitemap, a feed, or an API's answer, which has no file's name."""
    if _DATA_TYPE.fullmatch(stated or type_of_name(name)):
        return not type_of_name(name) or is_listing(start)
    return is_html(stated, start) or bool(_PACKED_SITEMAP.search(name))
