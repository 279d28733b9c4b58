"""The link that a selector's result stands for."""

from __future__ import annotations

from streamspider.spiders.selectors.selection import Element, Selection

Link = str | Element | Selection | None


def href_of(link: Link) -> str | None:
    if link is None or isinstance(link, str):
        return link
    return link.attr("href") or link.attr("src") or link.attr("action")
