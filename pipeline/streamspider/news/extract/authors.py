"""The names in a byline that readers see."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from turbohtml import Document, Element, Text

from streamspider.news.extract.byline import NAME, elements_below

_MOST_NAMES = 20
_MOST_TRIED = 8
_MARKED = re.compile(r"byline|aut(?:hor|or(?![ie][zs])|eur)")
_NO_NAME = re.compile(
    r"bio|avatar|role|job|position|descr|social|share|follow|photo|image|caption|comment|date|time",
    re.IGNORECASE,
)
_PROFILE = re.compile(r"/(?:authors?|autor(?:en|es|e|i)?|auteurs?|by|staff|journalists?)/.")
_ANYWHERE = "[itemprop=author] [itemprop=name], a[rel~=author], .author-name, .byline"
_ELSEWHERE = "aside, nav, [class*=comment-], [id^=comment], [class*=related], [class*=teaser]"
_BY = (
    r"by|von|par|por|door|af|av|di|author|autor(?:in|a)?|auteur|text|автор|текст"
    r"|(?:written|posted|words|story) by"
)
_LABEL = re.compile(rf"^(?:(?:{_BY}) ?(?:[:：] ?| |$)|(?:作者|[记記]者) ?[:：] ?)", re.IGNORECASE)
_STATED_LABEL = re.compile(r"^(?:(?i:by):? |Von (?=\S+ \S)|作者[:：] ?)")
_LATER_LABEL = re.compile(r"\b(?:[Bb]y|BY):? |(?<=\d)\W* (?:von|par|por|door) ")
_CHINESE_LINE = re.compile(rf"(?:作者|[记記]者)\s*[:：]\s*{NAME}")
_SIGNATURES = {
    "zh": re.compile(rf"责(?:任编辑|编)\s*[:：]\s*{NAME}"),
    "de": re.compile(r"(?<![\w/,] )\b([a-z]{2,4}(?:(?:, |/)[a-z]{2,4})*); Fotos?\b"),
}
_BREAK = re.compile(r"\s*[|｜·•(（]\s*|\s[-–—/]\s")
_JOINERS = frozenset(("and", "und", "et", "y", "e", "og", "och", "ve", "и", "&", "en"))
_PARTICLES = frozenset(("de", "del", "der", "den", "van", "von", "da", "di", "la", "al", "bin"))
_ENDS_NAMES = re.compile(
    r"(?:e-?mail|follow|folgen|share|contact|twitter|facebook|updated?|published|posted|last|on"
    r"|about|view|more|read|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\W*$|.*[\d@]",
    re.IGNORECASE,
)
_ROLE = re.compile(
    r"\b(?:editor|reporter|[ck]orrespondent|writer|columnist|contributor|redakteur)(?:in|s)?\b",
    re.IGNORECASE,
)
_DAY_AFTER_MONTH = re.compile(r"\b(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d")


def without_label(name: str) -> str:
    return _STATED_LABEL.sub("", name).strip()


def byline_author(headline: Element, pieces: Sequence[str]) -> str:
    """From what is marked as a byline below the headline, else from the texts there."""
    for element in islice(filter(_is_marked, elements_below(headline)), _MOST_TRIED):
        # Each of several authors may have an element of their own.
        kin = islice(element.next_siblings, 2 * _MOST_NAMES)
        alike = [element, *(one for one in kin if isinstance(one, Element) and _same(one, element))]
        if names := _joined(name for one in alike for name in _names_in(one)):
            return names
    if line := _CHINESE_LINE.search("  ".join(pieces)):
        return line[1]
    for at, piece in enumerate(pieces[:12]):
        if _LABEL.fullmatch(piece) or re.search(r"^(?:By|BY|Von|Par|Por)\b|\d\W* [Bb]y\b", piece):
            return _joined(_names(pieces[at:]))
    return ""


def marked_author(document: Document) -> str:
    """From a byline anywhere on the page."""
    for element in document.select(_ANYWHERE)[:5]:
        if not element.closest(_ELSEWHERE) and (names := _joined(_names_in(element))):
            return names
    return ""


def signature(document: Document, language: str) -> str:
    """The editors or initials with which some countries' papers close an unsigned story."""
    body = document.select_one("body") if language in _SIGNATURES else None
    if body is None:
        return ""
    text = body.text
    at = text.find("; Foto") if language == "de" else 0
    found = _SIGNATURES[language].search(text, max(at - 40, 0), at + 8 if at else len(text))
    is_name = found and found[1][0].isalpha()  # scripts write such lines too
    return found[1].replace("、", ", ") if found and is_name else ""


def _is_marked(element: Element) -> bool:
    marks = _marks(element)
    is_byline = _MARKED.search(marks.lower()) and not _NO_NAME.search(marks)
    return bool(is_byline or _is_profile(element)) and not element.closest(f"figure, {_ELSEWHERE}")


def _marks(element: Element) -> str:
    attr = element.attr
    return f"{attr('class')} {attr('itemprop')} {attr('rel')} {attr('data-testid')}"


def _is_profile(element: Element) -> bool:
    return element.tag == "a" and bool(_PROFILE.search(element.attr("href") or ""))


def _same(one: Element, other: Element) -> bool:
    return (one.tag, _marks(one), _is_profile(one)) == (
        other.tag,
        _marks(other),
        _is_profile(other),
    )


def _names_in(element: Element) -> list[str]:
    if len(element.text) > 5000:
        return []
    named = element.select("[itemprop=name], [rel~=author], [class*=name i]")
    named = named or [link for link in element.select("a") if _is_profile(link)]
    if names := [name for one in named[:_MOST_NAMES] for name in _names(list(_texts(one)))]:
        return names
    if names := _names(list(_texts(element))):
        return names
    text = element.text.strip()  # a user name need not have a capital
    return [text] if text.isalpha() and text.islower() and not _LABEL.match(text) else []


def _texts(element: Element, depth: int = 0) -> Iterator[str]:
    for node in element.children:
        if isinstance(node, Text):
            if text := " ".join(node.data.split()):
                yield text
        elif isinstance(node, Element) and depth < 12:
            unseen = node.tag in ("time", "button", "script", "style", "svg")
            if not (unseen or _NO_NAME.search(node.attr("class") or "")):
                yield from _texts(node, depth + 1)


def _names(pieces: Sequence[str]) -> list[str]:
    """The run of names after "by", or else the first."""
    parts = [part for piece in pieces[:40] for part in _BREAK.split(piece) if part]
    label = None
    for at, part in enumerate(parts):
        if label := _LABEL.match(part) or _LATER_LABEL.search(part + " "):
            parts = [part[label.end() :], *parts[at + 1 :]]
            break
    names: list[str] = []
    labelled, goes_on = bool(label), True
    for part in filter(None, parts):
        if part.strip(", ") in _JOINERS or part == ",":
            goes_on = True
            continue
        found, whole = _leading_names(part)
        if (names and not found) or (labelled and not goes_on):
            break
        names += found
        goes_on = part.endswith(",") or part.rpartition(" ")[2] in _JOINERS
        if names and not whole:
            break
    return names


def _leading_names(text: str) -> tuple[list[str], bool]:
    """The names with which the text begins, and whether it holds nothing else."""
    date = _DAY_AFTER_MONTH.search(text)
    every = text.split()
    words = list(takewhile(_may_be_name, text[: date.start() if date else None].split()))
    whole = len(words) == len(every)
    if (
        not whole
        and (after := every[len(words)]).isalpha()
        and after.islower()
        and len(after) > 3
        and not _ENDS_NAMES.match(after)
    ):
        return [], False  # a sentence goes on
    while words and (words[-1] in _JOINERS or words[-1] in _PARTICLES):
        words.pop()
    line = " ".join("," if word in _JOINERS else word for word in words)
    parts = [part for one in line.split(",") if (part := one.strip(" :;"))]
    names = list(takewhile(lambda part: not _ROLE.search(part), parts))
    if len(every) - len(words) > 8 or any(len(name) > 50 or len(name) < 2 for name in names):
        return [], False
    return names, whole and names == parts


def _may_be_name(word: str) -> bool:
    if word in _JOINERS or word in _PARTICLES:
        return True
    return not _ENDS_NAMES.match(word) and word[0].isalpha() and not word.islower()


def _joined(names: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(names))[:_MOST_NAMES])
