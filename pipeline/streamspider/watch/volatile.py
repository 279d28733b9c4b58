"""Blanks out what differs each time that a page is served: clocks, counters and tokens.

A time counts as a clock only by the words beside it, since any other may be that of an event.
"""

from __future__ import annotations

import re
from typing import Any

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DATE = (
    rf"{_WEEKDAY}(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?(?:st|nd|rd|th|\.)? {_MONTH},? \d{{4}}"
    rf"|{_MONTH} {{1,2}}\d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:z\b|[+-]\d\d:?\d\d))?"
_WITH_TIME = (
    rf"(?:{_DATE}(?:t|,? (?:at |um |à )?))?{_TIME}(?:(?: [a-z]{{3,4}})?,? (?:on )?{_DATE})?"
)
_EPOCH = r"1\d{9}(?:\d{3}|\.\d{1,9})?\b"
_GAP = r"(?: (?:at|on|is|am|um|le|el))?[:*_ \t|]{1,8}"
_SERVED = (
    r"generated|rendered|served|cached|retrieved|fetched|printed|built|page (?:loaded|created)"
    r"|(?:current|server|system) (?:time|date)|time (?:is )?now|it is now|it's now|today is"
    r"|generiert|générée?|generad[oa]"
)
# With only a date, these say when the content was last edited.
_REFRESHED = r"updated|last update|refreshed|checked|synced|loaded|as of|now|clock|timestamp"
_UNIT = r"(?:second|sec|minute|min|hour|hr|day|week|month)s?|[smhd]"
_TOKEN_NAME = (
    r"token|csrf|xsrf|nonce|(?:request|session|trace|ray|correlation|visitor)[ _-]?id"
    r"|session|request|trace"
)
_VOLATILE = re.compile(
    "|".join(
        [
            rf"\b(?:{_SERVED}){_GAP}(?:{_WITH_TIME}|{_DATE}|{_EPOCH})",
            rf"\b(?:{_REFRESHED}){_GAP}(?:{_WITH_TIME}|{_EPOCH})",
            r"\b(?:generated|rendered|served|loaded) in \d[\d.,]{0,12} ?(?:ms|s|seconds?|secs?)\b",
            rf"\b(?:\d{{1,3}}|an?|one|a few) ?(?:{_UNIT}) ago\b|\bjust now\b|\bmoments ago\b",
            r"\bvor (?:\d{1,3}|einer|einem) (?:sekunde|minute|stunde|tag)e?n?\b",
            r"\b(?:il y a|hace) (?:\d{1,3}|une?|una) (?:se[cg]|min|heure|hora|jour|día)\w{0,6}",
            rf"(?:{_TOKEN_NAME})\b[\"':=#*`_ ]{{1,6}}(?=[\w+/-]{{0,200}}\d)[\w+/=-]{{8,200}}",
            r"\b\d[\d,.]{0,12}k? (?:page ?views|views|(?:users|visitors|people) (?:are )?"
            r"(?:online|viewing|looking))\b",
        ]
    ),
    re.IGNORECASE,
)
_VOLATILE_NAME = re.compile(
    r"token|csrf|xsrf|nonce|timestamp|(?:request|session|trace)_?id|generated|date_?modified"
    r"|(?:modified|updated|server)_?(?:time|at)|interaction_?(?:count|statistic)",
    re.IGNORECASE,
)
_PARAMETER = re.compile(
    r"([?&;](?:\w{0,20}(?:token|sess|sessid|sessionid)|_|t|ts|v|cb|sid|sig|signature|csrf|nonce"
    r"|expires|rand|timestamp|utm_\w{1,20}|x-amz-[a-z-]{1,20})=)[^&\s)\"]{1,2000}",
    re.IGNORECASE,
)


def steady(value: Any) -> Any:
    """A text, or JSON with texts in it."""
    if isinstance(value, str):
        return _VOLATILE.sub("", _PARAMETER.sub(r"\1", value))
    if isinstance(value, dict):
        return {name: steady(one) for name, one in value.items() if not _VOLATILE_NAME.search(name)}
    return list(map(steady, value)) if isinstance(value, list) else value
