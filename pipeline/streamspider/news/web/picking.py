"""Correcting a field by clicking its element in a page."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Sequence

from cachetools import TTLCache
from fastapi import APIRouter
from pydantic import BaseModel, Field
from turbohtml import Element

from streamspider.errors import InputError, UnknownNameError
from streamspider.news.picking.candidates import ancestors
from streamspider.news.picking.choice import Part, choose
from streamspider.news.picking.outline import MAX_PIECES, Piece, outline
from streamspider.news.picking.samples import Samples, fetch_samples
from streamspider.news.picking.trial import Outcome, doubts, try_rule
from streamspider.news.rules.site_rules import SiteRules, parse_rules
from streamspider.news.web.site_form import RULES
from streamspider.news.web.sites import Trial, look_up_delay
from streamspider.parse.urls import seed_url
from streamspider.web.api.shapes import Body
from streamspider.web.context import Crawl

_KEPT_BYTES = 64 * 2**20
_KEPT_SECONDS = 3600

router = APIRouter(prefix="/api", tags=["sites"])
# So that a click fetches nothing.
_kept: TTLCache[str, Samples] = TTLCache(
    _KEPT_BYTES, _KEPT_SECONDS, getsizeof=lambda samples: samples.size
)
_kept_lock = threading.Lock()


class Outline(BaseModel):
    page: str = Field(description="Stands for the fetched pages, for an hour at most")
    pieces: Sequence[Piece]
    cut: bool = Field(description="Whether the end of the page is left out")


class Click(Body):
    page: str
    piece: int = Field(ge=0, description="The element's place in `pieces`")
    field: Part
    text: str | None = Field(default=None, description="The site's other rules")


class Picked(BaseModel):
    selector: str
    regex: str
    value: str
    pieces: Sequence[int] = Field(description="What the rule gives on this page")
    around: int | None = Field(description="The next element around them that has more text")
    others: Sequence[Outcome]
    doubts: Sequence[str]


@router.post("/rules/outline")
def outline_page(crawl: Crawl, trial: Trial) -> Outline:
    """Fetches a page to click in, and a few other articles of its site."""
    url, rules = seed_url(trial.url, routes=True), _rules(trial.text)
    with crawl.turn_to_fetch(url, look_up_delay(rules)):
        samples = fetch_samples(rules, url, crawl.worker)
    page = secrets.token_urlsafe()
    with _kept_lock:
        _kept[page] = samples
    pieces = list(outline(samples.page.parse()).values())
    return Outline(page=page, pieces=pieces, cut=len(pieces) == MAX_PIECES)


@router.post("/rules/pick")
def pick_element(click: Click) -> Picked:
    """Drafts a field's rule from an element, and tries it on the other articles."""
    with _kept_lock:
        samples = _kept.get(click.page)
    if samples is None:
        raise UnknownNameError("the server no longer has this page: open it again")
    document, rules = samples.page.parse(), _rules(click.text)
    nodes = list(outline(document))
    clicked = nodes[click.piece] if click.piece < len(nodes) else None
    if not isinstance(clicked, Element):
        raise InputError(f"piece {click.piece} is not an element of the page")
    choice = choose(click.field, clicked, document, [one.parse() for one in samples.others])
    own, *others = (
        try_rule(click.field, choice.selector, page, rules)
        for page in (samples.page, *samples.others)
    )
    if own.value is None:
        what = "date" if click.field == "published" else "text"
        raise InputError(f"no {what} can be read from this element: choose another")
    numbers = {node: number for number, node in enumerate(nodes)}
    first = choice.elements[0]
    wider = (one for one in ancestors(first) if one.text.split() != first.text.split())
    return Picked(
        selector=choice.selector.query,
        regex=choice.selector.pattern,
        value=own.value,
        pieces=[numbers[one] for one in choice.elements if one in numbers],
        around=next((numbers.get(one) for one in wider), None),
        others=others,
        doubts=list(doubts(click.field, choice, own, others)),
    )


def _rules(text: str | None) -> SiteRules | None:
    return None if text is None else parse_rules(text, RULES)
