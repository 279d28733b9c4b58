"""Whether what a page gave may be compared, and whether an item that is not seen is gone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamspider.model import Entry, HttpResponse, Json, Verdict
from streamspider.parse.feeds import is_listing
from streamspider.store.watches.state import GIVING, Held, PageState, Progress
from streamspider.watch.items import is_empty
from streamspider.watch.recall import Recall

# Fewer may well be all that a small watch has lost.
_LEAST_HELD = 4
_ROOT = rb"(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)\b"
_XML_START = re.compile(rb"<%b[^<>]*(?<!/)>" % _ROOT)
_XML_END = re.compile(rb"</%b" % _ROOT)
_EDGE = 2**16  # bytes, of which comments may take some


def doubt_about(
    entry: Entry,
    response: HttpResponse,
    verdict: Verdict | None,
    items: Sequence[Json],
    before: Recall,
) -> str:
    """Why a page that its spider has read counts as a failure here, if it does."""
    if response.status == 304:
        return "HTTP 304, to a request that was not the watch's"
    if before.has_given and not response.raw.strip():
        return "not the page: it is blank, or of a type that is not downloaded"
    if response.rendered and response.rendered.warning and before.was_whole:
        return f"not drawn whole: {response.rendered.warning}"
    if verdict is None:
        return ""
    has_data = any(not is_empty(value) for item in items for value in item.values())
    is_as_ever = before.digest is None or before.verdict == verdict.kind
    if verdict.kind == "empty" and is_as_ever and (has_data or not before.items):
        return ""  # its data may be in a script
    if verdict.kind in ("login", "consent") and is_as_ever and not (items or entry.chain):
        return ""  # a form that the spider has come to fill in
    return f"not the page: {verdict.reason}"


def is_cut_listing(body: bytes) -> bool:
    """As a sitemap is that is being written. What is left of it reads well."""
    has_begun = is_listing(body) and _XML_START.search(body[:_EDGE])
    return bool(has_begun) and not _XML_END.search(body[-_EDGE:])


class Place(NamedTuple):
    """A page on which an item has been seen."""

    state: str
    is_reached: bool  # by this look
    detail: str | None


class Fate(NamedTuple):
    kind: str  # present, unknown, aside, in doubt, put off, missing (404) or vanished
    reason: str = ""


def fate_of(
    stage: str, stays_put: bool, home: Place | None, places: Sequence[Place], look: Progress
) -> Fate:
    """`places` gave the item when they were last read; it was taken from `home`.

    An item that `stays_put` is known by its page's address.
    """
    if any(one.is_reached and one.state in GIVING for one in places):
        return Fate("present")
    if home and home.state == PageState.ASIDE:
        return Fate("aside")
    if home and home.is_reached and home.state == PageState.MISSING:
        # A list that has shrunk loses its last page, whose items move to the one before.
        may_have_moved = stage in look.failed_lists and not stays_put
        return Fate("in doubt") if may_have_moved else Fate("missing", home.detail or "")
    if any(one.is_reached and one.state == PageState.FAILED for one in places):
        return Fate("unknown")
    if home is None or not home.is_reached:
        reason, is_sure = "its page is no longer reached", look.is_complete
    elif home.state == PageState.REDIRECT:
        reason, is_sure = f"its page redirects to {home.detail}", look.is_complete
    else:
        cannot_have_moved = stays_put or (look.is_complete and stage not in look.doubts)
        reason = "its page no longer gives it"
        is_sure = cannot_have_moved and home.state == PageState.READ
    if is_sure and _may_have_moved_unseen(stage, stays_put, home, look):
        return Fate("put off")
    return Fate("vanished", reason) if is_sure else Fate("in doubt")


def _may_have_moved_unseen(stage: str, stays_put: bool, home: Place | None, look: Progress) -> bool:
    """To a page that was left for a later look, or behind one."""
    if home is None or not home.is_reached:
        return look.left_links or (not stays_put and look.left_stages.get(stage, False))
    return not stays_put and (look.left_links or stage in look.left_stages)


def is_most(lost: int, before: int) -> bool:
    return lost >= _LEAST_HELD and 2 * lost > before


def held_back(missing: int, vanished: int, before: int, new: int) -> Held:
    """Which of the items that would be gone are held back. `missing` ones answered 404."""
    if is_most(missing, before):
        return "all"
    nothing_is_left = vanished == before > 1 and not new
    return "all but 404" if is_most(missing + vanished, before) or nothing_is_left else ""
