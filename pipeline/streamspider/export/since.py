"""What `--since` means: digits alone are a cursor, a duration is an age, and the rest is a time."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from streamspider.config.schedule import parse_duration
from streamspider.errors import InputError

Since = int | str | date | timedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK = re.compile(r"\d\d?(?::\d\d){1,2}(?: ?[ap]m)?|\d\d? ?[ap]m")
_DAY = re.compile(
    rf"(today|yesterday|(?:last )?(?:{'|'.join(_WEEKDAYS)}))(?:,?(?: at)? ({_CLOCK.pattern}))?"
)
_DAY_OF_MONTH = re.compile(r"[a-z]{3,9} \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? [a-z]{3,9}")
_MAX_LENGTH = 100


def parse_since(given: Since, now: datetime) -> int | datetime:
    """A cursor, or a time with a zone. One that has none is on this machine's clock."""
    try:
        found = _read(given.strip(), now) if isinstance(given, str) else given
        if isinstance(found, timedelta):
            found = now - found
        if isinstance(found, datetime):
            return found.astimezone(UTC)
        if isinstance(found, date):
            return datetime.combine(found, time()).astimezone(UTC)
        if type(found) is int and found >= 0:
            return found
    except InputError:
        raise
    except (ValueError, ArithmeticError):
        pass
    raise InputError(
        f"--since {given!r:.100} is not a time such as 2025-03-05 14:30, an age such as 2d,"
        " or the cursor of a change"
    )


def _read(text: str, now: datetime) -> int | date | timedelta:
    if len(text) > _MAX_LENGTH:
        raise ValueError
    if text.isdecimal():
        return int(text)
    if re.fullmatch(r"@\d+(?:\.\d+)?", text):
        return datetime.fromtimestamp(float(text[1:]), UTC)
    words = " ".join(text.lower().split())
    if moment := _last(words, now.astimezone().replace(tzinfo=None)):
        return moment
    age = re.sub(r"^(?:an?|one|last) (?=[a-z])", "1 ", words.removesuffix(" ago"))
    age = age.removeprefix("last ")
    if months := re.fullmatch(r"(\d+) ?months?", age):
        return now - relativedelta(months=int(months[1]))
    with suppress(ValueError):
        return timedelta(seconds=parse_duration(age))
    return _time(text.upper())


def _last(words: str, now: datetime) -> datetime | None:
    """The last time that it was such a day or time of day."""
    today = datetime.combine(now, time())
    if _CLOCK.fullmatch(words):
        moment = parser.parse(words, default=today)
        return moment - timedelta(days=moment > now)
    if found := _DAY.fullmatch(words):
        name = found[1].removeprefix("last ")
        days = int(name == "yesterday")
        if name in _WEEKDAYS:
            days = (today.weekday() - _WEEKDAYS.index(name)) % 7 or 7 * (name != found[1])
        return parser.parse(found[2] or "0:00", default=today - timedelta(days=days))
    if _DAY_OF_MONTH.fullmatch(words) and any(map(parser.parserinfo().month, words.split())):
        day = parser.parse(words, default=datetime(2000, 1, 1))
        if day.year == 2000 and str(day.day) in words:  # else its number was taken for a year
            return day.replace(year=today.year - (day.timetuple()[1:3] > today.timetuple()[1:3]))
    return None


def _time(text: str) -> datetime:
    spelled = re.sub(r"(?:UTC|GMT) ?(?=[+-])", "", text)  # dateutil takes UTC+8 for eight behind

    def read(year: int, month: int, day_first: bool = False) -> datetime:
        default = datetime(year, month, 1)
        return parser.parse(spelled, default=default, dayfirst=day_first, tzinfos=_offset)

    moment = read(2000, 1)
    if moment != read(2004, 3) or f"{moment.year:04}" not in text:  # it has no year or no month
        raise ValueError
    if not re.match(r"\d{4}", text) and moment != read(2000, 1, day_first=True):
        raise InputError(
            f"--since {text!r} can be read in two ways: put the year first, as in {moment:%Y-%m-%d}"
        )
    return moment


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise InputError(f"--since: {zone} is not a clear time zone: give one such as +01:00")
    return seconds
