"""The numbers in one item's history, for a chart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from streamspider.model import Change, Json
from streamspider.watch.numbers import Price, parse_price

_MOST_SERIES = 6
_DEEPEST = 3


class Series(NamedTuple):
    field: str
    currency: str
    # Each value holds until the next. None: gone, no number, or in another currency than the last.
    points: list[tuple[datetime, float | None]]


def series_of(history: Sequence[Change]) -> list[Series]:
    """For each field that has had two different numbers. `history` is oldest first."""
    states = [dict(_numbers(change.after or {}, "", _DEEPEST)) for change in history]
    currencies = {field: price.currency for state in states for field, price in state.items()}
    found = []
    for field, currency in currencies.items():
        prices = [state.get(field) for state in states]
        values = [float(one.amount) if one and one.currency == currency else None for one in prices]
        if len(set(values) - {None}) > 1:
            times = (change.at for change in history)
            found.append(Series(field, currency, list(zip(times, values, strict=True))))
        if len(found) == _MOST_SERIES:
            break
    return found


def _numbers(item: Json, path: str, depth: int) -> Iterator[tuple[str, Price]]:
    for name, value in item.items():
        if depth and isinstance(value, dict):
            yield from _numbers(value, f"{path}{name}.", depth - 1)
        elif (price := parse_price(value)) and math.isfinite(price.amount):
            yield path + name, price
