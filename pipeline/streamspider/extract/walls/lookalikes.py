"""What tells a real page from the wall whose heading it has."""

from __future__ import annotations

import re

from turbohtml import Document, Element

from streamspider.extract.prices import has_price
from streamspider.extract.walls.phrases import kinds_of_heading
from streamspider.extract.walls.shape import Shape

_LABEL = 40
_PUBLISHED = (
    'meta[property="article:published_time"], [itemprop=datePublished], time[pubdate],'
    " :is(article, main) :is([class*=byline], [class*=publish], [class*=posted], [class*=-date],"
    " .date), article time, h1 + time, h1 + * time"
)
_IN_A_SENTENCE = re.compile(r"(?i)[.!]\s*$|\b(?:back|until)\b")
_POST = re.compile(r'(?:Article|Posting)"')
_AGREES = re.compile(
    r"(?i)a[ck]+[ez][pit]|agree|allow|consent|continu|got it|\bok|stimm|einverst|weiter|akkoord"
    r"|concord|zgadzam|przej|приня|соглас"
)


def is_offer(shape: Shape) -> bool:
    """One product, with perhaps its old price. An error page that suggests others shows more."""
    return sum(len(piece) < _LABEL and has_price(piece) for piece in shape.pieces) in (1, 2)


def is_advice(shape: Shape) -> bool:
    """A help page about an error or a login has steps, or sections of its own."""
    sections = 0
    for part in shape.parts:
        if part.tag == "ol" and len(part.select("li:not(:has(a))")) > 1:
            return True
        if part.tag in ("h2", "h3") and not kinds_of_heading(part.text[:300]):
            sections += part.matches(":has(+ :is(p, ul, table)):not(:has(a, + * a))")
    return sections > 1


def is_post(document: Document) -> bool:
    """It tells when it was published. A site that is down tells at most when it will be back."""
    for mark in document.select(_PUBLISHED)[:20]:
        line = mark.closest("p") if mark.tag == "time" else None
        if line is None or not _IN_A_SENTENCE.search(line.text):
            return True
    scripts = document.select('script[type*="ld+json" i]')
    return any('"datePublished"' in one.text and _POST.search(one.text) for one in scripts)


def asks_only_who(shape: Shape) -> bool:
    """The first step of a login has one field. A form to enrol has more."""
    fields = [part for part in shape.parts if _is_field(part)]
    return len(fields) == 1 and fields[0].matches("[type=email], [name*=user i]")


def asks_to_agree(shape: Shape) -> bool:
    buttons = (part for part in shape.parts if part.matches("button, input[type=submit]"))
    return any(
        _AGREES.search(one.attr("value") or "") or _AGREES.search(one.text) for one in buttons
    )


def _is_field(part: Element) -> bool:
    return part.matches(
        "textarea, input:not([type=hidden], [type=submit], [type=checkbox], [type=search])"
    )
