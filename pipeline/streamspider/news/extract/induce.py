"""Find selectors that give what automatic extraction gave on some sample pages."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Document, Element

from streamspider.news.extract.article import Expect, first_value, ruled_body, ruled_date
from streamspider.news.extract.dates import Clock
from streamspider.news.extract.selector import Selector
from streamspider.news.model import Article

# Names with long numbers belong to one page, or to one build of the site.
_STABLE_NAME = re.compile(r"(?!.*\d{3})[A-Za-z][A-Za-z0-9_-]{0,40}")
_LABELS = {"source": r"[来來]源\s*[:：]\s*(\S+)", "author": r"(?:作者\s*[:：]|[Bb]y )\s*(.+)"}
_SAME_TEXT = 0.9
_MOST_CANDIDATES = 40


@dataclass(frozen=True, slots=True)
class Sample:
    document: Document
    article: Article


def induce_fields(samples: Sequence[Sample], clock: Clock) -> dict[str, Selector]:
    """A field is left to automatic extraction unless one selector agrees on every sample."""
    fields = {}
    for name in ("title", "text", "published", "source", "author"):
        having = [sample for sample in samples if getattr(sample.article, name)]
        candidates = dict.fromkeys(one for s in having[:2] for one in _candidates(s, name))
        scores = {
            candidate: min(_agreement(candidate, sample, name, clock) for sample in having)
            for candidate in islice(candidates, _MOST_CANDIDATES)
        }
        best = max(scores, key=lambda candidate: round(scores[candidate], 2), default=None)
        if best and scores[best] >= _SAME_TEXT:
            fields[name] = best
    return fields


def _candidates(sample: Sample, name: str) -> Iterator[Selector]:
    article = sample.article
    if name == "text":
        opening = "".join(max(article.text.split("\n"), key=len).split())[:30]
        holders = [
            e for e in sample.document.select("body *") if opening in "".join(e.text.split())
        ]
        holders = [holder for holder in holders if holder.tag != "script"]
        for element in holders[::-1][:6]:
            for query in _queries(element) if element.tag != "p" else ():
                yield from (Selector(query), Selector(f"{query} > p"))
        return
    value = (article.published_raw if name == "published" else getattr(article, name)) or ""
    shown = [
        element
        for element in sample.document.select("body :not(script, style)")
        if len(text := " ".join(element.text.split())) < len(value) + 80
        and (value in text or element.attr("datetime") == value)
    ]
    shown.sort(key=lambda element: (element.tag != "h1", len(element.text.strip())))
    for element in shown[:4]:
        for query in _queries(element):
            yield Selector(query)
            if name in _LABELS:
                yield Selector(query, pattern=_LABELS[name])
    for tag in sample.document.select("meta[content]"):
        for attribute in ("property", "name", "itemprop"):
            key = tag.attr(attribute) or ""
            if (tag.attr("content") or "").strip() == value and re.fullmatch(r"[\w:.-]{1,60}", key):
                yield Selector(f'meta[{attribute}="{key}"]')


def _queries(element: Element) -> list[str]:
    if named := _named(element):
        return [element.tag, *named] if element.tag == "h1" else named
    parent = element.parent
    within = _named(parent) if isinstance(parent, Element) else []
    plain = [element.tag] if element.tag in ("h1", "article", "time") else []
    return plain + [f"{query} > {element.tag}" for query in within if element.tag.isalnum()]


def _named(element: Element) -> list[str]:
    names = [("#", element.attr("id") or "")]
    names += [(".", name) for name in (element.attr("class") or "").split()[:2]]
    tag = element.tag if element.tag.isalnum() else ""
    return [f"{tag}{mark}{name}" for mark, name in names if _STABLE_NAME.fullmatch(name)]


def _agreement(selector: Selector, sample: Sample, name: str, clock: Clock) -> float:
    document, article = sample.document, sample.article
    if name == "published":
        found = ruled_date(document, [selector], clock)
        return float(found is not None and found.when == article.published)
    if name != "text":
        return float(first_value(document, [selector]) == getattr(article, name))
    body = ruled_body(copy.deepcopy(document), [selector], article.url, Expect.ARTICLE)
    wanted, got = _shingles(article.text), _shingles(body.text if body else "")
    return 2 * (wanted & got).total() / (wanted.total() + got.total() or 1)


def _shingles(text: str) -> Counter[str]:
    letters = "".join(text.split())
    return Counter(letters[start : start + 6] for start in range(len(letters)))
