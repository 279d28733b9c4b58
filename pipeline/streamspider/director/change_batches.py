"""A look's changes as the bodies of webhooks: the message `Changes` of `streamspider.proto`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import NamedTuple

from streamspider.health import noted_warnings
from streamspider.model import Change, Event, Json
from streamspider.store.watches.reading import Changes, Watch
from streamspider.watch.diff import diff_text

MOST_ROWS = 200
MOST_BYTES = 1_000_000  # nginx takes 1 MiB unless it is told otherwise
_BYTES_OF_ROWS = 900_000
_LONGEST_TEXT = 5000  # JSON takes up to 12 bytes for a character


class Batch(NamedTuple):
    cursor: int
    body: Json


def batches(
    changes: Changes, name: str, event: Event, counts: Mapping[str, int], sent: int
) -> Iterator[Batch]:
    """Those past the cursor `sent`. A look is always divided alike, so a repeat has the same id."""
    watch = changes.find(name)
    if watch is None:
        return
    first = next(changes.oldest_first(name, look=event.task), None)
    warning = "\n".join(noted_warnings(counts))

    def batch(rows: list[Json], after: int, cursor: int, is_last: bool) -> Batch:
        # With all the fields of an event, for a receiver that reads them whatever the kind.
        body = asdict(event) | {
            "id": f"{event.task}/{after}-{cursor}",
            "kind": "changes",
            "at": event.at.isoformat(),
            "watch": name,
            "after": after,
            "cursor": cursor,
            "first_look": bool(first and first.cursor == 1),
            "last": is_last,
            "warning": _cut(warning) or None,
            "changes": rows,
        }
        return Batch(cursor, body)

    if first is None:
        if _is_latest(changes, watch, event.task):  # or a later look tells where the watch stands
            yield batch([], watch.cursor, watch.cursor, is_last=True)
        return
    rows: list[Json] = []
    total = 0
    for change in changes.oldest_first(name, look=event.task, after=sent):
        row, size = _row(change)
        if rows and (
            len(rows) == MOST_ROWS
            or total + size > _BYTES_OF_ROWS
            or change.cursor != rows[-1]["cursor"] + 1
        ):
            yield batch(rows, rows[0]["cursor"] - 1, rows[-1]["cursor"], is_last=False)
            rows, total = [], 0
        rows.append(row)
        total += size
    if rows:
        yield batch(rows, rows[0]["cursor"] - 1, rows[-1]["cursor"], is_last=True)


def _is_latest(changes: Changes, watch: Watch, look: str) -> bool:
    if watch.last_look != look or watch.looked_at is None:
        return False
    newest = changes.newest_first(watch.name, before=watch.cursor + 1, limit=1).rows
    return all(change.at <= watch.looked_at for change in newest)


def _row(change: Change) -> tuple[Json, int]:
    diff = diff_text(change.before, change.after) if change.change == "changed" else ""
    texts = {"url": change.url, "key": change.key, "stage": change.stage, "reason": change.reason}
    row = {
        "cursor": change.cursor,
        "change": change.change,
        **texts,
        "at": change.at.isoformat(),
        "before": change.before,
        "after": change.after,
        "diff": _cut(diff),
        "meta": change.meta,
        "truncated": False,
    }
    if (size := _size(row)) > _BYTES_OF_ROWS:
        row |= {name: _cut(text) for name, text in texts.items()}
        row |= {"before": None, "after": None, "truncated": True}
        size = _size(row)
    return row, size


def _size(row: Json) -> int:
    return len(json.dumps(row)) + len(", ")


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
