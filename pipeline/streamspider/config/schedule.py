"""Durations and schedules as people write them: `15m`, `1h 30m`, `0 6 * * *`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        7 * 86400: "w week weeks",
        365 * 86400: "y year years",
    }.items()
    for name in names.split()
}
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) *([a-z]+) *")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?", re.IGNORECASE)
_LONGEST_S = 200 * _UNITS["y"]


def parse_duration(text: str) -> float:
    """Seconds. Raises ValueError with a message for the user."""
    spelling = text.strip().lower()
    parts = _PART.findall(spelling)
    if not parts or _PART.sub("", spelling) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f'"{text}" is not a duration such as 30s, 15m, 2h or 7d')
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if seconds > _LONGEST_S:
        raise ValueError(f'"{text}" is longer than 200 years')
    return seconds


@dataclass(frozen=True)
class Schedule:
    interval: float = 0.0
    cron: str = ""
    zone: tzinfo = UTC

    def first(self, now: float) -> float:
        """An interval starts at once; a cron expression waits for its time."""
        return self.after(now) if self.cron else now

    def after(self, moment: float) -> float:
        if not self.cron:
            return moment + self.interval
        return next(CronSim(self.cron, datetime.fromtimestamp(moment, self.zone))).timestamp()


def parse_schedule(text: str, timezone: str = "") -> Schedule:
    """A duration, or a cron expression read in `timezone` (UTC if empty). Raises ValueError."""
    if len(text.split()) < 5 or not _PART.sub("", text.strip().lower()):
        try:
            interval = parse_duration(text)
        except ValueError as error:
            raise ValueError(f'{error}, nor a cron expression such as "0 6 * * *"') from None
        if interval < 1:
            raise ValueError(f'"{text}" is shorter than one second')
        return Schedule(interval=interval)
    schedule = Schedule(cron=text.strip(), zone=_zone(timezone))
    try:
        schedule.after(datetime.now(UTC).timestamp())
    except (CronSimError, StopIteration, ValueError) as error:
        reason = str(error).lower() or "it never comes"
        raise ValueError(f'"{text}" is not a cron expression ({reason})') from None
    return schedule


def _zone(name: str) -> tzinfo:
    try:
        if offset := _OFFSET.fullmatch(name):
            spelling = f"{offset[1]}{int(offset[2]):02}{offset[3] or '00'}"
            return datetime.strptime(spelling, "%z").tzinfo or UTC
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise ValueError(f'"{name}" is not a time zone such as Asia/Shanghai') from None
