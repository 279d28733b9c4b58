"""Tells one address from text that would pass for one, such as two with a comma between."""

from __future__ import annotations

import re

from streamspider.errors import InputError

_SEPARATOR = re.compile(r"[\s,;|]")
_HOST = re.compile(r"\s*(?:https?://)?([^/\s,;|]*)", re.IGNORECASE)
_SPACED_ADDRESS = re.compile(r"\s(?:https?://|www\.|[\w-]+(?:\.[\w-]+)*(?:\.[a-z]+|:\d+)/)", re.I)
_JOINED_ADDRESS = re.compile(r"[,;|](?:https?://|www\.)", re.IGNORECASE)
# From here on, further addresses are a parameter's values.
_ADDRESS_AS_VALUE = re.compile(r"=(?:https?://|www\.)", re.IGNORECASE)
_FILE_WITH_SPACES = re.compile(
    r"\S*[^\s/] [^?#]*\.(?:pdf|docx?|xlsx?|pptx?|html?|txt|csv|xml|json|zip|jpe?g|png)", re.I
)


def check_is_one(text: str) -> None:
    if not _SEPARATOR.search(text):
        return
    own = _ADDRESS_AS_VALUE.split(text, 1)[0]
    host = _HOST.match(text)[1]  # type: ignore[index]
    repeats_host = host and any(one.startswith(f"{host}/") for one in _SEPARATOR.split(own)[1:])
    if _SPACED_ADDRESS.search(text.strip()) or _JOINED_ADDRESS.search(own) or repeats_host:
        raise InputError("it holds several addresses or other text; write one address on each line")


def check_no_remark(text: str) -> None:
    """A space begins a remark more often than it belongs to the address."""
    if len(text.split(None, 1)) > 1 and not _FILE_WITH_SPACES.fullmatch(text.strip()):
        raise InputError(
            'text follows the address; put " # " before a remark, or write a space as %20'
        )
