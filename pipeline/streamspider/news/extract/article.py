"""Read an article from a page: by a site's rules where they match, else automatically."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from turbohtml import Document, Element

from streamspider.extract.copies import videos_of
from streamspider.extract.main import main_element
from streamspider.extract.main.text import weight
from streamspider.news.extract.addresses import looks_like_article, looks_like_list
from streamspider.news.extract.byline import stated_time
from streamspider.news.extract.clean import Body, clean_body
from streamspider.news.extract.dates import Clock, Found, find_date
from streamspider.news.extract.metadata import Metadata, closing_source
from streamspider.news.extract.prose import has_prose, measure_prose
from streamspider.news.extract.selector import Selector
from streamspider.news.model import Article
from streamspider.parse.links import base_of
from streamspider.parse.urls import host_of, normalize, with_route

MAX_FIELD_LENGTH = 10_000
# Weights of text: a sentence, a brief, and a story of a few paragraphs.
_SENTENCE, _BRIEF, _STORY = 60, 200, 900
_DAY_AT_EDGE = re.compile(r"^\W?\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d(?: \d\d:\d\d)?\W?$")
_LABELS = {
    "source": re.compile(r"^(?:.{0,2}[来來]源于?|[来來]自|出处|(?i:source)) ?[:：] ?"),
    "author": re.compile(r"^(?:(?:作者|[记記]者|(?i:author|by)) ?[:：] ?|(?i:by) )"),
}
_NAMING = ("class", "id", "itemprop", "itemtype")
_MAY_NAME_A_STORY = "[itemtype], [itemprop], [class*=article i], [class*=story i], [id*=article i]"
_STORY_NAME = re.compile(
    r"(?i)(?:article|(?<!hi)story)[-_]*(?:body|content|text)|\.org/(?:\w*Article|BlogPosting)$"
)
_SENTENCE_END = re.compile(r"[。।\u0e00-\u0e7f]|[.!?؟！？][\"”’)]?(?:$| )")


class Expect(Enum):
    """How much is known of a page before it is read."""

    ARTICLE = "the site's rules say so"
    LIKELY = "a seed, or a feed's entry"
    UNKNOWN = "any link"


@dataclass(frozen=True, slots=True)
class Reading:
    article: Article | None
    # For each field that has a rule, whether it matched.
    matched: Mapping[str, bool] = field(default_factory=dict)


def read_article(
    document: Document,
    url: str,
    clock: Clock,
    expect: Expect,
    fields: Mapping[str, Sequence[Selector]],
    remove: Sequence[Selector] = (),
    site: str = "",
) -> Reading:
    """Changes the document, so take its links first."""
    if expect is Expect.UNKNOWN and looks_like_list(url) and not _is_marked_up(document):
        return Reading(None)
    metadata = Metadata(document, url, clock, _ruled_headline(document, fields.get("title", ())))
    values: dict[str, Any] = {
        name: ruled_date(document, selectors, metadata.clock)
        if name == "published"
        else first_value(document, selectors)
        for name, selectors in fields.items()
        if name != "text"
    }
    for name, label in _LABELS.items():
        if values.get(name):
            values[name] = label.sub("", values[name], count=1)
    # Read before the tree is cut down.
    title = values.get("title") or metadata.title
    published: Found | None = values.get("published") or metadata.published
    source = values.get("source") or metadata.source or host_of(url).removeprefix("www.")
    author = values.get("author") or metadata.author
    canonical, paywalled = _canonical(metadata, url), metadata.paywalled
    base = base_of(document, url)
    for selector in remove:
        for match in selector.matches(document):
            if isinstance(match, Element):
                match.extract()

    body = None
    if "text" in fields:
        body = values["text"] = ruled_body(document, fields["text"], base, expect)
    matched = {name: bool(value) for name, value in values.items()}
    if body is None:
        signs = _Signs(
            metadata.declares_article,
            bool(metadata.stated_date),
            bool(published),
            bool(metadata.headline),
        )
        document.remove('script:not([type="application/ld+json"]), style, svg, link, template')
        if not _is_article(document, url, signs, expect):
            return Reading(None, matched if expect is Expect.ARTICLE else {})
        body = clean_body([main_element(document, story=True, title=title)], base)
        if not (body.text if expect is Expect.ARTICLE else _is_story(body.text, signs)):
            return Reading(None, matched if expect is Expect.ARTICLE else {})
    standard = ("title", "text", "published", "source", "author", "language")
    article = Article(
        url=url,
        title=title,
        text=body.text,
        html=body.html,
        markdown=body.markdown,
        canonical_url=canonical,
        published=published.when if published else None,
        published_raw=published.raw if published else _unread_date(document, fields),
        source=values.get("source") or closing_source(body.text) or source,
        author=author,
        language=values.get("language") or metadata.language(body.text),
        site=site,
        paywalled=paywalled,
        videos=videos_of(document, body.text),
        extra={name: value or None for name, value in values.items() if name not in standard},
    )
    return Reading(article, matched)


def _ruled_headline(document: Document, selectors: Sequence[Selector]) -> Element | None:
    """The element that the title rule names, if it is one alone and readers see it."""
    if not selectors or not selectors[0].gives_elements:
        return None
    match selectors[0].matches(document):
        case [Element() as only] if only.tag not in ("meta", "title") and only.text.strip():
            return only
    return None


def first_value(document: Document, selectors: Sequence[Selector]) -> str:
    values = (one.value_of(match) for one in selectors for match in one.matches(document)[:200])
    return next(filter(None, values), "")[:MAX_FIELD_LENGTH]


def ruled_date(document: Document, selectors: Sequence[Selector], clock: Clock) -> Found | None:
    for selector in selectors:
        for match in selector.matches(document)[:20]:
            exact = isinstance(match, Element) and selector.gives_elements and stated_time(match)
            found = find_date(exact, clock) if exact else None
            if found := found or find_date(selector.value_of(match), clock):
                return found
    return None


def _unread_date(document: Document, fields: Mapping[str, Sequence[Selector]]) -> str | None:
    return first_value(document, fields.get("published", ()))[:200] or None


def ruled_body(
    document: Document, selectors: Sequence[Selector], base: str, expect: Expect
) -> Body | None:
    for selector in selectors:
        parts = selector.matches(document)
        if not selector.gives_elements:
            parts = [selector.value_of(part) for part in parts]
        chosen = {part for part in parts if isinstance(part, Element)}
        if len(chosen) > 1:
            parts = [p for p in parts if isinstance(p, str) or chosen.isdisjoint(p.ancestors)]
        # A selector such as div.content also matches on lists.
        if expect is not Expect.ARTICLE and chosen and not _reads_as_story(parts):
            continue
        body = clean_body(parts, base)
        if body.text:
            return body
    return None


def _reads_as_story(parts: Sequence[Element | str]) -> bool:
    elements = [part for part in parts if isinstance(part, Element)]
    linked = sum(len(link.text) for element in elements for link in element.select("a"))
    if linked > 0.5 * sum(len(element.text) for element in elements):
        return False
    prose = measure_prose(elements[0])
    return not prose.teasers or prose.longest >= _STORY


@dataclass(frozen=True, slots=True)
class _Signs:
    declared: bool  # its tags call it an article
    stamped: bool  # its tags give a date
    dated: bool
    headline: bool


def _is_article(document: Document, url: str, signs: _Signs, expect: Expect) -> bool:
    """Whether to look for a story on the page. `_is_story` then judges what is found."""
    if expect is Expect.ARTICLE:
        return True
    certain = signs.declared and signs.stamped
    if certain and signs.headline and not looks_like_list(url) and has_prose(document):
        return True  # as below, without measuring the whole page
    prose = measure_prose(document)
    if looks_like_list(url):
        little_else = signs.headline and prose.headlines < 5
        if certain or little_else:
            return not prose.teasers and prose.longest >= (_BRIEF if certain else 3 * _BRIEF)
        return not prose.teasers and prose.longest >= _STORY and signs.dated and signs.headline
    if certain or (signs.declared and signs.dated and not prose.teasers):
        return prose.longest >= (_BRIEF if prose.teasers and not signs.headline else _SENTENCE)
    likely = expect is Expect.LIKELY or _is_marked_up(document) or _names_its_story(document)
    votes = signs.declared + signs.dated + looks_like_article(url) + likely
    if prose.teasers:
        return prose.longest >= _STORY and signs.headline and votes >= 2
    if prose.longest >= _STORY:
        return votes >= 1
    mostly_links = prose.headlines > (20 if prose.longest >= 2 * _BRIEF else 7)
    if mostly_links and not (signs.declared or signs.dated):
        return False  # a list under a few lines of introduction
    return votes + signs.headline >= (2 if prose.longest >= _BRIEF else 3) and prose.longest > 0


def _is_marked_up(document: Document) -> bool:
    """Whether its headline stands in an `<article>`, and no other does."""
    return len(document.select("article h1")) == 1


def _names_its_story(document: Document) -> bool:
    """Whether one element is called an article's body. A list has many, or none."""
    named = [
        one
        for one in document.select(_MAY_NAME_A_STORY)[:500]
        if any(_STORY_NAME.search((one.attr(name) or "")[:300]) for name in _NAMING)
    ]
    return bool(named) and all(named[0] in one.ancestors for one in named[1:])


def _is_story(text: str, signs: _Signs) -> bool:
    """A list that scripts make clickable has no links, so it is told by its lack of sentences."""
    lines = text.split("\n")
    if signs.declared or len(lines) < 6:
        return weight(text) >= _SENTENCE
    dated = sum(bool(_DAY_AT_EDGE.search(line)) for line in lines if len(line) < 120)
    return dated < 0.25 * len(lines) and any(_SENTENCE_END.search(line) for line in lines)


def _canonical(metadata: Metadata, url: str) -> str | None:
    canonical = normalize(metadata.canonical, url) if metadata.canonical else None
    if canonical and "#" in url:
        canonical = with_route(canonical, metadata.canonical or "")
        if "#" not in canonical:  # the shell's own, which would merge all its routes
            return None
    if canonical is None or canonical == url:
        return canonical
    # Broken templates name the home page or the section, which would merge all their articles.
    above = url.startswith((canonical.removesuffix("/") + "/", canonical + "?"))
    section = not looks_like_article(canonical) and (above or looks_like_article(url))
    return None if section or looks_like_list(canonical) else canonical
