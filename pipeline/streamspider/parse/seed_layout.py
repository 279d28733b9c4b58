"""Works out from its first lines whether a seed file is a table, and which column is which."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass, field

from streamspider.errors import InputError
from streamspider.parse.urls import seed_url

_SEPARATORS = "\t,;|"
_URL_NAMES = ("url", "urls", "link", "links", "网址", "链接")
_KEYWORD_NAMES = ("keyword", "keywords", "关键词", "关键字")
# These may head a column of names as well as one of addresses.
_LIST_NAMES = ("seed", "seeds", "site", "sites", "website", "websites", "domain", "domains")
_WHOLE_ADDRESS = re.compile(r"(?:https?://)?[^/]+|.*(?:/|\.[a-z]{3,5})", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    skip: int = 0  # lines of title and header
    separator: str = ""  # none: one seed on each line
    names: list[str] = field(default_factory=list)
    url: int | None = None
    keyword: int | None = None


def find_layout(lines: list[str], name: str) -> Layout:
    kept = [(index, line.strip(" \n")) for index, line in enumerate(lines) if line.strip()]
    kept = [(index, line) for index, line in kept if not re.match(r"#(?![\t,;|])", line)]
    if not kept or kept[0][1].startswith("{"):
        return Layout()
    by_content = (_by_content(kept, separator, name) for separator in _SEPARATORS)
    return _by_header(kept) or next(filter(None, by_content), None) or _titled_list(kept)


def _by_header(lines: list[tuple[int, str]]) -> Layout | None:
    single = None
    for index, line in lines:
        if "://" in line:
            break
        separator = max(_SEPARATORS, key=lambda separator: len(_cells(line, separator)))
        cells = [cell.lower() for cell in _cells(line, separator)]
        url, keyword = _column(cells, _URL_NAMES), _column(cells, _KEYWORD_NAMES)
        if url is None and keyword is None:
            continue
        if sum(map(bool, cells)) > 1:
            return Layout(index + 1, separator, _names(cells), url, keyword)
        if len(cells) > 1:
            single = single or Layout(index + 1, separator, _names(cells), url, keyword)
        single = single or Layout(index + 1, keyword=keyword)
    return single


def _by_content(lines: list[tuple[int, str]], separator: str, name: str) -> Layout | None:
    rows = [(index, _cells(line, separator)) for index, line in lines]
    scores: Counter[int] = Counter()
    data: list[tuple[int, list[str]]] = []
    for index, cells in rows:
        found = {column: score for column, cell in enumerate(cells) if (score := _score(cell))}
        if found and (len(cells) > 1 or data):
            scores.update(found)
        if found:
            data.append((index, cells))
    width = max((len(cells) for _, cells in data), default=1)
    if width == 1:
        return None
    url = min(scores, key=lambda column: (-scores[column], column))
    data = [(index, cells) for index, cells in data if url < len(cells) and _score(cells[url])]
    if _are_crowded_lines([cells for _, cells in data]) and data[0][0] == rows[0][0]:
        return None
    above = [(index, cells) for index, cells in rows if index < data[0][0] and any(cells)]
    if above and len(above[-1][1]) >= len(data[0][1]) > 1 and "/" not in above[-1][1][url][:8]:
        index, cells = above[-1]
        return Layout(index + 1, separator, _names([cell.lower() for cell in cells]), url)
    if url == 0 and not _has_columns([cells for _, cells in data], lines, separator, name):
        return None
    if url and len(data) * 2 < len(rows):
        return None
    return Layout(0, separator, _names([""] * width), url)


def _are_crowded_lines(rows: list[list[str]]) -> bool:
    """Addresses side by side, without the even columns of a table: all but one would be lost."""
    crowded = [filled for cells in rows if len(filled := [*filter(None, cells)]) > 1]
    is_even = len(rows) > 1 and len({len(cells) for cells in rows}) == 1
    alike = (len({*map(_score, cells)}) == 1 for cells in crowded)
    return bool(crowded) and all(alike) and not is_even


def _has_columns(
    rows: list[list[str]], lines: list[tuple[int, str]], separator: str, name: str
) -> bool:
    """Without a header, tells columns from addresses that hold the separator themselves."""
    if separator == "\t":
        return True
    if any(len(cells) == 1 for cells in rows):
        return False
    if any(f"{separator} " in line or f'"{separator}' in line for _, line in lines):
        return True
    if any(" " in cell for cells in rows for cell in cells[1:]):
        return True
    if any("=" in cells[1] or "/" in cells[-1] or ".htm" in cells[-1] for cells in rows):
        return False
    if all(_WHOLE_ADDRESS.fullmatch(cells[0]) for cells in rows):
        return True
    if len(rows) == 1 or len({len(cells) for cells in rows}) > 1:
        return False
    raise InputError(
        f'in {name}, "{separator}" may separate columns or be part of each address; '
        f'add a first line that names the columns, such as "url" or "url{separator}name"'
    )


def _titled_list(lines: list[tuple[int, str]]) -> Layout:
    index, first = lines[0]
    return Layout(index + 1 if first.strip('":').lower() in _LIST_NAMES else 0)


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _column(cells: list[str], names: tuple[str, ...]) -> int | None:
    return next((cells.index(name) for name in names if name in cells), None)


def _names(header: list[str]) -> list[str]:
    return [
        name if name and name not in header[:column] else f"column_{column + 1}"
        for column, name in enumerate(header)
    ]


def _score(cell: str) -> int:
    """An address with a scheme outweighs something that only looks like a host name."""
    try:
        seed_url(cell)
    except InputError:
        return 0
    return 3 if "://" in cell else 1
