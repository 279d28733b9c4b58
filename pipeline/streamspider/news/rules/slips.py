"""What is valid in a rule file, but hardly ever meant."""

from __future__ import annotations

import re
from collections.abc import Sequence

_WORDS = re.compile(r"[^\W_]+(?:,? +[^\W_]+)*")
_ELEMENTS = frozenset(
    "a abbr acronym address area article aside audio b base bdi bdo big blockquote body br "  # noqa: SIM905
    "button canvas caption center cite code col colgroup data datalist dd del details dfn dialog "
    "dir div dl dt em embed fieldset figcaption figure font footer form frame frameset h1 h2 h3 h4 "
    "h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li link main map "
    "mark marquee math menu meta meter nav nobr noframes noscript object ol optgroup option output "
    "p param path picture pre progress q rp rt ruby s samp script search section select slot small "
    "source span strike strong style sub summary sup svg table tbody td template textarea tfoot th "
    "thead time title tr track tt u ul var video wbr".split()
)


def field_hint(name: str, standard: Sequence[str]) -> str | None:
    """For the letters of a standard name. In a short word, a swap is too much for `difflib`."""
    for one in standard:
        if one != name and sorted(one) == sorted(name):
            return f'"{name}" is stored as a field of its own; did you mean "{one}"?'
    return None


def is_words(query: str) -> bool:
    """Whether it is plain words, such as "Reuters", of which one names no element of HTML."""
    return bool(_WORDS.fullmatch(query)) and not set(re.split(",? +", query.lower())) <= _ELEMENTS


def selector_hint(query: str) -> str | None:
    if not is_words(query):
        return None
    return (
        f'"{query}" selects no element of HTML; say where on the page the value stands, as in '
        f"span.source, or write {{css: '{query}'}} if the site has such a tag"
    )
