"""A text as a set of sentences. Near copies share their headline and most of those."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from turbohtml import Document
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from streamspider.extract.prices import has_price
from streamspider.model import Likeness, Sentence
from streamspider.parse.urls import normalize, with_route

_MOST_TEXT = 2_000_000
_KEPT_SENTENCES = 256  # those with the lowest hashes, so that two texts keep the same ones
_PROBES = 4
_SHARED = 0.75
_LABEL = 40  # shorter, and without a full stop: a price, a size or a number in a list
_PRICE_LINE = 70
_NOTICE_SIZES, _NOTICE_LINES = range(25, 450), 4
_STOPS = (".", "!", "?", "。", "！", "？", "।", "…")
_VALUE = re.compile(r"\d|[:：]\s*\w")
_COLOUR = ("color ", "colour ", "farbe ", "couleur ", "colore ", "cor ", "kleur ", "цвет ", "颜色")
_NOT_LETTERS = re.compile(r"\W+")
_PRINT_MARK = re.compile(r"(?i)^print\s*:|\W+print(?:able|er.friendly)?(?: version| view)?\W*$")
_FURTHER_PAGE = re.compile(r"(?i)(?:/page/|[?&](?:paged?|pg|start|offset)=)([2-9]|\d\d+)(?:[/&]|$)")
_ID_PARAMETER = re.compile(r"(?i)(?:^|&)(?:p|\w*id)=[^&]*")
_SESSION = re.compile(r"(?i)(?:sid|sess\w*|clid)=")


def digest(data: bytes | str) -> int:
    """64 bits, signed as a column holds them."""
    return (
        xxh3_64_intdigest(data.encode(errors="replace") if isinstance(data, str) else data) - 2**63
    )


def canonical_of(document: Document, url: str) -> str | None:
    """The address that the page names as its own, if that is another."""
    head = document.select_one("head")
    link = head and head.select_one('link[rel="canonical" i]')
    href = link.attr("href") if link else None
    canonical = normalize(href, url) if href and href != url else None
    if canonical and "#" in url:
        canonical = with_route(canonical, href or "")
        if "#" not in canonical:  # the shell's own, which all its routes share
            return None
    return canonical if canonical != url else None


def likeness_of(
    url: str,
    headline: str,
    text: str,
    *,
    notice: str,
    canonical: str | None,
    group: str = "",
    own: str = "",
) -> Likeness:
    """`notice` is what must repeat, if the text is short, for it to be a notice; or empty.

    Pages that differ in `own`, such as their videos, share no notice and are no near copies.
    """
    if len(text) > _MOST_TEXT:
        return Likeness()
    found: dict[int, Sentence] = {}
    for piece in text.replace(". ", ".\n").replace("。", "。\n").split("\n"):
        if data := piece.encode(errors="replace").replace(b" ", b""):
            is_figure = len(data) < _PRICE_LINE and _is_figure(piece, len(data))
            key = xxh32_intdigest(data)
            found[key] = (key, len(data), is_figure)
    sentences = [found[key] for key in sorted(found)[:_KEPT_SENTENCES]]
    name = _NOT_LETTERS.sub("", _PRINT_MARK.sub("", headline[:300])).lower()
    if own:
        name += f" {digest(own)}"
    if further := _FURTHER_PAGE.search(url):  # the pages of a list share its introduction
        name += f" {further[1]}"
    long = [key for key, size, _ in sentences if size >= _LABEL] or [one[0] for one in sentences]
    probes = [f"{name} {key}" for key in long[:_PROBES]]
    address = _address(url, canonical) if notice and _is_short_prose(text) else ""
    repeated = f"{urlsplit(url).netloc} {digest(own + ''.join(notice.split()))}" if address else ""
    return Likeness(
        sentences=sentences, probes=probes, notice=repeated, address=address, group=group
    )


def is_near(one: Sequence[Sentence], other: Sequence[Sentence]) -> bool:
    """Pages of one template differ in many short lines, or in a figure such as the price."""
    last = min(
        (some[-1][0] for some in (one, other) if len(some) == _KEPT_SENTENCES), default=2**32
    )
    sides = [{each for each in some if each[0] <= last} for some in (one, other)]
    own = [sides[0] - sides[1], sides[1] - sides[0]]
    if all(any(is_figure for _, _, is_figure in some) for some in own):
        return False
    if min(map(len, own)) > max(1, (1 - _SHARED) * min(map(len, sides))):
        return False
    return _size(sides[0] & sides[1]) >= _SHARED * max(map(_size, sides))


def _is_figure(piece: str, size: int) -> bool:
    """Or another bare value, as in "Colour: red"."""
    if size >= _LABEL or piece.endswith(_STOPS):
        return has_price(piece)
    return bool(_VALUE.search(piece)) or piece.lower().startswith(_COLOUR)


def _size(sentences: set[Sentence]) -> int:
    return sum(size for _, size, _ in sentences)


def _is_short_prose(text: str) -> bool:
    if len(text) >= _NOTICE_SIZES.stop:
        return False
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    size = len(text) + 2 * sum(letter >= "\u2e80" for letter in text)
    is_prose = any(line.endswith(_STOPS) for line in lines)
    return size in _NOTICE_SIZES and len(lines) <= _NOTICE_LINES and is_prose


def _address(url: str, canonical: str | None) -> str:
    """Alike for the variants of one page's URL, and empty for a home page."""
    parts = urlsplit(canonical if canonical and urlsplit(canonical).path != "/" else url)
    route, _, asked = parts.fragment.partition("?")
    found = _ID_PARAMETER.findall(f"{parts.query}&{asked}" if asked else parts.query)
    ids = [one for one in found if not _SESSION.search(one)]
    return (parts.path + route).lower().rstrip("/") + "".join(ids)
