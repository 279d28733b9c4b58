"""The short texts around a headline, where a page shows its date, source and author."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from streamspider.news.extract.prose import is_paragraph

_UNSEEN = frozenset(("script", "style", "noscript", "template", "option", "button", "title"))
_CODE = frozenset(("pre", "code", "samp", "kbd"))
NAME = r"([^\s|｜:：/()（）\[\]【】]{2,30})(?![^\s|｜/()（）\[\]【】])"
CHANGED = re.compile(
    r"updated|modified|aktualisiert|geändert|actualiza[dc]|atualiza[dç]|aggiorna|mise? à jour"
    r"|modifié|bijgewerkt|u?[op]p?dater|aktualiz|güncelle|обновлен|оновлен|更新|수정",
    re.IGNORECASE,
)
FIRST_OUT = re.compile(
    r"\b(?:published|posted|veröffentlicht|erstellt|publi[ée]|publicad[oa]|pubblicato"
    r"|gepubliceerd|publi[cs]er[ae][dt]|опубликовано)\b|[发發][布佈表]|公開|입력",
    re.IGNORECASE,
)
_MARKS_CHANGE = re.compile(r"modif|updat", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_DAY_OR_TIME = re.compile(r"\d[-/月]\d|\d\.\d\d?\.\d|\d, 20\d\d|[a-z] 20\d\d| ago$|[时钟天]前")
_BYLINE_PIECES = 40
_MOST_BYLINE_DATES = 4


def texts_below(headline: Element) -> list[str]:
    """The short texts between the headline and the story."""
    # A summary may come before the byline; a column of dates belongs to a list.
    for paragraphs in (2, 1):
        pieces = list(_short_texts(headline.following, paragraphs))
        if sum(bool(_DAY_OR_TIME.search(piece)) for piece in pieces) <= _MOST_BYLINE_DATES:
            return pieces
    return []


def texts_above(headline: Element) -> list[str]:
    return list(islice(_short_texts(headline.preceding, 1), 6))[::-1]


def text_below(headline: Element) -> str:
    """Raw text that holds the byline, if there is one. Quick, for a first look."""
    own, below = headline.text, ""
    for ancestor in islice(headline.ancestors, 8):
        below = ancestor.text.partition(own)[2] if own else ""
        if len(below) > 2000:
            break
    return below[:6000]


def elements_below(headline: Element) -> Iterator[Element]:
    """Those between the headline and the story."""
    paragraphs = 0
    for node in islice(headline.following, 400):
        if isinstance(node, Element):
            yield node
        elif isinstance(node, Text) and getattr(node.parent, "tag", "") not in _UNSEEN:
            paragraphs += is_paragraph(node.data.strip())
            if paragraphs == 3:
                return


def stated_time(element: Element) -> str:
    """Its `datetime`, unless that is the last change's and its text gives the first time too."""
    stated = element.attr("datetime") or ""
    if stated and is_of_change(element) and not element.select_one("[datetime]"):
        text = element.text[:300]
        before, *changes = CHANGED.split(text)
        if (changes and _YEAR.search(before)) or len(_YEAR.findall(text)) > 1:
            return ""
    return stated


def is_of_change(element: Element) -> bool:
    marks = f"{element.attr('itemprop')} {element.attr('class')}"
    return bool(_MARKS_CHANGE.search(marks)) and "publish" not in marks.lower()


def _short_texts(nodes: Iterator[Node], paragraphs: int) -> Iterator[str]:
    """Texts in order, until this many paragraphs have gone by."""
    count = 0
    for node in islice(nodes, 1500):
        if isinstance(node, Text):
            text = node.data
            if text.isspace() or (parent := node.parent) is None:
                continue
            tag = getattr(parent, "tag", "")
            if tag in _UNSEEN or tag in _CODE or getattr(parent.parent, "tag", "") in _CODE:
                continue
            text = " ".join(text.split())
        elif isinstance(node, Element) and node.tag == "time":
            text = stated_time(node)
            if text and (is_of_change(node) or "publish" in (node.attr("itemprop") or "").lower()):
                text = f"{'Updated' if is_of_change(node) else 'Published'} {text}"
        else:
            continue
        if is_paragraph(text):
            paragraphs -= 1
        elif text:
            count += 1
            yield text
        if not paragraphs or count == _BYLINE_PIECES:
            return
