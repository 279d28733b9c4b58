"""One look, for the length of a transaction in which nobody else can touch its watch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, insert, select, update

from streamspider.store.database import AnyRow
from streamspider.store.statements import BulkInsert, Values
from streamspider.store.values import from_json, to_json
from streamspider.store.watches.fields import columns_of, fields_of
from streamspider.store.watches.state import Progress
from streamspider.store.watches.tables import changes, watches

BATCH = 200
_LARGE = 100_000
_add_changes = BulkInsert(changes)


def locked_watch(connection: Connection, name: str) -> AnyRow | None:
    query = select(watches).where(watches.c.name == name).with_for_update()
    return connection.execute(query).first()


def begin_look(
    connection: Connection, name: str, task: str, progress: Progress, after: str | None
) -> bool:
    """False if another look than `after` has begun meanwhile."""
    values = {"look": task, "progress": to_json(asdict(progress))}
    if (row := locked_watch(connection, name)) is None:
        connection.execute(insert(watches).values(name=name, changes=0, looks=0, **values))
    elif row.look == after:
        connection.execute(update(watches).where(watches.c.name == name).values(values))
    return row is None or row.look in (after, task)


class Look:
    def __init__(
        self, connection: Connection, watch: AnyRow, is_forbidden: Callable[[str], bool]
    ) -> None:
        self.connection, self.watch = connection, watch
        self.is_forbidden = is_forbidden  # a URL, by its site's robots.txt
        self.name: str = watch.name
        self.task: str = watch.look
        self.progress = Progress(**from_json(watch.progress))
        self._serial: int = watch.changes
        self._changes: list[Values] = []

    def rows(self, query: Select[Any]) -> Sequence[AnyRow]:
        return self.connection.execute(query).all()

    def next_rows(self, query: Select[Any], order: ColumnElement[int]) -> Sequence[AnyRow]:
        """The phase's next batch. `order` is unique among these rows, and one of their columns."""
        if (after := self.progress.after) is not None:
            query = query.where(order > after)
        rows = self.rows(query.order_by(order).limit(BATCH))
        if rows:
            self.progress.after = rows[-1]._mapping[order]
        return rows

    def add_change(self, kind: str, before: str | None, after: str | None, **values: Any) -> int:
        """Returns its serial."""
        self._serial += 1
        self.progress.count(kind)
        place = {"watch": self.name, "serial": self._serial, "task": self.task, "kind": kind}
        fields = columns_of(before, after, packs=self.progress.packs)
        when = {"changed_at": datetime.now(UTC)}
        self._changes.append({**place, **when, "reason": None, **fields, **values})
        return self._serial

    def add_gone(self, serial: int, url: str, reason: str) -> int:
        """`serial` is that of the item's last change. Returns the item's size."""
        last, before = self.change_at(serial)
        names = {name: getattr(last, name) for name in ("stage", "item_key", "key_hash", "meta")}
        self.add_change("gone", before, None, **names, url=url, reason=reason)
        return len(before)

    def change_at(self, serial: int) -> tuple[AnyRow, str]:
        """A change that is no `gone`, and its item as JSON."""
        (row,) = self.rows(select(changes).filter_by(watch=self.name, serial=serial))
        _, after = fields_of(row)
        assert after is not None
        return row, after

    def write_changes(self) -> None:
        # Two large items in one statement would not fit MySQL's packet.
        large = {
            one["serial"]: one["before_fields"]
            for one in self._changes
            if len(one["before_fields"] or "") > _LARGE
        }
        rows = [
            one | {"before_fields": None} if one["serial"] in large else one
            for one in self._changes
        ]
        _add_changes(self.connection, rows)
        for serial, before in large.items():
            its = changes.c.watch == self.name, changes.c.serial == serial
            self.connection.execute(update(changes).where(*its).values(before_fields=before))
        self._changes = []

    def update_watch(self, **values: Any) -> None:
        self.connection.execute(update(watches).where(watches.c.name == self.name).values(values))

    def save(self) -> None:
        self.write_changes()
        self.update_watch(changes=self._serial, progress=to_json(asdict(self.progress)))
