"""From a response to what its spider makes of it, drawn first if it must be.

The worker, `try`, `shell` and the previews all go through here. These are generators, like a
visit: they pass on whatever `parse` and `draw` wait for.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from streamspider.errors import PageError
from streamspider.extract.walls import block_of, challenge_by_header
from streamspider.model import Entry, HttpResponse, Parsed, Request
from streamspider.parse.compression import decode_body
from streamspider.parse.html import check_tag_count, is_html
from streamspider.parse.urls import redirect_target, with_route
from streamspider.policy.problems import Problem
from streamspider.policy.redirects import follow_refresh
from streamspider.render.auto import Aim
from streamspider.render.job import Drawn

if TYPE_CHECKING:
    from streamspider.render.auto.lessons import Tally

T = TypeVar("T")
Waiting = Generator[Any, Any, T]


@dataclass(frozen=True, slots=True)
class Reading:
    request: Request
    mode: str  # "auto" or "always"
    max_body: int
    parse: Callable[[HttpResponse], Waiting[Parsed | Problem]]
    draw: Callable[[HttpResponse, bytes], Waiting[Drawn]]  # given the body, decompressed
    # For `auto`:
    aim: Aim
    outlasting: Callable[[Callable[[], Any]], Waiting[Any]]  # runs what needs the tally
    tally: Tally | None = None
    explain: Callable[[bool, str], None] = lambda draws, reason: None


class ScriptRedirect(NamedTuple):
    url: str  # as the browser has it; it may be the page's own

    def follow(self, entry: Entry) -> Entry | str:
        """The entry for its target, or why there is none."""
        target = redirect_target(self.url, entry.request.url)
        return follow_refresh(entry, target and with_route(target, self.url))


class Read(NamedTuple):
    response: HttpResponse  # the one to store
    parsed: Parsed | Problem | ScriptRedirect


def read_page(page: Reading, response: HttpResponse) -> Waiting[Read]:
    if page.mode == "auto":
        from streamspider.render.auto.reading import read_as_needed

        return (yield from read_as_needed(page, response))
    body = html_body(response, page.max_body)
    if body is None or is_bot_check(response, body):
        return Read(response, (yield from page.parse(response)))
    return (yield from read_drawn(page, response, body))


def html_body(response: HttpResponse, max_body: int) -> bytes | None:
    """None unless it is HTML that was sent as a success."""
    if not 200 <= response.status < 300 or response.withheld or response.status in (204, 205):
        return None
    try:
        body = decode_body(response.raw, response.content_encoding, max_body)
        if not is_html(response.header("content-type"), body):
            return None
        check_tag_count(body)
    except PageError:  # its spider is told the same
        return None
    return body


def is_bot_check(response: HttpResponse, body: bytes) -> bool:
    """Such a page is never run."""
    return bool(challenge_by_header(response.headers) or block_of(response, body))


def read_drawn(page: Reading, response: HttpResponse, body: bytes) -> Waiting[Read]:
    drawn = yield from page.draw(response, body)
    if drawn.problem:
        return Read(drawn.response, drawn.problem)
    if drawn.redirect_to:
        return Read(drawn.response, ScriptRedirect(drawn.redirect_to))
    parsed = yield from page.parse(drawn.response)
    if isinstance(parsed, Parsed):
        counts = Counter(drawn.counts)
        counts.update(parsed.counts)
        return Read(drawn.response, replace(parsed, counts=dict(counts)))
    if warning := drawn.response.rendered and drawn.response.rendered.warning:
        parsed = replace(parsed, error=f"{parsed.error}\nWhen it was drawn, {warning}")
    return Read(drawn.response, parsed)
