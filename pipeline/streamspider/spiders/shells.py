"""Tells whoever crawls without a browser that a page needs one."""

from __future__ import annotations

from dataclasses import replace

from streamspider.extract.walls import verdict_of
from streamspider.model import SHELLS, Parsed, Verdict
from streamspider.parse.html import is_html, parse_html, title_of

USE_THE_FLAG = "use --render auto"
_SHELL = "an empty shell"
_LARGEST_SHELL = 2**20
_LARGEST_WITH_ITEM = 16 * 1024


def is_shell(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.reason.startswith(_SHELL)


def advised(verdict: Verdict, advice: str) -> Verdict:
    if advice and is_shell(verdict):
        return verdict._replace(reason=f"{verdict.reason}; {advice}")
    return verdict


def with_shell_counted(parsed: Parsed, advice: str) -> Parsed:
    return replace(parsed, counts={**parsed.counts, SHELLS + advice: 1})


def has_met_shell(parsed: Parsed, content_type: str, body: bytes) -> bool:
    """For a user's spider, whose pages get no verdict. Only a fruitless page is looked at."""
    if parsed.requests or parsed.refresh_to or len(parsed.items) > 1:
        return False
    if parsed.items:
        has_blanks = any(value in (None, "", []) for value in parsed.items[0].values())
        if not has_blanks or len(body) > _LARGEST_WITH_ITEM:
            return False
    if len(body) > _LARGEST_SHELL or not is_html(content_type, body):
        return False
    document = parse_html(body, content_type)
    return is_shell(verdict_of(document, title_of(document)))
