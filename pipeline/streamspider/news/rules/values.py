"""The check for each plain value of a rule file. Each raises ValueError with advice."""

from __future__ import annotations

import re
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from streamspider.config.declare import number, one_of, switch
from streamspider.config.patterns import compile_pattern
from streamspider.config.schedule import parse_duration, parse_schedule
from streamspider.config.settings import header_line, webhook_url
from streamspider.parse.urls import seed_url


def _name(value: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", value):
        raise ValueError('use up to 60 letters, digits, "_", "." and "-", such as daily-news')
    return value


def _start(value: str) -> str:
    if re.search(r"[\s,;，；]\s*https?://", value, re.IGNORECASE):
        raise ValueError("write several addresses as a list: [first, second]")
    return seed_url(value, routes=True)


def _pattern(value: str) -> str:
    compile_pattern(value)
    if not value.isascii() or " " in value:
        raise ValueError(
            f'"{value}" cannot match, as addresses hold no spaces and only ASCII; '
            "write several patterns as ['a', 'b'], and other characters as %E6%96%B0"
        )
    return value


def _timezone(value: str) -> str:
    offset = re.fullmatch(r"(?:UTC|GMT)? *([+-])0?(\d\d?)(?::?00)?", value.upper())
    if offset:  # these names have the opposite sign
        value = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{offset[2]}"
    if re.fullmatch(r"[A-Z][a-z]+/[A-Z][a-z]+", value):  # listing all zones is slow
        try:
            return zoneinfo.ZoneInfo(value).key
        except zoneinfo.ZoneInfoNotFoundError:
            pass
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    wanted = value.lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    near = [zone for zone in zones if zone.endswith(f"/{wanted}")]
    near = ["asia/shanghai"] if "beijing" in wanted else near or get_close_matches(wanted, zones, 1)
    hint = f'did you mean "{zones[near[0]]}"?' if near else "write one such as Asia/Shanghai"
    raise ValueError(f'"{value}" is not a time zone; {hint}')


def _delay(value: str) -> float:
    seconds = parse_duration(value.lower()) if re.fullmatch(r"[\d. ]+[A-Za-z]+", value) else value
    return float(number(0, 3600)(seconds))


def _max_age(value: str) -> float:
    if re.fullmatch(r"[\d.]+", value):
        raise ValueError(f'give a unit, as in "{value}d" or "{value}h"')
    return parse_duration(value.lower())


def _recheck(value: str) -> float:
    if value.lower() in ("0", "no", "off", "false", "never"):
        return 0.0
    if value.lower() in ("yes", "on", "true", "always"):
        raise ValueError('say for how long, as in "recheck: 2d"')
    return _max_age(value)


def _every(value: str) -> str:
    parse_schedule(value.lower(), "")
    return value.lower()


def _render(value: str) -> str:
    with suppress(ValueError):
        return "always" if switch(value) else "never"
    return str(one_of("never", "auto", "always")(value))


Check = Callable[[str], Any]
SINGLE: dict[str, Check] = {
    "name": _name,
    "every": _every,
    "timezone": _timezone,
    "delay": _delay,
    "connections": number(1, 64, whole=True),
    "date_order": one_of("dmy", "mdy"),
    "max_age": _max_age,
    "max_pages": number(1, 10**6, whole=True),
    "depth": number(0, 1000, whole=True),
    "scope": one_of("site", "domain", "prefix", "any"),
    "discover": switch,
    "cookies": switch,
    "render": _render,
    "recheck": _recheck,
    "webhook": webhook_url,
}
SEVERAL: dict[str, Check] = {
    "start": _start,
    "follow": _pattern,
    "articles": _pattern,
    "ignore": _pattern,
    "headers": header_line,
}
