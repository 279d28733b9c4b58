"""Tells whoever crawls without a browser that a page needs one."""

from __future__ import annotations

import re
from dataclasses import replace

from streamspider.extract.walls import verdict_of
from streamspider.extract.walls.signs import signs_of
from streamspider.model import SHELLS, Parsed, Verdict
from streamspider.parse.html import is_html, parse_html, title_of

USE_THE_FLAG = "use --render auto"
_SHELL = "an empty shell"
_LARGEST_SHELL = 2**20
_SMALL, _FEW_PARAGRAPHS = 32 * 1024, 3
_has_script = re.compile(rb"(?i)<script").search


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
        return has_blanks and may_be_shell(body) and looks_like_shell(content_type, body)
    return looks_like_shell(content_type, body)


def may_be_shell(body: bytes) -> bool:
    """A test that costs next to nothing, and that few whole pages pass."""
    return len(body) <= _SMALL and body.count(b"</p>") <= _FEW_PARAGRAPHS


def looks_like_shell(content_type: str, body: bytes) -> bool:
    if len(body) > _LARGEST_SHELL or not _has_script(body) or not is_html(content_type, body):
        return False
    document = parse_html(body, content_type)
    verdict = verdict_of(document, title_of(document))
    return is_shell(verdict) if verdict else signs_of(document).is_shell
