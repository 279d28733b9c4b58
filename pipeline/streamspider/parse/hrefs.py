"""From the hrefs of one page to normalised URLs."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote

from streamspider.errors import PageError
from streamspider.parse.urls import MAX_URL_LENGTH, is_plain, normalize

# The length of all links of one page. A small page can exceed it through a long <base>, or through
# an unclosed anchor, which the parser repeats in each later paragraph.
MAX_LINK_CHARACTERS = 40_000_000
_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 150  # beside its characters
_LONGEST_CACHED = 500

_PAGE_IN_URL = re.compile(
    r"[?&](?:paged?|pg|pn|(?:cur|current)_?page|page_?(?:no|num|number|index))=\d+(?:&|$)"
    r"|/page[/_-]?\d+(?:\.s?html?|/)?(?:\?|$)|/index_\d{1,4}\.s?html?$"
)
_ANY_ROOT = "http://a"
_ABSOLUTE = ("http://", "https://")
_NEVER_PAGES = ("#", "javascript:", "mailto:", "tel:", "data:")
_is_rooted = re.compile(r"/(?![/\\\t\r\n])").match
_is_in_folder = re.compile(r"[\w.-]++(?:[/?#]|\Z)", re.ASCII).match
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# Where Python's codec of the same name is missing, or smaller than a browser's.
_CODECS = {
    "GBK": "gb18030",
    "Big5": "cp950",
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "ISO-8859-8-I": "iso8859-8",
}


class _Cache(dict[str, str]):
    """Maps an href to its URL or path.

    Most links repeat a site's navigation. An absolute href means the same on every page, and one
    that starts with "/" gives the same path on every origin, so one cache serves the whole
    process, however many sites and tasks it has.

    A plain dict, emptied when full: it is read for every link, and a read from cachetools' caches
    takes five to eight times as long.
    """

    size = 0

    def keep(self, href: str, target: str) -> None:
        self.size += len(href) + len(target) + _ENTRY_BYTES
        if self.size > _CACHE_BYTES:
            self.clear()
            self.size = 0
        else:
            self[href] = target


_cache = _Cache()


class Resolver:
    """Resolves the hrefs of one page."""

    _known: Callable[[str], str | None] = _cache.get

    def __init__(self, base: str, encoding: str | None) -> None:
        self.numbered: set[str] = set()  # the URLs so far that look like a page of a list
        self._base, self._encoding = base, encoding
        self._root = base[: base.index("/", 8)]
        self._folder = base[len(self._root) : base.partition("?")[0].rindex("/") + 1]
        self._targets: dict[str, str] = {}  # this page's, so that a repeat costs only its length
        self._budget = MAX_LINK_CHARACTERS

    def urls(self, hrefs: Iterable[str | None]) -> dict[str, None]:
        """Distinct and in order, without those that cannot be crawled."""
        known, look_up, root = self._known, self._look_up, self._root
        targets = {known(href) or look_up(href): None for href in hrefs if href}
        if len(root) * len(targets) > MAX_LINK_CHARACTERS:
            raise _too_many_links()
        urls = [root + target if target[0] == "/" else target for target in targets if target]
        if len(root) + _LONGEST_CACHED > MAX_URL_LENGTH:
            urls = [url for url in urls if len(url) <= MAX_URL_LENGTH]
        return dict.fromkeys(urls)

    def _look_up(self, href: str) -> str:
        """The URL, or the path if it is the same on every origin, or "" for no link."""
        if len(href) <= _LONGEST_CACHED and is_plain(href) and not is_numbered(href):
            _cache.keep(href, href)
            return href
        self._spend(len(href))
        if (target := self._targets.get(href)) is None:
            target = self._targets[href] = self._resolve(href)
        return target

    def _resolve(self, href: str) -> str:
        if href.startswith(_NEVER_PAGES):
            return ""
        if _is_in_folder(href) and _is_rooted(path := self._folder + href):
            self._spend(len(self._folder))
            return _cache.get(path) or self._look_up(path)
        if rooted := _is_rooted(href):
            target = (resolve_href(href, _ANY_ROOT, self._encoding) or "").removeprefix(_ANY_ROOT)
            url = self._root + target
        else:
            url = target = resolve_href(href, self._base, self._encoding) or ""
        self._spend(max(len(target) - len(href), 0))
        if len(url) > MAX_URL_LENGTH:
            return ""
        if is_numbered(target):
            self.numbered.add(url)
        elif (rooted or href.startswith(_ABSOLUTE)) and _is_cacheable(href, target):
            _cache.keep(href, target)
        return target

    def _spend(self, characters: int) -> None:
        self._budget -= characters
        if self._budget < 0:
            raise _too_many_links()


def resolve_href(href: str, base: str, encoding: str | None) -> str | None:
    """Like `normalize`, but a query is sent in the page's own encoding, as browsers do."""
    if encoding and not href.isascii() and not encoding.startswith("UTF-"):
        path, mark, query = href[: 4 * MAX_URL_LENGTH].partition("#")[0].partition("?")
        href = path + mark + _NON_ASCII.sub(lambda match: _escape(match[0], encoding), query)
    return normalize(href, base)


def _escape(character: str, encoding: str) -> str:
    try:
        codec = codecs.lookup(_CODECS.get(encoding, encoding)).name
    except LookupError:
        codec = "utf-8"
    return quote(character.encode(codec, "xmlcharrefreplace"), safe="")


def _is_cacheable(href: str, target: str) -> bool:
    depends_on_encoding = "?" in href and not href.isascii()
    return (
        len(href) <= _LONGEST_CACHED and len(target) <= _LONGEST_CACHED and not depends_on_encoding
    )


def is_numbered(url: str) -> bool:
    url = url.lower()
    hinted = "?" in url or "page" in url or "index_" in url or "&" in url
    return hinted and _PAGE_IN_URL.search(url) is not None


def _too_many_links() -> PageError:
    return PageError(f"the page's links add up to more than {MAX_LINK_CHARACTERS:,} characters")
