"""Tells one address from text that would pass for one, such as two with a comma between."""

from __future__ import annotations

import re

from streamspider.errors import InputError

_SEPARATOR = re.compile(r"[\s,;|]")
_HOST = re.compile(r"\s*(?:https?://)?([^/\s,;|]*)", re.IGNORECASE)
_SPACED_URL = re.compile(r"\S\s+https?://", re.IGNORECASE)
_SPACED_ADDRESS = re.compile(r"\s(?:https?://|www\.|[\w-]+(?:\.[\w-]+)*(?:\.[a-z]+|:\d+)/)", re.I)
_JOINED_ADDRESS = re.compile(r"[,;|](?:https?://|www\.)", re.IGNORECASE)
# From here on, further addresses are a parameter's values.
_ADDRESS_AS_VALUE = re.compile(r"=(?:https?(?:://|%3A)|[\w-]+\.[a-z])", re.IGNORECASE)
# The address has plainly ended at its first space, or what follows is set off from it.
_REMARK = re.compile(r"\S*(?:(?:[/,;:]|\.(?:html?|php|aspx?|pdf|xml))\s|[^\S ]| [^\w&+])", re.I)
_FILE_WITH_SPACES = re.compile(r"\S*[^\s/] [^?#]*\.[a-z]\w{1,3}(?:\?\S*)?", re.IGNORECASE)


def check_is_one(text: str, is_exact: bool = False) -> None:
    """Text that a program wrote, as in JSON, `is_exact`: its commas are the address's own."""
    if _SEPARATOR.search(text) and (_SPACED_URL.search(text) if is_exact else _has_second(text)):
        raise InputError("it holds several addresses or other text; write one address on each line")


def _has_second(text: str) -> bool:
    own = _ADDRESS_AS_VALUE.split(text, 1)[0]
    host = _HOST.match(text)[1]  # type: ignore[index]
    repeats_host = host and any(one.startswith(f"{host}/") for one in _SEPARATOR.split(own)[1:])
    return bool(_SPACED_ADDRESS.search(text.strip()) or _JOINED_ADDRESS.search(own) or repeats_host)


def check_no_remark(text: str) -> None:
    """Any other space belongs to the address, as in `/wiki/New York`."""
    if _REMARK.match(text := text.strip()) and not _FILE_WITH_SPACES.fullmatch(text):
        raise InputError(
            'text follows the address; put " # " before a remark, or write a space as %20'
        )
