"""An article's title, time, source, author and language, from its tags and its byline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, timedelta
from functools import cached_property
from html import unescape
from itertools import islice
from typing import Any

import orjson
from turbohtml import Document, Element, Node, Text

from streamspider.parse.news.dates import Clock, Found, date_in_url, find_date
from streamspider.parse.news.prose import is_paragraph, script_language
from streamspider.parse.news.titles import find_title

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
_AUTHOR_TAGS = ("author", "article:author", "parsely-author", "dc.creator", "byl")
_AUTHOR_ELEMENTS = "[itemprop=author] [itemprop=name], a[rel~=author], .author-name, .byline"
_NAME = r"([^\s|｜:：/()（）\[\]【】]{2,30})(?![^\s|｜/()（）\[\]【】])"
_SOURCE_LINE = re.compile(rf"(?<!图片)(?:[来來]源于?|[来來]自|出处)\s*[:：]\s*{_NAME}")
_AUTHOR_LINE = re.compile(
    rf"(?:作者|[记記]者)\s*[:：]\s*{_NAME}|\b[Bb]y:? ((?:[A-Z][\w.'’-]+ ?){{2,3}})"
)
_ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
_CHANGED = re.compile(r"(?i)updated|modified|更新")
_UNSEEN = frozenset(("script", "style", "noscript", "template", "option", "button", "title"))
_ISO_639_1 = {
    "eng": "en",
    "deu": "de",
    "fra": "fr",
    "spa": "es",
    "por": "pt",
    "ita": "it",
    "nld": "nl",
    "rus": "ru",
    "ukr": "uk",
    "pol": "pl",
    "tur": "tr",
    "ara": "ar",
    "swe": "sv",
    "vie": "vi",
}
_DAY_OR_TIME = re.compile(r"\d[-/月]\d|\d\.\d\d?\.\d|\d, 20\d\d|[a-z] 20\d\d| ago$|[时钟天]前")
_BYLINE_PIECES = 40
_MOST_BYLINE_DATES = 4


class Metadata:
    """Each field is worked out when first asked for, so a field with a rule costs nothing."""

    def __init__(self, document: Document, url: str, clock: Clock) -> None:
        self._document, self._url, self._clock = document, url, clock
        self.tags: dict[str, str] = {}
        for tag in document.select("meta[content]"):
            content = " ".join((tag.attr("content") or "").split())
            for attribute in ("property", "name", "itemprop", "http-equiv"):
                if content and (name := tag.attr(attribute)):
                    self.tags.setdefault(name.lower().replace(" ", ""), content)

    @property
    def declares_article(self) -> bool:
        return self.tags.get("og:type", "").lower() in ("article", "news") or bool(self._linked)

    @property
    def title(self) -> str:
        return self._title[0]

    @property
    def headline(self) -> Element | None:
        return self._title[1]

    @cached_property
    def stated_date(self) -> Found | None:
        """As given in tags, for machines."""
        return self._best(self._stated_dates())

    @cached_property
    def published(self) -> Found | None:
        stated = self.stated_date
        chinese = bool(script_language(self.title))
        if stated and stated.has_time and not chinese:
            return stated
        # Chinese sites often put the time of the last rebuild in their tags.
        shown = self._best(self._shown_dates())
        if stated and shown:
            same = f"{stated.when:%F %R}" == f"{shown.when:%F %R}"
            same_day = stated.when.date() == shown.when.date()
            better = shown.has_time and (same_day or (chinese and shown.complete)) and not same
            return shown if better else stated
        return stated or shown or self._best(self._marked_dates())

    @property
    def source(self) -> str | None:
        site = self._tag("og:site_name") or _name_of(self._linked.get("publisher"))
        if site and not script_language(self.title):
            return site
        if credited := _SOURCE_LINE.search(" ".join(self._byline)):
            return credited[1]
        named = self._tag("contentsource", "source", "mediaid")
        return named or site or self._tag("sitename", "application-name") or self._title[2] or None

    @property
    def author(self) -> str | None:
        name = _name_of(self._linked.get("author")) or self._tag(*_AUTHOR_TAGS)
        if not name or name.isdigit():
            element = self._document.select_one(_AUTHOR_ELEMENTS)
            name = " ".join(element.text.split()) if element else ""
        if not 0 < len(name) <= 200:
            line = _AUTHOR_LINE.search("  ".join(self._byline))
            name = (line[1] or line[2]) if line else ""
        return re.sub(r"^(?:[Bb][Yy]:? |作者[:：] ?)", "", name).strip() or None

    @property
    def canonical(self) -> str | None:
        link = self._document.select_one("link[rel~=canonical i][href]")
        return link.attr("href") if link else None

    def language(self, text: str) -> str | None:
        # Templates say "en" whatever their pages hold, so the script decides first.
        if language := script_language(text[:600]) or self._locale.partition("-")[0]:
            return language
        from turbohtml.detect import detect_language

        guess = detect_language(text[:2000])
        code = guess.language if guess.confidence > 0.5 else None
        return _ISO_639_1.get(code, code) if code else None

    @cached_property
    def clock(self) -> Clock:
        """With the order of day and month that the page's language settles."""
        language, _, region = self._locale.partition("-")
        # "en-US" is the default of many templates, and settles nothing.
        day_first = language not in ("", "en", "zh", "ja", "ko") or region in ("gb", "au", "in")
        return replace(self._clock, order=self._clock.order or ("dmy" if day_first else ""))

    @cached_property
    def _locale(self) -> str:
        root = self._document.root
        code = (root and root.attr("lang")) or self._tag("og:locale", "content-language")
        match = re.match(r"[a-z]{2,3}\b(-\w+)?", code.strip().lower().replace("_", "-"))
        return match[0] if match else ""

    @cached_property
    def _title(self) -> tuple[str, Element | None, str]:
        stated = [self._tag("og:title"), _name_of(self._linked.get("headline"))]
        stated += [self._tag("twitter:title", "articletitle")]
        return find_title(self._document, stated, self._tag("og:site_name"))

    @cached_property
    def _linked(self) -> dict[str, Any]:
        """The page's own article in its JSON-LD."""
        for script in self._document.select('script[type="application/ld+json" i]'):
            try:
                data = orjson.loads(script.text.replace("\n", " ").strip().rstrip(";"))
            except orjson.JSONDecodeError:
                continue
            things = data.get("@graph", [data]) if isinstance(data, dict) else data
            for thing in things if isinstance(things, list) else [things]:
                if isinstance(thing, dict) and _ARTICLE_TYPE.search(str(thing.get("@type"))):
                    return thing
        return {}

    @cached_property
    def _byline(self) -> list[str]:
        """The short texts between the headline and the story."""
        # A summary may come before the byline; a column of dates belongs to a list.
        for paragraphs in (2, 1):
            pieces = (
                list(_short_texts(self.headline.following, paragraphs)) if self.headline else []
            )
            if sum(bool(_DAY_OR_TIME.search(piece)) for piece in pieces) <= _MOST_BYLINE_DATES:
                return pieces
        return []

    def _tag(self, *names: str) -> str:
        values = (self.tags.get(name, "") for name in names)
        return next((value for value in values if value and not value.startswith("http")), "")

    def _best(self, dates: Iterator[Found | None]) -> Found | None:
        """The first with a time of day, else the first. A date in the future is an event's."""
        latest = self._clock.now + timedelta(days=31)
        first = None
        for found in dates:
            if found and found.when.year > 1970 and found.when.replace(tzinfo=UTC) < latest:
                if found.has_time and (not first or first.when.date() == found.when.date()):
                    return found
                first = first or found
        return first

    def _stated_dates(self) -> Iterator[Found | None]:
        if text := self.tags.get(_DATE_TAGS[0]):
            yield find_date(text, self.clock)
        if text := _name_of(self._linked.get("datePublished")):
            yield find_date(text, self.clock)
        yield from (find_date(self.tags[t], self.clock) for t in _DATE_TAGS[1:] if t in self.tags)

    def _shown_dates(self) -> Iterator[Found | None]:
        if not self.headline:
            return
        before = list(islice(_short_texts(self.headline.preceding, 1), 6))[::-1]
        for pieces in (self._byline, before):
            line = " ".join(pieces)
            for part in _CHANGED.split(line):
                found = find_date(part, self.clock)
                if found and (found.complete or found.has_time):
                    # Above the headline, a bare day is more often today's than the story's.
                    today = abs(found.when.replace(tzinfo=UTC) - self._clock.now).days < 2
                    if pieces is self._byline or not today:
                        yield found
            if pieces is self._byline:
                alone = ((piece, find_date(piece, self.clock)) for piece in pieces[:6])
                yield from (f for piece, f in alone if f and len(f.raw) > 0.7 * len(piece))

    def _marked_dates(self) -> Iterator[Found | None]:
        for element in self._document.select(_DATE_ELEMENTS)[:10]:
            text = element.attr("datetime") or element.attr("content") or element.text.strip()
            if len(text) < 100 and not element.closest("aside, nav, a:not([rel]), li:has(a)"):
                found = find_date(text, self.clock)
                yield found if found and (found.complete or found.has_time) else None
        yield date_in_url(self._url, self.clock)


def _short_texts(nodes: Iterator[Node], paragraphs: int) -> Iterator[str]:
    """Texts in order, until this many paragraphs have gone by."""
    count = 0
    for node in islice(nodes, 1500):
        if isinstance(node, Element) and node.tag == "time":
            text = node.attr("datetime") or ""
        elif isinstance(node, Text) and getattr(node.parent, "tag", "") not in _UNSEEN:
            text = " ".join(node.data.split())
        else:
            continue
        if is_paragraph(text):
            paragraphs -= 1
        elif text:
            count += 1
            yield text
        if not paragraphs or count == _BYLINE_PIECES:
            return


def _name_of(value: Any) -> str:
    """JSON-LD gives a name as text, as a thing, or as a list of either."""
    values = value[:20] if isinstance(value, list) else [value]
    names = (one.get("name") if isinstance(one, dict) else one for one in values)
    return ", ".join(" ".join(unescape(n).split()) for n in names if isinstance(n, str) and n)
