"""An article's title, time, source, author and language, from its tags and its byline."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

from turbohtml import Document, Element

from streamspider.extract.raised import shown_text
from streamspider.news.extract.authors import byline_author, marked_author, signature, without_label
from streamspider.news.extract.byline import (
    NAME,
    elements_below,
    text_below,
    texts_above,
    texts_below,
)
from streamspider.news.extract.dates import Clock, Found
from streamspider.news.extract.prose import script_language
from streamspider.news.extract.published import (
    best_date,
    marked_dates,
    shown_dates,
    stated_dates,
    timed_elements,
    with_zone,
)
from streamspider.news.extract.tags import Tags
from streamspider.news.extract.titles import find_title
from streamspider.parse.urls import host_of

_AUTHOR_TAGS = ("author", "article:author", "parsely-author", "dc.creator", "byl")
_SOURCE_LINE = re.compile(rf"(?<!图片)(?:[来來]源于?|[来來]自|出处)\s*[:：]\s*{NAME}")
_SOURCE_WORDS = ("Source", "SOURCE", "Quelle", "Fuente", "Fonte", "Bron", "Kaynak", "Источник")
# At the start of a text or after a date, which "Image source:" is not.
_CREDIT = re.compile(
    rf"(?:^|[|·•\d] )(?:{'|'.join(_SOURCE_WORDS)}) ?: ?"
    r"(?P<name>[^|·•:]{0,40}?)\.?(?: [|·•]|$)"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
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
        return " ".join(shown_text(self._headline).split()) if self._headline else self._title[0]

    @property
    def headline(self) -> Element | None:
        return self._headline or self._title[1]

    @cached_property
    def stated_date(self) -> Found | None:
        """As given in tags, for machines."""
        return best_date(stated_dates(self._tags, self.clock), self.clock)

    @cached_property
    def published(self) -> Found | None:
        found, clock = self._first_published(), self.clock
        others = chain(stated_dates(self._tags, clock), timed_elements(self._document, clock))
        return found and with_zone(found, others, clock)

    @property
    def paywalled(self) -> bool:
        return self._tags.paywalled

    def _first_published(self) -> Found | None:
        stated, chinese = self.stated_date, self._spoken == "zh"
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
        if credit := self._credit():
            return credit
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
        stated = (self._tags.linked("author"), self._tags.first(*_AUTHOR_TAGS))
        names = [without_label(name) for name in stated if len(name) <= 400 and not name.isdigit()]
        name = min(filter(None, names), key=str.islower, default="")  # a name before a login
        if name and not self._is_the_site(name):
            return name
        shown = byline_author(self.headline, self._byline) if self.headline else ""
        if name:
            shown = shown or (signature(self._document, "de") if self._spoken == "de" else "")
            return shown if shown and not self._is_the_site(shown) else name
        return (
            shown
            or marked_author(self._document)
            or signature(self._document, self._spoken)
            or None
        )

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
        order = self._clock.order or ("dmy" if day_first else "")
        return replace(self._clock, order=order, language=language)

    @cached_property
    def _spoken(self) -> str:
        """The language, as far as the title and the tags tell. Japanese titles may lack kana."""
        stated = self._tags.locale.partition("-")[0]
        return stated if stated == "ja" else script_language(self.title) or stated

    def _is_the_site(self, name: str) -> bool:
        host = host_of(self._url).removeprefix("www.")
        own = (self._tags.first("og:site_name"), self._tags.linked("publisher"), host)
        return _letters(name) in map(_letters, (*own, *host.split(".")[:-1]))

    def _credit(self) -> str:
        """The source that the byline names. One under a picture is the picture's."""
        near = text_below(self.headline) if self.headline else ""
        # This spares most pages the walk.
        if not any(word in near and re.search(rf"{word}\s*:", near) for word in _SOURCE_WORDS):
            return ""
        for piece, after in zip(self._byline, [*self._byline[1:], ""], strict=False):
            if self.headline and (credit := _CREDIT.search(piece)):
                figures = (
                    one
                    for one in elements_below(self.headline)
                    if one.tag == "figure" or "caption" in (one.attr("class") or "").lower()
                )
                name = credit["name"].strip() or after
                if 0 < len(name) <= 40 and not any(name in one.text for one in islice(figures, 4)):
                    return name
        return ""

    @cached_property
    def _title(self) -> tuple[str, Element | None, str]:
        stated = [self._tags.first("og:title"), self._tags.linked("headline")]
        stated += [self._tags.first("twitter:title", "articletitle")]
        return find_title(self._document, stated, self._tags.first("og:site_name"))

    @cached_property
    def _byline(self) -> list[str]:
        return texts_below(self.headline) if self.headline else []


def closing_source(text: str) -> str:
    """The source that a story's last line names."""
    credit = _CREDIT.fullmatch(text[-100:].rpartition("\n")[2])
    return credit["name"].strip() if credit else ""


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).lower()
