"""The item before and after a change, as JSON that SQL can read or else compressed.

A plain crawl of `pages` stores only compressed bodies, and their texts can be many times that.
"""

from __future__ import annotations

import zstandard
from sqlalchemy import func

from streamspider.store.database import AnyRow
from streamspider.store.statements import Values
from streamspider.store.values import compress, from_json, to_json
from streamspider.store.watches.tables import changes

SIZE = func.coalesce(
    changes.c.unpacked_size,
    func.coalesce(func.length(changes.c.before_fields), 0)
    + func.coalesce(func.length(changes.c.after_fields), 0),
)
_NONE = dict.fromkeys(("before_fields", "after_fields", "packed", "unpacked_size"))


def columns_of(before: str | None, after: str | None, *, packs: bool) -> Values:
    if not packs:
        return _NONE | {"before_fields": before, "after_fields": after}
    both = to_json([before, after])
    return _NONE | {"packed": compress(both.encode()), "unpacked_size": len(both)}


def fields_of(change: AnyRow) -> tuple[str | None, str | None]:
    if change.packed is None:
        return change.before_fields, change.after_fields
    before, after = from_json(zstandard.decompress(change.packed).decode())
    return before, after
