"""An article's title, time, source, author and language, from its tags and its byline."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from turbohtml import Document, Element

from streamspider.news.extract.byline import texts_above, texts_below
from streamspider.news.extract.dates import Clock, Found
from streamspider.news.extract.prose import script_language
from streamspider.news.extract.published import best_date, marked_dates, shown_dates, stated_dates
from streamspider.news.extract.tags import Tags
from streamspider.news.extract.titles import find_title

_AUTHOR_TAGS = ("author", "article:author", "parsely-author", "dc.creator", "byl")
_AUTHOR_ELEMENTS = "[itemprop=author] [itemprop=name], a[rel~=author], .author-name, .byline"
_NAME = r"([^\s|｜:：/()（）\[\]【】]{2,30})(?![^\s|｜/()（）\[\]【】])"
_SOURCE_LINE = re.compile(rf"(?<!图片)(?:[来來]源于?|[来來]自|出处)\s*[:：]\s*{_NAME}")
_AUTHOR_LINE = re.compile(
    rf"(?:作者|[记記]者)\s*[:：]\s*{_NAME}|\b[Bb]y:? ((?:[A-Z][\w.'’-]+ ?){{2,3}})"
)
_AUTHOR_LABEL = re.compile(r"^(?:[Bb][Yy]:? |作者[:：] ?)")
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


class Metadata:
    """Each field is worked out when first asked for, so a field with a rule costs nothing."""

    def __init__(
        self, document: Document, url: str, clock: Clock, headline: Element | None = None
    ) -> None:
        """`headline` is the element that shows the title, if a site's rule names it."""
        self._document, self._url, self._clock = document, url, clock
        self._tags, self._headline = Tags(document), headline

    @property
    def declares_article(self) -> bool:
        return self._tags.declares_article

    @cached_property
    def title(self) -> str:
        return " ".join(self._headline.text.split()) if self._headline else self._title[0]

    @property
    def headline(self) -> Element | None:
        return self._headline or self._title[1]

    @cached_property
    def stated_date(self) -> Found | None:
        """As given in tags, for machines."""
        return best_date(stated_dates(self._tags, self.clock), self.clock)

    @cached_property
    def published(self) -> Found | None:
        stated = self.stated_date
        chinese = bool(script_language(self.title))
        if stated and stated.has_time and not chinese:
            return stated
        # Chinese sites often put the time of the last rebuild in their tags.
        above = texts_above(self.headline) if self.headline else []
        shown = best_date(shown_dates(self._byline, above, self.clock), self.clock)
        if stated and shown:
            same = f"{stated.when:%F %R}" == f"{shown.when:%F %R}"
            same_day = stated.when.date() == shown.when.date()
            better = shown.has_time and (same_day or (chinese and shown.complete)) and not same
            return shown if better else stated
        marked = marked_dates(self._document, self._url, self.clock)
        return stated or shown or best_date(marked, self.clock)

    @property
    def source(self) -> str | None:
        site = self._tags.first("og:site_name") or self._tags.linked("publisher")
        if site and not script_language(self.title):
            return site
        if credited := _SOURCE_LINE.search(" ".join(self._byline)):
            return credited[1]
        named = self._tags.first("contentsource", "source", "mediaid")
        return (
            named
            or site
            or self._tags.first("sitename", "application-name")
            or self._title[2]
            or None
        )

    @property
    def author(self) -> str | None:
        name = self._tags.linked("author") or self._tags.first(*_AUTHOR_TAGS)
        if not name or name.isdigit():
            element = self._document.select_one(_AUTHOR_ELEMENTS)
            name = " ".join(element.text.split()) if element else ""
        if not 0 < len(name) <= 200:
            line = _AUTHOR_LINE.search("  ".join(self._byline))
            name = (line[1] or line[2]) if line else ""
        return _AUTHOR_LABEL.sub("", name).strip() or None

    @property
    def canonical(self) -> str | None:
        link = self._document.select_one("link[rel~=canonical i][href]")
        return link.attr("href") if link else None

    def language(self, text: str) -> str | None:
        # Templates say "en" whatever their pages hold, so the script decides first.
        if language := script_language(text[:600]) or self._tags.locale.partition("-")[0]:
            return language
        from turbohtml.detect import detect_language

        guess = detect_language(text[:2000])
        code = guess.language if guess.confidence > 0.5 else None
        return _ISO_639_1.get(code, code) if code else None

    @cached_property
    def clock(self) -> Clock:
        """With the order of day and month that the page's language settles."""
        language, _, region = self._tags.locale.partition("-")
        # "en-US" is the default of many templates, and settles nothing.
        day_first = language not in ("", "en", "zh", "ja", "ko") or region in ("gb", "au", "in")
        settled = day_first and not self._clock.order
        return replace(self._clock, order="dmy") if settled else self._clock

    @cached_property
    def _title(self) -> tuple[str, Element | None, str]:
        stated = [self._tags.first("og:title"), self._tags.linked("headline")]
        stated += [self._tags.first("twitter:title", "articletitle")]
        return find_title(self._document, stated, self._tags.first("og:site_name"))

    @cached_property
    def _byline(self) -> list[str]:
        return texts_below(self.headline) if self.headline else []
