"""Reads a page under `auto`: plainly, drawn, or first one way and then the other."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from streamspider.model import HttpResponse, Parsed
from streamspider.render.auto import LEFT_PLAIN
from streamspider.render.auto.decisions import BOT_CHECK, NO_PAGE
from streamspider.render.auto.page import AutoPage
from streamspider.render.reading import (
    Read,
    Reading,
    ScriptRedirect,
    Waiting,
    html_body,
    is_bot_check,
    read_drawn,
)


def read_as_needed(page: Reading, response: HttpResponse) -> Waiting[Read]:
    if (body := html_body(response, page.max_body)) is None:
        page.explain(False, NO_PAGE.reason)
        return Read(response, (yield from page.parse(response)))
    auto = AutoPage(page.request, response, body, page.aim, page.tally)
    plain, decision = None, (yield from page.outlasting(auto.before_stage))
    if decision is None:
        plain = yield from page.parse(response)
        decision = auto.after_stage(plain)
    if decision.draws and is_bot_check(response, body):
        decision = BOT_CHECK
    page.explain(decision.draws, decision.reason)

    if not decision.draws:
        plain = plain or (yield from page.parse(response))
        if decision.on_trust and isinstance(plain, Parsed):
            plain = replace(plain, counts={**plain.counts, LEFT_PLAIN: 1})
        return Read(response, plain)
    drawn, parsed = read = yield from read_drawn(page, response, body)
    if drawn.raw is not response.raw and not isinstance(parsed, ScriptRedirect):
        yield from page.outlasting(partial(auto.learn, plain, drawn, parsed))
    return read
