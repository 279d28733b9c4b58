"""Records the items that are new or have changed: one row for each key."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import zstandard
from sqlalchemy import bindparam, func, select, update

from streamspider.model import Json
from streamspider.store.database import AnyRow
from streamspider.store.statements import BulkInsert, Values
from streamspider.store.values import from_json, short_hash
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.state import GIVING, PageState, Progress
from streamspider.store.watches.tables import changes, known_pages, present, sightings
from streamspider.watch.items import Comparing, is_empty

_seen, _known = sightings.c, known_pages.c
_SIGHTINGS = select(
    *(one for one in _seen if one.name not in ("fields", "earlier", "meta")),
    _known.look,
    _known.state,
    _known.is_left,
).join(known_pages, (_known.watch == _seen.watch) & (_known.page_key == _seen.page_key))
_put_present = BulkInsert(present, key=("watch", "identity"))
_SETTLE = update(sightings).where(_seen.id == bindparam("row")).values(fields=None, earlier=None)
_MOST_BYTES = 4 * 2**20  # of the items that one step reads
_MOST_FIELDS = 100


def compare(look: Look) -> bool:
    progress, its = look.progress, _seen.watch == look.name
    keys = look.next_rows(select(_seen.identity).where(its).distinct(), _seen.identity)
    if not keys:
        return False
    first, last = keys[0].identity, keys[-1].identity
    found = look.rows(
        _SIGHTINGS.where(its, _seen.identity.between(first, last)).order_by(_seen.identity)
    )
    were = select(present).where(
        present.c.watch == look.name, present.c.identity.between(first, last)
    )
    before = {row.identity: row for row in look.rows(were)}
    batch = _Batch(look, found, before)
    for identity, group in groupby(found, attrgetter("identity")):
        batch.add(list(group), before.get(identity))
        if batch.size > _MOST_BYTES:
            progress.after = identity
            break
    batch.write()
    return len(keys) == BATCH or progress.after != last


class _Batch:
    def __init__(self, look: Look, found: Sequence[AnyRow], before: dict[int, AnyRow]) -> None:
        self._look, self.size = look, 0
        self._present: list[Values] = []
        self._settled: list[Values] = []
        self._stage_of = _first_stages(look, [one for one in found if one.identity not in before])

    def add(self, sighted: list[AnyRow], was: AnyRow | None) -> None:
        look, progress = self._look, self._look.progress
        given = [one for one in sighted if one.look == look.task and one.state in GIVING]
        if not given:
            return
        winner = min(given, key=lambda one: _rank(one, was))
        if len({one.digest for one in given if not one.is_left}) > 1:
            urls = " and ".join(sorted({one.url for one in given})[:2])
            progress.count("clashes", f"{winner.item_key[:60]} at {urls}")
        if winner.lacks:
            progress.count("keyless", f'"{winner.lacks[:60]}" at {winner.url}')
        if was and winner.digest != was.digest and _is_only_out_of_sight(look, was, sighted):
            return
        if was and winner.digest == was.digest:
            progress.count("unchanged")
            key_hash, serial = was.key_hash, was.serial
        else:
            key_hash, serial = self._record(winner, was)
        now = {"serial": serial, "url": winner.url}
        now |= {"digest": winner.digest, "page_key": winner.page_key}
        if was is None or any(getattr(was, name) != value for name, value in now.items()):
            names = {"watch": look.name, "identity": winner.identity, "key_hash": key_hash}
            self._present.append(names | now)
        self._settled += (
            {"row": one.id, "serial": serial}
            for one in given
            if one.digest == winner.digest and one.serial is None
        )

    def write(self) -> None:
        self._look.write_changes()
        _put_present(self._look.connection, self._present)
        if self._settled:
            self._look.connection.execute(_SETTLE, self._settled)

    def _record(self, seen: AnyRow, was: AnyRow | None) -> tuple[int, int]:
        """The hash of its key, and the serial of the change that has its fields."""
        look = self._look
        query = select(_seen.fields, _seen.earlier, _seen.meta).where(_seen.id == seen.id)
        ((packed, earlier, meta),) = look.rows(query)
        if packed is None:
            _, after = look.change_at(seen.serial)
        else:
            after = zstandard.decompress(packed).decode()
        self.size += len(after)
        key, before = seen.item_key, None
        if was:
            last, before = look.change_at(was.serial)
            key, fields = last.item_key, from_json(before)
            if Comparing(*from_json(seen.comparing)).digest(fields) == seen.digest:
                look.progress.count("unchanged")  # it was compared in another way then
                return was.key_hash, was.serial
            _count_emptied(look.progress, fields, from_json(after))
        elif self._stage_of.setdefault(short_hash(key), seen.stage) != seen.stage:
            key = f"{seen.stage}:{key}"
        names = {"stage": seen.stage, "item_key": key, "key_hash": short_hash(key), "url": seen.url}
        if earlier and not was:
            stored = zstandard.decompress(earlier).decode()
            if Comparing(*from_json(seen.comparing)).digest(from_json(stored)) != seen.digest:
                before = stored
        kind = "new" if before is None else "changed"
        serial = look.add_change(kind, before, after, **names, meta=meta)
        return short_hash(key), serial


def _rank(seen: AnyRow, was: AnyRow | None) -> tuple[object, ...]:
    """The page that gave the item before keeps giving it, so that rivals do not take turns."""
    is_elsewhere = was is not None and seen.page_key != was.page_key
    differs = was is not None and seen.digest != was.digest
    return is_elsewhere, differs, seen.url, seen.page_key, seen.position


def _is_only_out_of_sight(look: Look, was: AnyRow, sighted: Sequence[AnyRow]) -> bool:
    """Whether its own page has failed, and all that is left is a rival that it had before."""
    home = next((one for one in sighted if one.page_key == was.page_key), None)
    if home is None:
        return False
    if home.state != PageState.FAILED and (home.look == look.task or look.progress.is_complete):
        return False
    rivals = [one.page_key for one in sighted if one is not home]
    fresh = select(_known.id).where(
        _known.watch == look.name,
        _known.page_key.in_(rivals[:BATCH]),
        _known.stored_by == look.task,
    )
    return not look.rows(fresh.limit(1))


def _first_stages(look: Look, new: Sequence[AnyRow]) -> dict[int, str]:
    """A key belongs to the first stage that has used it. Any other puts its name in front."""
    if not new:
        return {}
    its = changes.c.watch == look.name
    used = changes.c.key_hash.in_({short_hash(one.item_key) for one in new})
    firsts = look.rows(select(func.min(changes.c.serial)).where(its, used).group_by("key_hash"))
    query = select(changes.c.key_hash, changes.c.stage).where(
        its, changes.c.serial.in_([row[0] for row in firsts])
    )
    return {row.key_hash: row.stage for row in look.rows(query)}


def _count_emptied(progress: Progress, before: Json, after: Json) -> None:
    for name, value in before.items():
        has_room = name[:60] in progress.emptied or len(progress.emptied) < _MOST_FIELDS
        if has_room and is_empty(after.get(name)) and not is_empty(value):
            progress.emptied[name[:60]] = progress.emptied.get(name[:60], 0) + 1
