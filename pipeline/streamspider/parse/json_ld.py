"""A page's JSON-LD. Templates write it by hand, so it is often not quite JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

import orjson
from turbohtml import Document

MAX_BLOCKS = 200
MAX_CHARACTERS = 4_000_000  # of a page's scripts together
MAX_MENDED = 500_000  # mending is a hundred times slower than reading
MAX_DEPTH = 100

_ORJSON_DEPTH = 255
_TOKEN = re.compile(
    r"<!\[CDATA\[|\]\]>|/\*.*?(?:\*/|\Z)|//[^\n{\[]*+(?:(?<=<!)\[CDATA\[)?"
    # A quote ends a string only where JSON can go on: others are part of its text.
    r'|"(?P<text>(?:[^"\\]++|\\.|"(?!\s*+(?:[:}\]]|,\s*+(?:["{}\[\],/]|-?\d++\s*+[,\]]|\Z)|/[/*]|\Z)'
    r'|[ \t\r]*+\n\s*+"))*+)"?'
    r"|(?P<mark>[{}\[\]:])|(?P<word>-?\d[\d.eE+-]*+|true|false|null)",
    re.DOTALL,
)
_ESCAPE = re.compile(r'(\\u[\da-fA-F]{4}|\\["\\/bfnrt])|\\(?=\')|(["\\])')


def json_ld(document: Document) -> list[Any]:
    """The page's blocks, in order, each a dict or a list."""
    return read_json_ld(document)[0]


def read_json_ld(document: Document) -> tuple[list[Any], bool]:
    """The blocks, and whether they are all: one past the limits or past mending is left out."""
    blocks: list[Any] = []
    scripts = document.select('script[type*="ld+json" i]')
    is_whole = len(scripts) <= MAX_BLOCKS
    room, room_to_mend = MAX_CHARACTERS, MAX_MENDED
    for script in scripts[:MAX_BLOCKS]:
        text = script.text
        if len(text) > room:
            is_whole = False
            continue
        room -= len(text)
        if (block := _block(text)) is not None:
            blocks.append(block)
        elif len(text) <= room_to_mend:
            room_to_mend -= len(text)
            mended = list(map(_block, _mended(text)))
            is_whole &= None not in mended
            blocks += mended
        else:
            is_whole = False
    blocks = [block for block in blocks if block]
    return blocks[:MAX_BLOCKS], is_whole and len(blocks) <= MAX_BLOCKS


def _block(text: str) -> Any:
    try:
        block = nested = orjson.loads(text)
        if text.count("{") + text.count("[") > MAX_DEPTH:
            # Writing it with room to spare is the fastest check of its depth.
            for _ in range(_ORJSON_DEPTH - MAX_DEPTH):
                nested = [nested]
            orjson.dumps(nested)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return block if isinstance(block, dict | list) else None


def _mended(text: str) -> Iterator[str]:
    """Each outermost object or array, written anew. Commas are put where they belong."""
    if '"' not in text:
        text = unescape(text)
    written: list[str] = []
    closers: list[str] = []
    for token in _TOKEN.finditer(text):
        piece = token["mark"] or token["word"]
        if token["text"] is not None:
            piece = _string(token["text"])
        if not piece or not (closers or piece in "{["):
            continue
        if piece in "}]":
            written += ("null" if written[-1] == ":" else "", closers.pop())
            if not closers:
                yield "".join(written)
                written.clear()
            continue
        if piece == ":":
            if written[-3:-1] == [":", ""]:  # the last key had no value, and this is the next
                written[-2] = "null,"
        elif written:
            written.append("" if written[-1] in "{[:" else ",")
        written.append(piece)
        if piece in "{[":
            closers.append("}" if piece == "{" else "]")
    if closers:
        yield "".join(written + closers[::-1])


def _string(text: str) -> str:
    escaped = _ESCAPE.sub(lambda found: found[1] or ("\\" + found[2] if found[2] else ""), text)
    value: str = scanstring(escaped + '"', 0, False)[0]
    return orjson.dumps(value.encode(errors="replace").decode()).decode()
