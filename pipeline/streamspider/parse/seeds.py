"""Seed files as people keep them: a list, a table, a JSON array, or JSON Lines."""

from __future__ import annotations

import codecs
import csv
import io
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import orjson

from streamspider.errors import InputError
from streamspider.model import Seed
from streamspider.parse.seed_layout import Layout, find_layout
from streamspider.parse.seed_text import check_is_one, check_no_remark
from streamspider.parse.urls import seed_url

MAX_LINE_LENGTH = 100_000
MAX_ARRAY_LENGTH = 100_000_000  # it is read whole
PASTED = "the list"  # in messages, where a file has its name
_SAMPLE_LINES = 200
# Not `[::1]:8000`, nor a title in brackets. Comments and Markdown fences may stand around it.
_ARRAY_START = re.compile(
    r"""\ufeff?(?:\s++|(?:#|//|```).*+)*+\[\s*+(?:["'{\[\]\u201c]|//|(?:null|\d+)\s*[,\]]|\Z)"""
)
_AROUND_ARRAY = re.compile(r"^[ \t]*+(?:#|//|```).*", re.MULTILINE)
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_TRAILING_COMMENT = re.compile(r"\s#")
_SPREADSHEET_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")

_Line = tuple[int, str]
_Report = Callable[[int, str], None]


def read_seeds(path: str | Path, on_bad: Callable[[str], None]) -> Iterator[Seed]:
    """The good seeds of a file, or of standard input for "-". Bad lines go to `on_bad`."""
    name = "standard input" if path == "-" else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            yield from _read(stream, name, on_bad)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}; check the path") from None


def read_pasted(text: str, on_bad: Callable[[str], None]) -> Iterator[Seed]:
    """As `read_seeds` would read a file with this text."""
    return _read(io.BytesIO(text.encode(errors="surrogatepass")), PASTED, on_bad)


def _read(stream: BinaryIO, name: str, on_bad: Callable[[str], None]) -> Iterator[Seed]:
    def report(number: int, problem: str) -> None:
        on_bad(f"{name} line {number}: {problem}")

    with _text_of(stream, name) as text:
        first = list(islice(_pieces(text), _SAMPLE_LINES))
        if _ARRAY_START.match(start := "".join(first)):
            yield from _from_array(start, text, name, on_bad)
        else:
            yield from _seeds(_lines(chain(first, _pieces(text)), report), name, report)


@contextmanager
def _text_of(stream: BinaryIO, name: str) -> Iterator[TextIO]:
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    text = None
    try:
        start = buffered.peek(4)
        if start.startswith(_SPREADSHEET_STARTS):
            raise InputError(f"{name} is a workbook or an archive; save it as CSV or plain text")
        wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = io.TextIOWrapper(buffered, "utf-16" if wide else "utf-8", "surrogateescape")
        yield text
    except UnicodeError:
        raise InputError(f"{name} is damaged; save it again as UTF-8") from None
    finally:
        (text.detach() if text else buffered).detach()  # standard input stays open


def _pieces(text: TextIO) -> Iterator[str]:
    """Lines, of which a long one comes in parts."""
    return iter(lambda: text.readline(MAX_LINE_LENGTH), "")


def _lines(pieces: Iterator[str], report: _Report) -> Iterator[_Line]:
    for number, line in enumerate(pieces, 1):
        if len(line) == MAX_LINE_LENGTH and line[-1] != "\n":
            while line and line[-1] != "\n":
                line = next(pieces, "")
            report(number, f"it is longer than {MAX_LINE_LENGTH:,} characters")
        elif not line.startswith("```"):  # pasted from Markdown
            yield number, line.lstrip("\ufeff")  # joined files have marks in the middle


def _from_array(
    start: str, text: TextIO, name: str, on_bad: Callable[[str], None]
) -> Iterator[Seed]:
    whole = start + text.read(MAX_ARRAY_LENGTH + 1 - len(start))
    if len(whole) > MAX_ARRAY_LENGTH:
        raise InputError(
            f"{name} is a JSON array of more than {MAX_ARRAY_LENGTH:,} characters;"
            " write one seed on each line"
        )
    if _UNDECODED.search(whole):
        raise InputError(f"{name} holds a NUL or is not UTF-8; save the file as UTF-8")
    try:
        elements = orjson.loads(_AROUND_ARRAY.sub("", whole.lstrip("\ufeff")))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{name} line {error.lineno}, column {error.colno}: it is not one JSON array"
            f" ({error.msg}); correct it, or write one seed on each line"
        ) from None
    for number, element in enumerate(elements, 1):
        try:
            if not isinstance(element, str | dict):
                raise InputError('it is neither an address in quotes nor an object with "url"')
            yield (
                _from_fields(element)
                if isinstance(element, dict)
                else _seed(element.strip(), "", {})
            )
        except InputError as error:
            on_bad(f"{name} element {number}: {error}")


def _seeds(lines: Iterator[_Line], name: str, report: _Report) -> Iterator[Seed]:
    sample = list(islice(lines, _SAMPLE_LINES))
    layout = find_layout([line for _, line in sample], name)
    lines = chain(sample[layout.skip :], lines)
    for number, cells in _rows(lines, layout.separator, report):
        try:
            if _UNDECODED.search("".join(cells)):
                raise InputError("it holds a NUL or is not UTF-8; save the file as UTF-8")
            seed = _from_row(cells, layout) if layout.separator else _from_line(cells[0], layout)
        except InputError as error:
            report(number, str(error))
        else:
            if seed:
                yield seed


def _rows(lines: Iterator[_Line], separator: str, report: _Report) -> Iterator[tuple[int, Any]]:
    """A quoted cell may span lines, but a stray quote costs only its own."""
    again: deque[_Line] = deque()
    while first := again.popleft() if again else next(lines, None):
        number, line = first
        if not separator or line.lstrip().startswith("# "):
            yield number, [line]
        elif '"' not in line:
            yield number, line.split(separator)
        else:
            taken: list[_Line] = []
            source = chain([line], _recorded(again, lines, taken))
            reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                yield number, next(reader)
            except csv.Error:
                report(number, 'a quote (") is not closed, or text follows it')
                again.extendleft(reversed(taken))


def _recorded(again: deque[_Line], lines: Iterator[_Line], taken: list[_Line]) -> Iterator[str]:
    while line := again.popleft() if again else next(lines, None):
        taken.append(line)
        yield line[1]


def _from_line(line: str, layout: Layout) -> Seed | None:
    text = line.strip()
    if not text.strip(",;\t") or text[0] == "#":
        return None
    if text[0] == "{":
        return _from_json(text)
    if is_quoted := len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1].replace('""', '"')
    if layout.keyword is not None:
        return _seed("", text, {}) if text.strip() else None
    if not text:
        return None
    text = _TRAILING_COMMENT.split(text, 1)[0]
    return Seed(_url(text, may_have_spaces=is_quoted))


def _from_row(cells: list[str], layout: Layout) -> Seed | None:
    cells = [cell.strip() for cell in cells]
    if not any(cells) or [cell.lower() for cell in cells] == layout.names:
        return None
    if cells[0].startswith("#") and (layout.url == 0 or len(cells) < len(layout.names)):
        return None
    if any(cells[len(layout.names) :]):
        raise InputError(
            f"it has more than {len(layout.names)} cells; "
            f"put quotes around a value that holds {layout.separator!r}"
        )
    values = {column: cell for column, cell in enumerate(cells) if cell}
    url = "" if layout.url is None else values.pop(layout.url, "")
    keyword = "" if layout.keyword is None else values.pop(layout.keyword, "")
    if url and not layout.skip:  # no header says that the cell is an address and nothing else
        url = _url(url, may_have_spaces=False)
    return _seed(url, keyword, {layout.names[column]: cell for column, cell in values.items()})


def _from_json(text: str) -> Seed:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError:
        raise InputError("it is not JSON; write one whole object on each line") from None
    return _from_fields(fields)


def _from_fields(fields: dict[str, Any]) -> Seed:
    known = {key.lower(): fields.pop(key) for key in list(fields) if key.lower() in Seed.__slots__}
    url, keyword, meta = known.get("url") or "", known.get("keyword") or "", known.get("meta") or {}
    if not (isinstance(url, str) and isinstance(keyword, str) and isinstance(meta, dict)):
        raise InputError('"url" and "keyword" must be text, and "meta" an object')
    return _seed(url, keyword, fields | meta, is_exact=True)


def _seed(url: str, keyword: str, meta: dict[str, Any], is_exact: bool = False) -> Seed:
    keyword = " ".join(keyword.split())
    if not url and not keyword:
        raise InputError("it has neither a URL nor a keyword")
    return Seed(url and _url(url, is_exact=is_exact), keyword, meta)


def _url(text: str, may_have_spaces: bool = True, is_exact: bool = False) -> str:
    check_is_one(text, is_exact)
    url = seed_url(text, routes=True)
    if not may_have_spaces:
        check_no_remark(text)
    return url
