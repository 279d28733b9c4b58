"""The items of given pages, for a reader that follows the page log."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import select

from streamspider.store.page_lookup import PageId, keys_by_task
from streamspider.store.results import Item, Results, is_no_repeat
from streamspider.store.tables import items


class PageItems(Results):
    def of_pages(self, ids: Sequence[PageId], among: str | None) -> dict[PageId, list[Item]]:
        """An item that several pages of the task `among` led to belongs to the first."""
        found: dict[PageId, list[Item]] = {}
        for task, keys in keys_by_task(set(ids)):
            query = select(items).where(
                items.c.task == task, items.c.page_key.in_(keys), is_no_repeat(among)
            )
            rows = sorted(self._database.rows(query), key=lambda row: row.position)
            for item in self._read_items(rows):
                found.setdefault((task, item.key), []).append(item)
        return found
