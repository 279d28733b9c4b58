"""`prune`: which rows are old, kind by kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import datetime

from sqlalchemy import JSON, ColumnElement, Table, cast, func, select, type_coerce

from streamspider.errors import InputError
from streamspider.store.database import Database
from streamspider.store.left_out import is_unneeded
from streamspider.store.storage import item_tables, storages
from streamspider.store.sweeping import Sweeper, has_none, remove_bodies
from streamspider.store.tables import bodies, fingerprints, items, left_out, pages, tasks
from streamspider.store.watches.tables import changes, watches

# Rows of each kind are deleted if they are from before its time. A kind that is left out stays.
Cutoffs = Mapping[str, datetime]
# Is told the kind, how many are deleted so far, and the share of that kind's work that is done.
Report = Callable[[str, int, float], None]

SHRINKING = "shrinking"  # reported last for SQLite, in place of a kind, with the megabytes freed


def kinds() -> list[str]:
    return ["bodies", "pages", "items", *_plugin_tables(), "tasks"]


def prune(database: Database, cutoffs: Cutoffs, report: Report | None = None) -> dict[str, int]:
    """What it deleted. Bodies go with their pages, and are counted only if they go sooner."""
    if unknown := [name for name in cutoffs if name not in kinds()]:
        raise InputError(f"there is no kind {unknown[0]!r}: choose from {', '.join(kinds())}")
    file = database.file if database.file and database.file.is_short_of_room else None
    with file.spending_reserve() if file else nullcontext():
        sweeper = Sweeper(database, bool(file), report or (lambda *_: None))
        counts = _prune_pages(sweeper, cutoffs) | _prune_items(sweeper, cutoffs)
        if "tasks" in cutoffs:
            counts["tasks"] = _prune_tasks(database, sweeper, cutoffs)
        sweeper.shrink_file(SHRINKING)
    return counts


def has_ended(before: datetime) -> ColumnElement[bool]:
    ended = func.coalesce(tasks.c.finished_at, tasks.c.submitted_at)
    return tasks.c.state.in_(("completed", "cancelled")) & (ended < before)


def task_option(database: Database, name: str) -> ColumnElement[str]:
    """As text, or null."""
    as_json = cast if database.kind == "postgresql" else type_coerce
    value: ColumnElement[str] = as_json(tasks.c.options, JSON)[name].as_string()
    return value


def is_unknown_to_watches(database: Database) -> ColumnElement[bool]:
    """Any other task keeps its id, or a new look of that id would be taken for it."""
    looks = select(watches.c.look).where(watches.c.look.is_not(None))
    its = changes.c.watch == task_option(database, "watch"), changes.c.task == tasks.c.id
    count = select(func.count()).select_from(changes).where(*its).scalar_subquery()
    return tasks.c.id.not_in(looks) & (count == 0)


def _plugin_tables() -> dict[str, Table]:
    return {name: table for storage in storages() for name, table in storage.pruned.items()}


def _prune_pages(sweeper: Sweeper, cutoffs: Cutoffs) -> dict[str, int]:
    counts = {}
    if before := cutoffs.get("pages"):
        # A look that has not ended needs its failures, to tell what is gone from what was not seen.
        is_open = watches.c.look != func.coalesce(watches.c.last_look, "")
        is_needed = pages.c.failed & pages.c.task.in_(select(watches.c.look).where(is_open))
        old = (pages.c.fetched_at < before) & ~is_needed
        counts["pages"] = sweeper.sweep("pages", pages.c.id, old)
        sweeper.sweep("fingerprints", fingerprints.c.id, fingerprints.c.fetched_at < before)
    if "bodies" in cutoffs and not (before and before >= cutoffs["bodies"]):
        its = bodies.c.task == pages.c.task, bodies.c.page_key == pages.c.page_key
        old = (pages.c.fetched_at < cutoffs["bodies"]) & ~has_none(bodies.c.part, *its)
        counts = {"bodies": sweeper.sweep("bodies", pages.c.id, old, remove_bodies), **counts}
    return counts


def _prune_items(sweeper: Sweeper, cutoffs: Cutoffs) -> dict[str, int]:
    counts = {}
    if before := cutoffs.get("items"):
        old_items = (items.c.fetched_at < before) & items.c.article_id.is_(None)
        counts["items"] = sweeper.sweep("items", items.c.id, old_items)
    for name, table in _plugin_tables().items():
        if not (before := cutoffs.get(name)):
            continue
        old = table.c.fetched_at < before
        # The rows of `items` that point at a plug-in's row are of its kind.
        for one in (one for one in item_tables() if one.table is table):
            pointers = (items.c.fetched_at < before) & (items.c.position == one.position)
            sweeper.sweep(f"references to {name}", items.c.id, pointers)
            old &= has_none(items.c.id, one.is_pointed_at)
        counts[name] = sweeper.sweep(name, table.c.id, old)
    return counts


def _prune_tasks(database: Database, sweeper: Sweeper, cutoffs: Cutoffs) -> int:
    before = cutoffs["tasks"]
    old = has_ended(before) & is_unknown_to_watches(database)
    if any(name not in cutoffs or cutoffs[name] < before for name in kinds()[1:]):
        # Its id would be free again, and a new task of that id would seem to have these results.
        for table in pages, items:
            old &= has_none(table.c.page_key, table.c.task == tasks.c.id)
    count = sweeper.sweep("tasks", tasks.c.submitted_at, old, below=before)
    sweeper.sweep("left-out links", left_out.c.id, (left_out.c.written_at < before) & is_unneeded())
    return count
