"""Tells an amount of money in a text."""

from __future__ import annotations

import re

_CURRENCY = r"(?:[$€£¥￥₹₽₩₺₪฿₫円元원]|zł|Kč|руб|\b(?:USD|EUR|GBP|CHF|CAD|AUD|SEK|PLN|kr|Rs|Rp)\b)"
_PRICE = re.compile(rf"{_CURRENCY}\.?\s?\d|\d\s?{_CURRENCY}")
_DIGIT = re.compile(r"\d")


def has_price(text: str) -> bool:
    return _DIGIT.search(text) is not None and _PRICE.search(text) is not None  # the first is quick
