"""Reads a number or a price from a field. What could mean two things is not read."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_LONGEST = 60
_CURRENCY = r"[A-Z]{0,3}[$€£¥₹₽₩₺₪฿₫₴₱₦円元원%]|[A-Z]{3}|zł|Kč|Ft|lei|руб\.?|[Kk]r\.?|Rs\.?|Rp|Fr\."
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<lead>{_CURRENCY}) ?)?(?P<late_sign>-?)"
    rf"(?P<digits>[0-9](?:[0-9.,'’ ]*[0-9])?)(?:[.,][-–])?(?: ?(?P<trail>{_CURRENCY}))?"
)
# Groups of two are Indian.
_DIGITS = re.compile(
    r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<group>[.,'’ ])(?:[0-9]{2,3}(?P=group))*[0-9]{3})"
    r"(?:(?!(?P=group))[.,](?P<fraction>[0-9]+))?"
)
_ONE_SEPARATOR = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_WITH_DECIMAL_POINT = {"$", "US$", "£", "¥", "₹", "円", "元", "원", "₩", "USD", "GBP"}


class Price(NamedTuple):
    amount: Decimal
    currency: str  # as it is written, or empty


def parse_price(value: object) -> Price | None:
    """Of a number, or of a text that is one amount, such as `£12.50` or `1.299,00 €`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        amount = Decimal(repr(value) if isinstance(value, float) else value)
        return Price(amount, "") if amount.is_finite() else None
    if not isinstance(value, str) or len(value.strip()) > _LONGEST:
        return None
    text = " ".join(unicodedata.normalize("NFKC", value).replace("−", "-").split())
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    lead, trail = found["lead"] or "", found["trail"] or ""
    if (digits := _plain_digits(found["digits"], lead, trail)) is None:
        return None
    sign = "-" if "-" in found["sign"] + found["late_sign"] else ""
    return Price(Decimal(sign + digits), lead + trail)


def _plain_digits(digits: str, lead: str, trail: str) -> str | None:
    if one := _ONE_SEPARATOR.fullmatch(digits):
        has_point = not _WITH_DECIMAL_POINT.isdisjoint((lead, trail))
        if one[1] == ",":
            return digits.replace(",", "") if has_point or lead else None
        if has_point or (not lead and trail in ("", "%")):
            return digits
        return None if lead else digits.replace(".", "")
    if not (found := _DIGITS.fullmatch(digits)):
        return None
    whole = re.sub("[^0-9]", "", found["whole"])
    return f"{whole}.{found['fraction']}" if found["fraction"] else whole
