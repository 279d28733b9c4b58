"""The messages of every page as their scripts take them: rows, laid end to end in flat lists.

Decoding an object for each page would cost Redis more than the page's writes do.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from streamspider.frontier.messages import Acknowledgement, Lease, Parcel

_CALL_BYTES = 64 * 1024


def lease(row: list[Any]) -> Lease:
    token, task, version, scope_version, domain, gap, raw, troubled, cookies, high, era = row[:11]
    return Lease(
        token.decode(),
        task.decode(),
        int(version),
        scope_version,
        domain.decode(errors="replace"),
        gap / 1000,
        bool(raw),
        bool(troubled),
        cookies.decode(),
        high,
        row[11:],
        era,
    )


def link_calls(parcels: Sequence[Parcel]) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Arguments of a bounded size for `add_links`, each with the numbers of the parcels in it.

    A call counts against Redis's memory, so a large one could be refused for ever by a Redis
    that has nothing to spill.
    """
    numbers: list[int] = []
    call: dict[str, list[Any]] = {"parcels": [], "keys": [], "entries": []}
    size = 0
    for number, parcel in enumerate(parcels):
        start, entries = 0, parcel["entries"]
        place = parcel["task"], parcel["domain"], parcel["pool"], parcel["priority"]
        for end, entry in enumerate(entries, 1):
            size += len(entry)
            if size >= _CALL_BYTES or end == len(entries):
                numbers.append(number)
                call["parcels"] += parcel["token"], *place, parcel["stage"], end - start
                call["keys"] += parcel["keys"][start:end]
                call["entries"] += entries[start:end]
                start = end
            if size >= _CALL_BYTES:
                yield numbers, call
                numbers, call, size = [], {name: [] for name in call}, 0
    if numbers:
        yield numbers, call


def acknowledgements(reports: Sequence[Acknowledgement]) -> dict[str, Any]:
    """The arguments of `acknowledge`. Pages that count alike share one tally."""
    rows: list[Any] = []
    settled: list[Any] = []
    tallies: dict[tuple[Any, ...], int] = {}
    for report in reports:
        for one in report["settled"]:
            tally = tallies.setdefault((one["stage"], *one["counts"].items()), len(tallies) + 1)
            settled += one["index"], tally, one.get("log", False)
            settled += one.get("junk", False), one.get("pushes") or False
        rest: dict[str, Any] = dict(report.get("release", {}))
        rows += report["token"], len(report["settled"]), "release" in report
        rows += rest.pop("ended_ago", False), rest.pop("successes", 0) > 0
        rows += rest.pop("origin", False), rest.pop("crawl_delay", False)
        if not rest.get("origins"):
            rest.pop("origins", None)
        rows.append(rest or False)
    return {
        "reports": rows,
        "settled": settled,
        "tallies": [{"stage": stage, "counts": dict(counts)} for stage, *counts in tallies],
    }
