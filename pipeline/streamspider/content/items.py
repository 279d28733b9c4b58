"""A page's content as an item that the store can hold."""

from __future__ import annotations

from typing import Any

from streamspider.extract.page import Content


def item_of(content: Content) -> dict[str, Any]:
    return dict(vars(content))
