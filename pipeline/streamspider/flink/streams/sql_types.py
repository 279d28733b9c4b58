"""Fields of items as values of the SQL types that a user names. No JVM is needed here."""

from __future__ import annotations

import math
import re
from datetime import date, datetime
from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation
from typing import Any, NamedTuple

from streamspider.errors import InputError
from streamspider.store.values import to_json
from streamspider.watch.numbers import parse_price

_NAMES = ("STRING", "BOOLEAN", "INT", "BIGINT", "DOUBLE", "DATE", "TIMESTAMP_LTZ")
_BITS = {"INT": 31, "BIGINT": 63}


class SqlType(NamedTuple):
    name: str
    precision: int = 0
    scale: int = 0

    def __str__(self) -> str:
        return f"DECIMAL({self.precision}, {self.scale})" if self.precision else self.name


def parse_type(column: str, text: object) -> SqlType:
    name = "".join(str(text).split()).upper()
    if name in _NAMES:
        return SqlType(name)
    if found := re.fullmatch(r"DECIMAL\(([0-9]{1,2}),([0-9]{1,2})\)", name):
        precision, scale = map(int, found.groups())
        if max(scale, 1) <= precision <= 38:
            return SqlType("DECIMAL", precision, scale)
    raise InputError(
        f"columns: {column} cannot be {text!r}; give {', '.join(_NAMES)} or such as DECIMAL(10, 2)"
    )


def typed(value: Any, kind: SqlType) -> Any:
    """Raises ValueError if the value does not fit. Null, and but for STRING blank text, is NULL."""
    if kind.name == "STRING":
        return value if value is None or isinstance(value, str) else to_json(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    text = str(value).strip()
    if kind.name == "BOOLEAN" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind.name == "DATE" and isinstance(value, str):
        return date.fromisoformat(text)
    if kind.name == "TIMESTAMP_LTZ" and isinstance(value, str):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    elif kind.name in ("INT", "BIGINT", "DOUBLE", "DECIMAL") and (price := parse_price(value)):
        return _number(price.amount, kind)
    raise ValueError(value)


def _number(amount: Decimal, kind: SqlType) -> int | float | Decimal:
    if kind.name == "DECIMAL":
        exact = Context(prec=kind.precision, traps=[Inexact, InvalidOperation])
        try:
            return exact.quantize(amount, Decimal(1).scaleb(-kind.scale))
        except DecimalException:
            raise ValueError(amount) from None
    if kind.name == "DOUBLE":
        if math.isfinite(float(amount)):
            return float(amount)
    elif amount == int(amount) and -(2 ** _BITS[kind.name]) <= amount < 2 ** _BITS[kind.name]:
        return int(amount)
    raise ValueError(amount)
