"""The link that a selector's result stands for."""

from __future__ import annotations

from collections.abc import Sequence

from streamspider.spiders.selectors.selection import Element

Link = str | Element | Sequence[str | Element] | None


def href_of(link: Link) -> str | None:
    """Of several, the first counts."""
    if isinstance(link, list | tuple):
        link = link[0] if link else None
    if link is None or isinstance(link, str):
        return link and str(link)
    if not isinstance(link, Element):
        raise TypeError(f"a link is text, an element or a selection, not {type(link).__name__}")
    href = link.attr("href") or link.attr("src") or link.attr("action")
    if not href and link._tree.is_xml:  # as in <enclosure url="…"/> and <loc>…</loc>
        return link.attr("url") or (None if link.css("*") else link.text or None)
    return href
