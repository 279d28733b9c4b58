"""What workers and the director know of a look."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from streamspider.model import Attachment, Json

Held = Literal["", "all", "all but 404"]
KnownBy = Literal["key", "address", "content"]


class PageState(StrEnum):
    """What the last look that reached a page made of it."""

    READ = "read"
    PARTLY_READ = "partly read"  # its items count, but there may be more
    CARRIED = "carried"  # a file that failed, though the item which waited for it has arrived
    REDIRECT = "redirect"
    MISSING = "missing"  # 404 or 410
    FAILED = "failed"
    ASIDE = "aside"  # only a look with other seeds or options reached it


GIVING = (PageState.READ, PageState.PARTLY_READ, PageState.CARRIED)


class Sighting(NamedTuple):
    """An item as one page gave it."""

    identity: int
    digest: int
    stage: str
    item_key: str
    known_by: KnownBy
    lacks: str | None
    url: str
    comparing: str
    fields: Json
    earlier: bytes | None = None  # compressed JSON: as it was stored before the watch knew it


@dataclass(frozen=True, slots=True, kw_only=True)
class PageNote(Attachment):
    """What a look has learnt of a page. Whatever is None stays as it was."""

    watch: str
    state: PageState
    is_seed: bool
    entry: str | None
    detail: str | None = None
    leads_on: bool = False
    recall: bytes | None = None
    sightings: Sequence[Sighting] | None = None
    is_left: bool = False  # for a later look
    pace: str | None = None
    lastmods: Mapping[int, str] | None = None  # of a sitemap, by the hash of each URL


@dataclass
class Progress:
    """How far the director is with a look. It is saved with each batch of that work."""

    reach: str
    comparing: str
    is_retry: bool = False
    is_adaptive: bool = False
    packs: bool = False  # whether its changes' fields are compressed
    rolling: Json | None = None  # the `spider`, `site` and `window` of a look with `recheck`
    phase: str = "crawl"
    after: int | None = None  # the last row that this phase has dealt with
    drain: int = 0  # the time that the task ran out of pages which is being dealt with
    asked: list[int] | None = None  # depth and key of the last page that was asked for directly
    wave: list[int] = field(default_factory=list)  # keys of the pages to ask for now
    is_cut_short: bool = False
    is_narrower: bool = False
    accepted: bool = False
    gap: str = ""  # a failure that may hide other pages
    doubts: dict[str, str] = field(default_factory=dict)  # by stage: one that may hide items only
    failed_lists: list[str] = field(default_factory=list)  # stages whose items may have moved there
    # Of the pages that are left for a later look: whether one in the stage gives several items.
    left_stages: dict[str, bool] = field(default_factory=dict)
    left_links: bool = False  # whether one of those pages leads to other pages
    holds: Held = ""
    counts: dict[str, int] = field(default_factory=dict)
    emptied: dict[str, int] = field(default_factory=dict)  # by field
    examples: dict[str, str] = field(default_factory=dict)  # by count
    warnings: dict[str, int] = field(default_factory=dict)

    def count(self, name: str, example: str = "") -> None:
        self.counts[name] = self.counts.get(name, 0) + 1
        if example:
            self.examples.setdefault(name, example[:200])

    def turn_to(self, phase: str) -> None:
        self.phase, self.after = phase, None

    @property
    def is_partial(self) -> bool:
        """Whether it did not even try to reach all pages."""
        return self.is_cut_short or self.is_retry or self.is_narrower or bool(self.rolling)

    @property
    def is_complete(self) -> bool:
        return not (self.is_partial or self.gap)
