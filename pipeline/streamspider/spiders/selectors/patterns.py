"""What `.re()` finds in a text."""

from __future__ import annotations

import html
import re

# These two stay, so that text in a piece of HTML does not turn into markup.
_ENTITY = re.compile(r"&(?!amp;|lt;)(?:\w{1,32}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")


def matches(pattern: str | re.Pattern[str], text: str, replace_entities: bool) -> list[str]:
    """Every group of every match, or only the first match's group named "extract"."""
    compiled = re.compile(pattern)
    if "extract" in compiled.groupindex:
        first = compiled.search(text)
        found = [first["extract"]] if first and first["extract"] is not None else []
    elif compiled.groups > 1:
        found = [group for groups in compiled.findall(text) for group in groups]
    else:
        found = compiled.findall(text)
    if replace_entities:
        return [_ENTITY.sub(lambda entity: html.unescape(entity[0]), one) for one in found]
    return found
