"""A verdict and its warnings in words, alike wherever they are shown."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from streamspider.model import WARNING, TaskHealth


def times(count: int, text: str) -> str:
    return f"{count:,} x {text}"


def with_prefix(counts: Mapping[str, int], prefix: str) -> dict[str, int]:
    """The counts whose names begin so, by the rest of their names."""
    return {name.removeprefix(prefix): n for name, n in counts.items() if name.startswith(prefix)}


def noted_warnings(counts: Mapping[str, int]) -> list[str]:
    """Those that a spider or a watch has put among a task's counts."""
    return [times(count, text) for text, count in with_prefix(counts, WARNING).items()]


def described(health: TaskHealth) -> str:
    """One line, with local times."""
    if health.state == "warnings":
        more = len(health.warnings) - 1
        start = "failed" if health.failed else "ended with warnings"
        return f"{start}: {health.reason}" + (f" (and {more} more)" if more else "")
    since = f" since {_clock(health.since)}" if health.since else ""
    reason = f": {health.reason}" if health.reason else ""
    until = f"; next at {_clock(health.until)}" if health.until else ""
    return f"{health.state}{since}{reason}{until}"


def _clock(moment: datetime) -> str:
    local = moment.astimezone()
    is_today = local.date() == datetime.now().astimezone().date()
    return f"{local:%H:%M:%S}" if is_today else f"{local:%Y-%m-%d %H:%M:%S}"
