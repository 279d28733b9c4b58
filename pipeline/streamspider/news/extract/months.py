"""Days that name their month in any language, by Babel's locale data. It is loaded when needed."""

from __future__ import annotations

import pickle
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

BUDDHIST_ERA = 543
THAI = re.compile(r"[\u0e00-\u0e7f]")

_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?<![\d:])(?P<day>\d\d?)"
_ORDERS = [
    re.compile(pattern)
    for pattern in (
        rf"{_DAY}(?P<words>\D{{3,30}}|\D{{3,8}}\d\d?\D{{1,6}}){_YEAR}",  # 5 tháng 3, 2024
        rf"(?<!\d){_YEAR}(?P<words>\D{{3,30}}){_DAY}(?![\d:])\.?",
        rf"(?<!\S)(?P<words>[^\d\s]{{3,20}}) {_DAY},? {_YEAR}",
        rf"{_DAY}(?P<words> ?[\u0e00-\u0e7f.]{{3,12}} ?)(?P<year>[4-9]\d)(?![\d:.])",
    )
]
_BETWEEN_WORDS = re.compile(r"[\s,/'’،-]+")
_IGNORED = {**dict.fromkeys([*range(0x300, 0x370), ord(".")]), ord("ı"): "i"}
_MOST_WORDS = 4
# These spell their months otherwise than the language's main locale.
_VARIANTS = {"ar": ("ar_SY", "ar_DZ", "ar_MA"), "sr": ("sr_Latn",), "uz": ("uz_Cyrl",)}


class NamedDay(NamedTuple):
    start: int
    end: int
    year: int
    month: int
    day: int


def find_named_day(text: str, language: str) -> NamedDay | None:
    for order in _ORDERS:
        for match in order.finditer(text):
            words = [word for word in _BETWEEN_WORDS.split(_folded(match["words"])) if word]
            if not 0 < len(words) <= _MOST_WORDS:
                continue
            names = [*map(" ".join, pairwise(words)), *words]
            # Templates say "en" whatever their pages hold. But "5 votes in 2024" is English.
            foreign = not match["words"].isascii() or (
                len(words) == 1 and len(match[0]) > 0.4 * len(text)
            )
            for months in _tables(language, foreign):
                if month := next((months[name] for name in names if name in months), None):
                    year = int(match["year"])
                    year += 2500 - BUDDHIST_ERA if year < 100 else 0
                    return NamedDay(*match.span(), year, month, int(match["day"]))
    return None


def _tables(language: str, foreign: bool) -> Iterator[Mapping[str, int]]:
    if language not in ("", "en"):
        yield _months_of(language)
    elif foreign:
        yield _months_of_all()


@lru_cache(maxsize=256)
def _months_of(language: str) -> dict[str, int]:
    from babel import localedata

    months = {}
    for locale in filter(localedata.exists, (language, *_VARIANTS.get(language, ()))):
        # `load` would keep half a megabyte for each locale.
        with open(localedata.resolve_locale_filename(locale), "rb") as file:
            forms = pickle.load(file).get("months", {})
        for widths in forms.values():
            for names in (widths.get("wide"), widths.get("abbreviated")):
                if isinstance(names, dict):
                    for month, name in names.items():
                        last = _BETWEEN_WORDS.split(folded := _folded(name))[-1]  # "de març"
                        months[folded] = month
                        if last.isalpha() and len(last) > 3:
                            months.setdefault(last, month)
    return months


@cache
def _months_of_all() -> dict[str, int]:
    """Of the official languages, without names on which they differ, such as "listopad"."""
    from babel.core import get_global

    languages = {
        language.partition("_")[0]
        for spoken in get_global("territory_languages").values()
        for language, facts in spoken.items()
        if facts["official_status"] in ("official", "de_facto_official")
    }
    meanings: dict[str, set[int]] = {}
    for language in languages:
        for name, month in _months_of(language).items():
            if len(name) > 3 or not name.isascii():
                meanings.setdefault(name, set()).add(month)
    return {name: months.pop() for name, months in meanings.items() if len(months) == 1}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold().translate(_IGNORED)
