"""What a stage has got from a page, and whether drawing gave more."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import orjson
from turbohtml import Document

from streamspider.extract.walls.signs import is_placeholder
from streamspider.model import Json, Parsed, Request
from streamspider.policy.problems import Problem

Filling = Literal["empty", "placeholder", "partial", "full"]

_ITEMS_LOOKED_AT = 200


def filling_of(parsed: Parsed, request: Request) -> Filling | None:
    """How well the fields of a user's items are filled. None if there is no item."""
    if not parsed.items:
        return None
    known = [request.url, *request.meta.values(), *request.context.values()]
    values = [value for item in parsed.items[:_ITEMS_LOOKED_AT] for value in _values(item)]
    read = [value for value in values if not value or value not in known]
    if any(isinstance(value, str) and is_placeholder(value) for value in read):
        return "placeholder"
    if not values or (read and not any(read)):
        return "empty"
    return "partial" if any(value in (None, "") for value in read) else "full"


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for part in (value.values() if isinstance(value, Mapping) else value) or [None]:
            yield from _values(part)
    else:
        yield value.strip() if isinstance(value, str) else value


def leads_on(parsed: Parsed) -> bool:
    return bool(parsed.requests or parsed.high_links or parsed.low_links)


def gives_more(plain: Parsed | Problem, drawn: Parsed | Problem) -> bool:
    if isinstance(drawn, Problem):
        return bool(drawn.leads and _outputs(drawn) - _outputs(plain))
    return isinstance(plain, Problem) or bool(_outputs(drawn) - _outputs(plain))


def _outputs(result: Parsed | Problem) -> set[str | bytes]:
    parsed = (result.leads or Parsed()) if isinstance(result, Problem) else result
    urls = [*parsed.high_links, *parsed.low_links, *(one.url for one in parsed.requests)]
    attached = (repr(one) for one in parsed.attachments if one.is_item)
    return {*urls, *map(_as_bytes, parsed.items), *attached}


def _as_bytes(item: Json) -> bytes:
    return orjson.dumps(item, default=str, option=orjson.OPT_NON_STR_KEYS)


def shown_by(document: Document) -> set[str]:
    """Its words, links and pictures."""
    body = document.select_one("body")
    shown = set(body.text.split()) if body else set()
    shown.update(one.attr("href") or "" for one in document.select("a"))
    shown.update(one.attr("src") or "" for one in document.select("img"))
    return shown
