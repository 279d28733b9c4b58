"""Publish times as sites write them. What is not stated is never guessed."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from streamspider.news.extract.months import BUDDHIST_ERA, THAI, find_named_day

MAX_DATE_TEXT = 1000

# The commonest languages, which need no locale data.
_MONTH_NAMES = (
    "jan january januar janvier janv enero ene gennaio janeiro januari",
    "feb february februar février févr febrero febbraio fevereiro fev februari",
    "mar march märz mars marzo março maart",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet juil julio luglio julho",
    "aug august août agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct october oktober okt octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
# CST and IST are left out: each names several zones.
_ZONE_HOURS = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "mez": 1,
    "mesz": 2,
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "msk": 3,
    "hkt": 8,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
}
_UNIT_SECONDS = {
    **dict.fromkeys(("秒", "秒钟", "s", "sec", "second"), 1),
    **dict.fromkeys(("分", "分钟", "分鐘", "m", "min", "minute"), 60),
    **dict.fromkeys(("小时", "小時", "h", "hr", "hour"), 3600),
    **dict.fromkeys(("天", "日", "d", "day"), 86400),
    **dict.fromkeys(("周", "週", "星期", "w", "week"), 7 * 86400),
    **dict.fromkeys(("月", "month"), 30 * 86400),
}
_AFTERNOON_BELOW = {"中午": 3, "下午": 12, "傍晚": 12, "晚上": 13, "晚间": 13, "晚": 13}
_AFTERNOON_BELOW |= {"午後": 12, "오후": 12}
_DAYS_BACK = {"今天": 0, "今日": 0, "today": 0, "昨天": 1, "昨日": 1, "yesterday": 1, "前天": 2}
_COUNTS = {"a": 1, "an": 1, "one": 1, "半": 0.5, "两": 2, "兩": 2}
_COUNTS.update({digit: n for n, digit in enumerate("一二三四五六七八九十", 1)})

_MONTH = rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_FULL_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_YEAR} ?[-/.年년 ] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)"
        r"(?: ?[日号號일]|(?!\d)|(?=\d\d:))",
        rf"(?<![\d:]){_DAY}\.?[ -](?:de |of )?{_MONTH},?[ -](?:de )?"
        r"(?P<year>(?:19|20)\d\d|\d\d(?= \d\d?:))(?!\d)",
        rf"\b{_MONTH} {_DAY}(?:, ?| ){_YEAR}(?!\d)",
        rf"(?<![\d.])(?P<first>\d\d?)(?P<mark>[/-]|\. ?)(?P<second>\d\d?)(?P=mark){_YEAR}(?!\d)",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=$|[t ]\d)",
    )
]
_DATES_WITHOUT_YEAR = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号號]",
        r"(?<![\d/-])(?P<month>\d\d)-(?P<day>\d\d)(?= \d\d?:|$)",
        r"(?<![\d/-])(?P<first>\d\d?)(?P<mark>/)(?P<second>\d\d?)(?= \d\d?:)",
        rf"\b{_MONTH} {_DAY}\b(?!:)",
        rf"(?<![\d:]){_DAY}\.? (?:de )?{_MONTH}",
    )
]
_CLOCK = (
    r"(?P<part>凌晨|早上|上午|中午|下午|傍晚|晚上|晚间|晚|早|午[前後]|오[전후])? ?"
    r"(?:(?<!\d)|(?<=[-/]\d\d))(?P<hour>\d\d?)"
    r"(?:(?: ?[:时時点點] ?|h|\.(?=\d\d ?(?:[ap]m|uhr)))(?P<minute>\d\d?)分?"
    r"|[时時点點]|(?= ?[ap]\.?m\b))(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?: ?uhr)?"
    rf"(?: ?\(?(?P<zone>{'|'.join(_ZONE_HOURS)}|cst|et)\b\)?)?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]))?"
)
_CLOCK_AFTER = re.compile(
    rf"(?:[ t,.|·•@/–—-]|at|um|à|a las|alle|às|om|\(?(?:星期|周|週).\)?){{0,6}}?{_CLOCK}"
)
# After words that are not known, such as "г. в" or "เวลา". A dot may stand for the colon.
_WORDS_TO_CLOCK = re.compile(r"\D{1,14}(?=\d\d?[:.]\d\d(?!\d|\.\d))")
_BUDDHIST_YEAR = re.compile(r"(?<![\d.,])25[3-9]\d(?!\d)|(?<=\D\.)25[3-9]\d(?!\d)")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_CLOCK_BEFORE = re.compile(rf"{_CLOCK}[ ,|·•–-]*(?:on )?(?:[a-z]{{3,9}}\.?,? )?$")
_AGO = re.compile(
    rf"(?<![\d十])(?P<count>\d{{1,4}}|\b(?:an?|one)\b|[半两兩一二三四五六七八九十]) ?[个個]?"
    rf"(?P<unit>{'|'.join(_UNIT_SECONDS)})s? ?(?:[之以]?前|ago\b)|刚刚|剛剛|\bjust now\b"
)
_NAMED_DAY = re.compile(r"今天|今日|昨天|昨日|前天|\btoday\b|\byesterday\b")
_EPOCH = re.compile(r"1\d{9}(?:\d{3})?")
_PACKED = re.compile(r"20\d{12}")
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
# As Java and the shell print it.
_YEAR_LAST = re.compile(r"^[a-z]{3} ([a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$")
_IN_URL = re.compile(
    r"(?<=[/_t-])((?:19|20)\d\d)[/_-]?(0[1-9]|1[0-2])[/_-]?(0[1-9]|[12]\d|3[01])(?![\da-f])"
)
_IN_NUMERALS = re.compile(
    "([〇○零一二三四五六七八九]{4})年([一二三四五六七八九十]{1,2})月([一二三四五六七八九十]{1,3})日"
)
_NUMERALS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_CHINA = timezone(timedelta(hours=8))


@dataclass(frozen=True, slots=True)
class Clock:
    """What a page's dates are read against."""

    now: datetime  # of the fetch, with a zone
    zone: tzinfo | None = None
    order: str = ""  # "dmy" or "mdy", for 03/05/2024
    language: str = ""  # of the page


@dataclass(frozen=True, slots=True)
class Found:
    when: datetime  # naive if no zone is known
    raw: str
    has_time: bool
    complete: bool = True  # states its year


def find_date(text: str, clock: Clock) -> Found | None:
    """The first date in a short text. One with a year wins over a relative or yearless one."""
    text = " ".join(text[:MAX_DATE_TEXT].split())
    plain = text if text.isascii() else _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    if "25" in plain and (clock.language in ("th", "lo") or THAI.search(plain)):
        plain = _BUDDHIST_YEAR.sub(lambda year: str(int(year[0]) - BUDDHIST_ERA), plain)
    try:
        found = _machine_date(plain, clock) or _written_date(plain, clock)
    except (ValueError, OverflowError):  # 31 February, 25 o'clock
        return None
    if found and plain != text and (at := plain.find(found.raw)) >= 0:
        return replace(found, raw=text[at : at + len(found.raw)])
    return found


def date_in_url(url: str, clock: Clock) -> Found | None:
    match = _IN_URL.search(url, url.find("/", 8))
    found = find_date("-".join(match.groups()), clock) if match else None
    return Found(found.when, match[0], has_time=False) if match and found else None


def _machine_date(text: str, clock: Clock) -> Found | None:
    if _EPOCH.fullmatch(text):
        return Found(datetime.fromtimestamp(int(text[:10]), clock.zone or UTC), text, True)
    if _PACKED.fullmatch(text):
        when = datetime.strptime(text, "%Y%m%d%H%M%S")
    elif _ISO.match(text) and text[10:11] in ("", "T", " "):
        try:
            when = datetime.fromisoformat(text)
        except ValueError:
            return None
    else:
        return None
    return Found(when if when.tzinfo else when.replace(tzinfo=clock.zone), text, len(text) > 10)


def _written_date(raw: str, clock: Clock) -> Found | None:
    text = unicodedata.normalize("NFKC", raw).lower()
    text = _YEAR_LAST.sub(r"\1 \3 \2", text)
    if numerals := _IN_NUMERALS.search(text):
        digits = "{}年{}月{}日".format(*map(_in_digits, numerals.groups()))
        found = _written_date(text.replace(numerals[0], digits), clock)
        return found and replace(found, raw=found.raw.replace(digits, numerals[0]))
    local_now = clock.now.astimezone(clock.zone or (UTC if text.isascii() else _CHINA))
    if match := _first(_FULL_DATES, text):
        day = _day(match, clock, local_now)
    elif found := _foreign_date(raw, text, clock):
        return found
    elif match := _AGO.search(text):
        count = _COUNTS.get(match["count"]) or int(match["count"] or 0)
        ago = timedelta(seconds=count * _UNIT_SECONDS.get(match["unit"], 0))
        when = (clock.now - ago).astimezone(clock.zone or UTC).replace(microsecond=0)
        return Found(when, match[0], has_time=True, complete=False)
    elif match := _first(_DATES_WITHOUT_YEAR, text):
        day = _day(match, clock, local_now)
    elif match := _NAMED_DAY.search(text):
        day = datetime(*(local_now - timedelta(days=_DAYS_BACK[match[0]])).timetuple()[:3])
    else:
        return None
    if day is None:
        return None
    start, end = match.span()
    time = _CLOCK_AFTER.match(text, end) or _CLOCK_BEFORE.search(text, max(0, start - 40), start)
    if time:
        start, end = min(start, time.start()), max(end, time.end())
    when = _at(day, time, clock) if time else day.replace(tzinfo=clock.zone)
    shown = raw[start:end].strip() if len(raw) == len(text) else text[start:end].strip()
    return Found(when, shown, bool(time), complete="year" in match.groupdict())


def _foreign_date(raw: str, text: str, clock: Clock) -> Found | None:
    named = find_named_day(text, clock.language)
    if named is None:
        return None
    start, end = named[:2]
    day = datetime(named.year, named.month, named.day)
    if words := _WORDS_TO_CLOCK.match(text, end):
        time = _CLOCK_AFTER.match(text.replace(".", ":"), words.end())
    else:
        time = _CLOCK_BEFORE.search(text, max(0, start - 40), start)
    if time:
        start, end = min(start, time.start()), max(end, time.end())
    when = _at(day, time, clock) if time else day.replace(tzinfo=clock.zone)
    return Found(when, (raw if len(raw) == len(text) else text)[start:end].strip(), bool(time))


def _in_digits(numerals: str) -> str:
    tens, ten, ones = numerals.translate(_NUMERALS).partition("十")
    return f"{tens or 1}{ones[:1].strip('十') or 0}" if ten else tens


def _first(patterns: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    matches = (match for pattern in patterns if (match := pattern.search(text)))
    return min(matches, key=re.Match.start, default=None)


def _day(match: re.Match[str], clock: Clock, local_now: datetime) -> datetime | None:
    parts = match.groupdict()
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        order = clock.order or ("dmy" if parts["mark"][0] == "." else "")
        if first > 12 or second > 12 or first == second:
            order = "dmy" if first > 12 else "mdy"
        if not order:
            return None
        day, month = (first, second) if order == "dmy" else (second, first)
    else:
        day = int(parts["day"])
        month = _MONTHS[parts["name"]] if "name" in parts else int(parts["month"])
    if "year" in parts:
        year = int(parts["year"])
        return datetime(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)
    # The site may be a day ahead of us.
    tomorrow = local_now + timedelta(days=1)
    year = tomorrow.year - ((month, day) > (tomorrow.month, tomorrow.day))
    return datetime(year - year % 4 if (month, day) == (2, 29) else year, month, day)


def _at(day: datetime, time: re.Match[str], clock: Clock) -> datetime:
    hour, part = int(time["hour"]), time["part"] or ""
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"] == "p")
    elif part == "凌晨":
        hour %= 12
    elif hour < _AFTERNOON_BELOW.get(part, 0):
        hour += 12
    zone = clock.zone
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        zone = timezone(offset if time["sign"] == "+" else -offset)
    elif time["zone"] == "et":
        from zoneinfo import ZoneInfo

        zone = ZoneInfo("America/New_York")
    elif time["zone"] in _ZONE_HOURS:
        zone = timezone(timedelta(hours=_ZONE_HOURS[time["zone"]]))
    elif "北京时间" in time.string:
        zone = _CHINA
    if hour == 24:
        day, hour = day + timedelta(days=1), 0
    minute, second = int(time["minute"] or 0), int(time["second"] or 0)
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=zone)
