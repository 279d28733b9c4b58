"""`prune` and `retention`."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from streamspider.cli.inputs import backend_of
from streamspider.cli.progress import Progress
from streamspider.cli.terminal import say, show
from streamspider.config.schedule import parse_duration
from streamspider.errors import InputError

_NEVER, _OFF = "never", "off"
_SHORTEST_RETENTION_S = 3600  # a stream reader that starts looks for the last minutes' pages
_SILENT_S = 1.0
_REDRAW_S = 0.2


def prune(flags: Namespace) -> None:
    from streamspider.store.prune import SHRINKING, kinds

    cutoffs = _cutoffs(flags.older_than, kinds(), datetime.now(UTC))
    progress, due = Progress(), time.monotonic() + _SILENT_S

    def report(name: str, count: int, share: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW_S
        if name == SHRINKING:
            progress.text(f"{share:.0%} through shrinking the file: {count:,} MB freed")
        else:
            progress.text(f"{share:.0%} through {name}: {count:,} deleted")

    with backend_of(flags) as backend:
        try:
            deleted = backend.store.prune(cutoffs, report)
        finally:
            progress.clear()
    counts = ", ".join(f"{count:,} {name}" for name, count in deleted.items())
    say(f"Deleted {counts or 'nothing'}.")


def _cutoffs(given: Sequence[str], kinds: Sequence[str], now: datetime) -> dict[str, datetime]:
    """An age without a kind is for all that have none of their own."""
    named: dict[str, datetime | None] = {}
    for text in (part for one in given for part in one.split(",")):
        kind, _, age = (word.strip() for word in text.rpartition("="))
        if kind and kind not in kinds:
            raise InputError(f"--older-than: {kind!r} is no kind: choose from {', '.join(kinds)}")
        try:
            cutoff = None if age == _NEVER else now - timedelta(seconds=parse_duration(age))
        except ValueError as error:
            raise InputError(f"--older-than: {error}") from None
        if kind and named.get(kind, cutoff) != cutoff:
            raise InputError(f"--older-than gives {kind} two ages: leave one out")
        named[kind] = cutoff
    cutoffs = {kind: one for kind in kinds if (one := named.get(kind, named.get("")))}
    if "bodies" in named and "pages" in cutoffs:
        if "bodies" not in cutoffs or cutoffs["bodies"] < cutoffs["pages"]:
            raise InputError(
                "--older-than: a body is deleted with its page, so keep pages at least as long"
            )
    elif "bodies" not in named:
        cutoffs.pop("bodies", None)
    return cutoffs


def retention(flags: Namespace) -> None:
    age = None if flags.age is None else _retention_age(flags.age.strip())
    with backend_of(flags) as backend:
        if age is None:
            show(backend.frontier.notes.retention() or _OFF)
            return
        backend.frontier.notes.note_retention(age)
        backend.wait_until_saved()
    if age:
        say(f"A running job now deletes rounds that found nothing new once they are {age} old.")
    else:
        say("All rounds are kept from now on.")


def _retention_age(text: str) -> str:
    if text.lower() in (_OFF, _NEVER):
        return ""
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise InputError(f"{error}, nor {_OFF}") from None
    if seconds < _SHORTEST_RETENTION_S:
        raise InputError(f"a retention of {text} is too short: give at least 1h")
    return text
