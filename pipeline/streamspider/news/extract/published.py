"""The places where a page gives its publish time, and the choice among them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, timedelta

from turbohtml import Document

from streamspider.news.extract.dates import Clock, Found, date_in_url, find_date
from streamspider.news.extract.tags import Tags

_DATE_TAGS = (
    *("article:published_time", "og:article:published_time", "og:published_time", "datepublished"),
    *("article:published", "bytedance:published_time", "og:release_date", "parsely-pub-date"),
    *("pubdate", "publishdate", "publish_date", "publish-date", "publication_date", "pubtime"),
    *("published_time", "firstpublishedtime", "sailthru.date", "dc.date.issued", "dcterms.issued"),
    *("dcterms.created", "dc.date", "dcterms.date", "date", "weibo:article:create_at"),
)
_DATE_ELEMENTS = (
    "[itemprop=datePublished], time[pubdate], .published, .entry-date, .post-date, "
    "[class*=publish i], [id*=publish i], [class*=pubtime i], [id*=pubtime i], article time"
)
_FIRST_OUT = re.compile(r"(?i)\b(?:published|posted)\b|[发發][布佈表]")
_CHANGED = re.compile(r"(?i)updated|modified|更新")


def best_date(dates: Iterator[Found | None], clock: Clock) -> Found | None:
    """The first with a time of day, else the first. A date in the future is an event's."""
    latest = clock.now + timedelta(days=31)
    first = None
    for found in dates:
        if found and found.when.year > 1970 and found.when.replace(tzinfo=UTC) < latest:
            if found.has_time and (not first or first.when.date() == found.when.date()):
                return found
            first = first or found
    return first


def stated_dates(tags: Tags, clock: Clock) -> Iterator[Found | None]:
    if text := tags.meta.get(_DATE_TAGS[0]):
        yield find_date(text, clock)
    if text := tags.linked("datePublished"):
        yield find_date(text, clock)
    yield from (find_date(tags.meta[name], clock) for name in _DATE_TAGS[1:] if name in tags.meta)


def shown_dates(below: list[str], above: list[str], clock: Clock) -> Iterator[Found | None]:
    """In the texts around the headline."""
    for pieces in (below, above):
        line = " ".join(pieces)
        plain, *updates = _CHANGED.split(line)
        # "Updated 6 March. Published 5 March" gives the later day first.
        labelled = [part for update in updates for part in _FIRST_OUT.split(update)[1:]]
        for part in (plain, *labelled, *updates):
            found = find_date(part, clock)
            if found and (found.complete or found.has_time):
                # Above the headline, a bare day is more often today's than the story's.
                today = abs(found.when.replace(tzinfo=UTC) - clock.now).days < 2
                if pieces is below or not today:
                    yield found
        if pieces is below:
            alone = ((piece, find_date(piece, clock)) for piece in pieces[:6])
            yield from (f for piece, f in alone if f and len(f.raw) > 0.7 * len(piece))


def marked_dates(document: Document, url: str, clock: Clock) -> Iterator[Found | None]:
    for element in document.select(_DATE_ELEMENTS)[:10]:
        text = element.attr("datetime") or element.attr("content") or element.text.strip()
        if len(text) < 100 and not element.closest("aside, nav, a:not([rel]), li:has(a)"):
            found = find_date(text, clock)
            yield found if found and (found.complete or found.has_time) else None
    yield date_in_url(url, clock)
