"""Blanks out what differs each time that a page is served: clocks, counters and tokens.

A time counts as a clock only by the words beside it, or as a line of its own that has seconds. Any
other may be that of an event.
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
_SECONDS = r"(?=[^\n]{0,32}\d:\d\d:\d\d)"
_MADE = (
    r"generated|rendered|cached|retrieved|page (?:loaded|created|served|built)|today is"
    r"|(?:current|server|system) (?:time|date)|time (?:is )?now|generiert|générée?|generad[oa]"
)
# With only a date, these say when the content was last edited.
_UPDATED = r"updated|last update|refreshed|synced|as of|timestamp"
# "Lunch is served at 12:00", so these need seconds.
_DONE = r"served|fetched|printed|built|checked|loaded|now|clock"
_UNIT = r"(?:second|sec|minute|min|hour|hr|day|week|month|year)s?|[smhd]"
_AGO = rf"(?:(?:\d{{1,3}}|an?|one|a few) ?(?:{_UNIT}) ago|just now|moments ago)\b"
_POSTED = (
    r"(?:posted|published|updated?|edited|modified|changed|added|created|submitted|asked|answered"
    r"|commented|replied|reviewed|checked|seen|active)(?: by [^\n.]{1,40}?)?[:,*_ ]{1,4}"
    r"(?:about |over |less than |more than )?"
)
_GOES_ON = r"[.!?]|,? (?!(?:at|by|in|on|via|from) )(?-i:[a-z])"  # as a sentence does
_TOKEN = r"token|csrf|xsrf|nonce|(?:request|session|trace|ray|correlation|visitor)[ _-]?id"
_KINDS = (
    rf"(?:{_MADE}){_GAP}(?:{_WITH_TIME}|{_DATE}|{_EPOCH})",
    rf"(?:{_UPDATED}){_GAP}(?:{_WITH_TIME}|{_EPOCH})",
    rf"(?:{_DONE}){_GAP}(?:{_SECONDS}{_WITH_TIME}|{_EPOCH})",
    r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d:\d\d\.(?!0+\b|0+z)\d{3,9}",  # no event is timed so finely
    r"(?:generated|rendered|served|loaded) in \d[\d.,]{0,12} ?(?:ms|s|seconds?|secs?)\b",
    rf"{_POSTED}(?:{_AGO}|yesterday\b|today\b)|(?<!more than )(?<!least ){_AGO}(?!{_GOES_ON})",
    r"vor (?:\d{1,3}|einer|einem) (?:sekunde|minute|stunde|tag)e?n?\b",
    r"(?:il y a|hace) (?:\d{1,3}|une?|una) (?:se[cg]|min|heure|hora|jour|día)\w{0,6}",
    rf"(?:\w{{1,12}}_)?(?:{_TOKEN})[\"':=#*`_ ]{{1,6}}(?=[\w+/-]{{0,200}}\d)[\w+/=-]{{8,200}}",
    r"(?:session|request|trace)[:=#*` ]{1,6}(?=[\da-f-]{12})[\da-f-]{12,200}\b",
    # A plan's "10k page views" and "up to 500 views a month" are no counters.
    r"(?<![,.])(?<!up to )\d[\d,.]{0,12}(?:(?<!000) page ?views|k? views|k? (?:users|visitors"
    r"|people) (?:are )?(?:online|viewing|looking))\b(?! ?/| (?:per|an?|each|included)\b)",
    r"(?<![^\n*_\[])(?:advertisement|advert|(?-i:Ad)|sponsored|anzeige)[*_]{0,2}:[^\n]{1,300}",
)
_VOLATILE = re.compile(rf"\b(?=\w)(?:{'|'.join(_KINDS)})", re.IGNORECASE)
# Events begin at a full quarter of an hour.
_CLOCK_LINE = re.compile(
    r"^[ *_`>#-]{0,6}(?=[^\n]{0,60}\d:(?!(?:00|15|30|45):00)\d\d:\d\d)"
    rf"(?:(?:(?:local )?time|it is|it's)(?: now)?[:*_ ]{{1,5}})?"
    rf"(?:{_DATE}(?:t|,? )|(?=\d\d:|[^\n]{{0,9}}[ap]\.?m)){_TIME}(?: [a-z]{{3,4}})?[ .*_`]{{0,4}}$",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_CLOCKS = 2  # more are a table of times, or a log
_VOLATILE_NAME = re.compile(
    r"csrf|xsrf|date_?modified|interaction_?(?:count|statistic)"
    r"|(?:token|nonce|timestamp|(?:request|session|trace)_?id"
    r"|(?:modified|updated|server|generated|rendered)_?(?:time|at))$",
    re.IGNORECASE,
)
_PARAMETER = re.compile(
    r"([?&;](?:(?:\w{0,20}(?:sess|sessid|sessionid)|_|cb|csrf|nonce|rand|utm_\w{1,20}"
    r"|x-amz-[a-z-]{1,20})=|[tv]=(?=[\da-f.]{8})"
    r"|(?:\w{0,20}token|ts|sid|sig|signature|expires|timestamp)=(?!\d{1,7}\b)))"
    r"[^&\s)\"]{1,2000}",
    re.IGNORECASE,
)


def steady(value: Any) -> Any:
    """A text, or JSON with texts in it."""
    if isinstance(value, str):
        text = _VOLATILE.sub("", _PARAMETER.sub(r"\1", value))
        without, clocks = _CLOCK_LINE.subn("", text)
        return without if 0 < clocks <= _MOST_CLOCKS and without.strip() else text
    if isinstance(value, dict):
        return {name: steady(one) for name, one in value.items() if not _VOLATILE_NAME.search(name)}
    return list(map(steady, value)) if isinstance(value, list) else value
