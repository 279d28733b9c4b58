"""What drawing has shown so far of pages that are alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from streamspider.parse.urls import origin_of, path_of

_NAME = re.compile(r"[A-Za-z]{1,20}(?:\.[a-z]{2,5})?")
_MOST_PARTS = 6


class Lesson(NamedTuple):
    """Counts of drawn pages. They only grow, so workers need not agree on an order."""

    helped: int = 0  # drawing added to a page that looked as if it would
    surprised: int = 0  # it added to a page that looked whole
    unchanged: int = 0  # it left a page as it was, though it had helped others
    fruitless: int = 0  # it gave the stage no more. Only pages with the same scripts count


class Tally(Protocol):
    def counts(self, names: Sequence[str]) -> list[int]: ...

    def add(self, name: str) -> None: ...


def count_names(url: str, stage: str, likeness: str) -> dict[str, str]:
    """The name in a `Tally` of each field of a page's `Lesson`."""
    names = {field: f"{field} {stage} {shape_of_address(url)}" for field in Lesson._fields}
    names["fruitless"] += f" {likeness}"
    return names


def shape_of_address(url: str) -> str:
    """`/shop/red-lamp?page=2` has the shape `/shop/*?page`. A first word names a kind of page."""
    path, _, query = path_of(url).partition("?")
    first, *others = path.split("/")[1:][:_MOST_PARTS]
    parts = [first if not first or _NAME.fullmatch(first) else _kind(first), *map(_kind, others)]
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    return f"{origin_of(url)}/{'/'.join(parts)}" + (f"?{'&'.join(names)}" if query else "")


def _kind(part: str) -> str:
    return "0" if part.isdigit() else "*" if part else ""
