"""What a look leaves behind: its counts, its warnings, and what the next one starts from."""

from __future__ import annotations

from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import update

from streamspider.health import times
from streamspider.model import WARNING
from streamspider.store.watches.look import Look
from streamspider.store.watches.state import PageState, Progress
from streamspider.store.watches.tables import known_pages
from streamspider.watch.store.gaps import new_failures

_known = known_pages.c
_CUT_SHORT = "the look was cut short, so nothing counts as gone"
_UNCHECKED = 'the round was cut short, so not all was rechecked; if it often is, raise "max_pages"'


def end(look: Look) -> bool:
    progress, watch = look.progress, look.watch
    progress.warnings = _warnings(look)
    lines = [times(count, text) for text, count in progress.warnings.items()]
    look.update_watch(
        looks=watch.looks + 1,
        last_look=look.task,
        looked_at=datetime.now(UTC),
        warning="\n".join(lines) or None,
        comparing=progress.comparing,
    )
    if progress.is_cut_short or progress.is_retry:
        return False
    look.update_watch(asks_all=bool(progress.counts.get("put off")))
    look.update_watch(reach=progress.reach, accepted=watch.accepted and not progress.accepted)
    if not (progress.counts.get("in doubt") or progress.asked):
        # Nothing is amiss, so a page that has never been read hides nothing: it is a broken link.
        failed = _known.watch == look.name, _known.state == PageState.FAILED.value
        never_read = _known.changed_at.is_(None), _known.depth > 0, ~_known.excused
        look.connection.execute(
            update(known_pages).where(*failed, *never_read).values(excused=True)
        )
    return False


def task_counts(progress: Progress) -> dict[str, int]:
    counts = {
        name: progress.counts.get(name, 0) for name in ("new", "changed", "gone", "unchanged")
    }
    if progress.rolling:
        counts["rechecked"] = progress.counts.get("rechecked", 0)
    return counts | {WARNING + text: count for text, count in progress.warnings.items()}


def _warnings(look: Look) -> dict[str, int]:
    progress = look.progress
    counts, example = defaultdict(int, progress.counts), defaultdict(str, progress.examples)
    accept = f"`streamspider watch accept {look.name}` and look again"
    failure = progress.gap or next(iter(progress.doubts.values()), example["in doubt"])
    held = counts["vanished"] + counts["missing"] * (progress.holds == "all")
    unread, url = (0, None) if progress.rolling else new_failures(look)
    found = {
        f"a new page failed, such as {(url or '')[:200]}, so its items are lacking": unread,
        f"a page was asked for directly, since {progress.gap} failed and may hide links; if it is "
        f"dead for good, run {accept}": counts["asked"],
        f"an item would be gone, of only {counts['before']:,}, so that is held back: check the "
        f"spider and the site; if it is true, run {accept}": held if progress.holds else 0,
        f"an item was not seen, and stays since {failure} may hide it; if that page is dead for "
        f"good, run {accept}": counts["in doubt"] if not progress.is_partial else 0,
        f"an item stays as it was, since its page failed, such as {example['unknown']}": counts[
            "unknown"
        ],
        "an item stays, as only a look with other seeds or options has reached it, such as "
        f"{example['aside']}; to let such items go, run {accept}": counts["aside"],
        f"different items share a key, and only one is kept, such as {example['clashes']}; name "
        "more fields as the key": counts["clashes"],
        f"an item lacks a field of its key, such as {example['keyless']}, and is known by its "
        "address or content": counts["keyless"],
        f"an item was not seen, such as {example['put off']}, and may have moved to a page that "
        "was left for a later look; the next look asks for all pages, and decides": counts[
            "put off"
        ],
        _UNCHECKED if progress.rolling else _CUT_SHORT: int(progress.is_cut_short),
    }
    if not (look.watch.changes or counts["new"]):
        found["the watch is empty, since no look has found an item"] = 1
    if look.watch.comparing not in (None, progress.comparing):
        text = (
            "a change may only come from the key or ignored fields, which are not the last look's"
        )
        found[text] = counts["new"] + counts["changed"] + counts["gone"]
    for name, count in progress.emptied.items():
        if count > 1 and 2 * count > counts["changed"] + counts["unchanged"]:
            found[f'the field "{name}" has turned empty, in most items: check its selector'] = count
    return {text: count for text, count in found.items() if count}
