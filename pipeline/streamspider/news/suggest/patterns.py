"""The widest patterns that still tell a site's articles from its lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from streamspider.config.patterns import any_of
from streamspider.news.extract.addresses import looks_like_article, looks_like_list
from streamspider.news.suggest.shapes import NUMBER, WORD, Address, by_layout, forms_by_place

_TWO_WORDS, _NUMBERED = f"{WORD}-{WORD}", r"[^/?]*\d[^/?]*"
_PAGING = re.compile(r"/(?:page|p|pg|seite|pagina)/(?=\d+/?$)|[?&](?:page|paged|pg|pageno)=(?=\d)")
_MOST_PATTERNS = 20
_MOST_EXCEPTIONS = 20


@dataclass
class Patterns:
    articles: list[str] = field(default_factory=list)
    follow: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    start: list[str] = field(default_factory=list)  # lists that `articles` would take otherwise
    narrowed: dict[str, str] = field(default_factory=dict)  # each with a list that it must not take


def draft_patterns(verdicts: Mapping[str, bool], plain: set[str]) -> Patterns:
    """`verdicts` says which pages are articles. `plain` pages are neither those nor lists.

    Empty if the addresses cannot tell articles from lists.
    """
    stories = [url for url, is_article in verdicts.items() if is_article]
    lists = [url for url, is_article in verdicts.items() if not is_article and url not in plain]
    sections = _sections(lists)
    # A round knows the others for lists by their look, whatever `articles` says.
    mistakable = [url for url in lists if not looks_like_list(url)]
    found = Patterns()
    for group in by_layout(stories)[:_MOST_PATTERNS]:
        choices = list(_article_patterns(group, sections))
        chosen = min(choices, key=lambda one: len(_matching([one], mistakable)))
        found.articles.append(chosen)
        if chosen.count(_TWO_WORDS) + chosen.count(_NUMBERED):
            found.narrowed[chosen] = _matching(choices[:1], mistakable)[0]
    found.articles = list(dict.fromkeys(found.articles))
    found.start, ignored = _matching(found.articles, mistakable), _matching(found.articles, plain)
    is_confused = len(found.start) > _MOST_EXCEPTIONS or any(map(looks_like_article, found.start))
    if is_confused or not stories:
        return Patterns()
    found.ignore = [_exactly(url) for url in ignored]
    # Without `follow` every other page is read, which is better than missing a section.
    follow = list(dict.fromkeys(_list_patterns([*lists, *sorted(plain - {*ignored})], sections)))
    found.follow = follow if len(follow) <= _MOST_PATTERNS else []
    return found


def _matching(patterns: Sequence[str], urls: Sequence[str] | set[str]) -> list[str]:
    return sorted(filter(any_of(patterns), urls))


def _sections(lists: Sequence[str]) -> set[str]:
    """The names of sections: lists that differ from each other only in their last part."""
    siblings: dict[object, set[str]] = {}
    for _, parts, tail in map(Address.of, lists):
        if parts and not parts[-1].isdigit():
            siblings.setdefault((parts[:-1], tail), set()).add(parts[-1])
    return {name for names in siblings.values() if len(names) > 1 for name in names}


def _article_patterns(group: list[Address], sections: set[str]) -> Iterator[str]:
    """The widest first. Each takes at least half of the group."""
    places = range(len(group[0].parts))
    slug = next((place for place in reversed(places) if _is_slug(group, place)), None)
    urls = [address.url for address in group]
    for name, any_section in product((WORD, _TWO_WORDS, _NUMBERED), (True, False)):
        parts = []
        for place, forms in enumerate(forms_by_place(group)):
            if place == slug:
                parts.append(name)
            elif WORD in forms or (any_section and _is_open(group, place, forms, sections)):
                parts.append(WORD)
            else:
                parts.append(forms[0] if len(forms) == 1 else f"(?:{'|'.join(forms)})")
        pattern = _joined(parts, group[0].tail)
        if name == WORD or 2 * len(_matching([pattern], urls)) >= len(urls):
            yield pattern


def _is_slug(group: list[Address], place: int) -> bool:
    """Whether the articles are named here, as opposed to numbered or put in folders."""
    parts = [address.parts[place] for address in group]
    forms = forms_by_place(group)[place]
    if len(forms) == 1 and forms != [WORD] and (len(group) > 1 or NUMBER in forms[0]):
        return False
    is_last = place == len(group[0].parts) - 1 and group[0].tail.endswith("$")
    return is_last or 2 * sum(bool(re.search("[-_%]", part)) for part in parts) > len(parts)


def _is_open(group: list[Address], place: int, forms: list[str], sections: set[str]) -> bool:
    """Whether another section would have another name here."""
    return len(forms) > 1 or group[0].parts[place] in sections


def _list_patterns(urls: Sequence[str], sections: set[str]) -> Iterator[str]:
    paged = {url: found for url in urls if (found := _PAGING.search(url))}
    for group in by_layout(url for url in urls if url not in paged):
        places = enumerate(forms_by_place(group))
        parts = [WORD if _is_open(group, at, forms, sections) else forms[0] for at, forms in places]
        if len(parts) > 1 and NUMBER not in parts[-1] and group[0].tail.endswith("$"):
            parts[-1] = WORD  # the only category so far
        yield _joined(parts, group[0].tail)
    # All sections are paged alike, also those that have but one page yet.
    for found in paged.values():
        yield re.sub("^[?&]", "[?&]", found[0]) + NUMBER


def _joined(parts: Sequence[str], tail: str) -> str:
    anchor = "" if parts and parts[0][:1].isalpha() else "//[^/]+"
    return anchor + "".join(f"/{part}" for part in parts) + tail


def _exactly(url: str) -> str:
    return "^" + re.escape(url).replace(r"\-", "-") + "$"
