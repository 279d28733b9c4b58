"""A page's content as an item that the store can hold."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import orjson

from streamspider.extract.page import Content
from streamspider.extract.page.content import no_data

MAX_ITEM_BYTES = 8 * 2**20  # as JSON; it fits the packets that MySQL and MariaDB allow by default
_MOST_DATA_BYTES = 2**20  # of an item that is too large


def item_of(content: Content) -> dict[str, Any]:
    """One that is too large is cut down, and its `warning` says so."""
    size = _size(content)
    if size > MAX_ITEM_BYTES and _size(content.data) > _MOST_DATA_BYTES:
        content = _warned(replace(content, data=no_data()), "its data is left out")
        size = _size(content)
    if size > MAX_ITEM_BYTES:
        whole = len(content.text)
        while size > MAX_ITEM_BYTES - 1000:
            share = 0.95 * MAX_ITEM_BYTES / size
            text, markdown = _start(content.text, share), _start(content.markdown, share)
            size = _size(content := replace(content, text=text, markdown=markdown))
        kept = f"{len(content.text):,} of {whole:,} characters"
        content = _warned(content, f"its text is cut to {kept}, and its Markdown likewise")
    return dict(vars(content))


def _size(value: object) -> int:
    return len(orjson.dumps(value))


def _start(text: str, share: float) -> str:
    return text[: int(len(text) * share)]


def _warned(content: Content, loss: str) -> Content:
    return with_warning(content, f"the item is larger than {MAX_ITEM_BYTES >> 20} MB: {loss}")


def with_warning(content: Content, warning: str) -> Content:
    return replace(content, warning="; ".join(filter(None, [content.warning, warning])))
