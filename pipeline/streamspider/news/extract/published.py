"""The places where a page gives its publish time, and the choice among them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

from turbohtml import Document

from streamspider.news.extract.byline import CHANGED, FIRST_OUT, is_of_change, stated_time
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


def with_zone(found: Found, others: Iterator[Found | None], clock: Clock) -> Found:
    """The same moment from a place that states its zone, if this one does not."""
    if not found.has_time or found.when.tzinfo not in (None, clock.zone):
        return found
    for other in others:
        if other and other.has_time and other.when.tzinfo not in (None, clock.zone):
            apart = _minute(other) - _minute(found)
            if abs(apart) <= timedelta(hours=14) and not apart % timedelta(minutes=30):
                if other.when == found.when:
                    return found
                if apart and not other.when.utcoffset():  # keeps the hour that readers see
                    return replace(other, when=other.when.astimezone(timezone(-apart)))
                return other
    return found


def _minute(found: Found) -> datetime:
    return found.when.replace(second=0, microsecond=0, tzinfo=None)


def timed_elements(document: Document, clock: Clock) -> Iterator[Found | None]:
    for element in document.select("time[datetime]")[:5]:
        if not is_of_change(element) and not element.closest("aside, nav, li:has(a)"):
            yield find_date(stated_time(element), clock)


def stated_dates(tags: Tags, clock: Clock) -> Iterator[Found | None]:
    if text := tags.meta.get(_DATE_TAGS[0]):
        yield find_date(text, clock)
    if text := tags.linked("datePublished"):
        yield find_date(text, clock)
    yield from (find_date(tags.meta[name], clock) for name in _DATE_TAGS[1:] if name in tags.meta)
    if tags.declares_article and (text := tags.page_published):
        yield find_date(text, clock)


def shown_dates(below: list[str], above: list[str], clock: Clock) -> Iterator[Found | None]:
    """In the texts around the headline."""
    for pieces in (below, above):
        line = " ".join(pieces)
        plain, *updates = CHANGED.split(line)
        # "Updated 6 March. Published 5 March" gives the later day first.
        labelled = [part for update in updates for part in FIRST_OUT.split(update)[1:]]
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
    for element in sorted(document.select(_DATE_ELEMENTS)[:10], key=is_of_change):
        text = stated_time(element) or element.attr("content") or element.text.strip()
        if len(text) < 100 and not element.closest("aside, nav, pre, a:not([rel]), li:has(a)"):
            found = find_date(text, clock)
            yield found if found and (found.complete or found.has_time) else None
    yield date_in_url(url, clock)
