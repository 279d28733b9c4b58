"""Links and images that lead somewhere, by absolute addresses."""

from __future__ import annotations

import can_ada
from turbohtml import Element

from streamspider.parse.routes import has_route

MAX_ADDRESS = 4096

_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_PERMALINK_SIGNS = " \t\r\n\u200b¶§#🔗⚓\ufe0e\ufe0f"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = f"{_HEADINGS}, p, pre, table, ul, ol"
_LAZY_SOURCES = ("data-src", "data-original", "data-lazy-src", "src")


def tidy_links(root: Element, base: str) -> None:
    for link in root.select(f":is({_HEADINGS}) > a[href*='#']"):
        if link.parent and link.text.strip() == link.parent.text.strip() and _stays(link, base):
            link.unwrap()  # a heading that is its own permalink
    for link in root.select("a"):
        href = link.attr("href")
        if href is None:
            link.unwrap()  # an empty anchor would leave blank lines
            continue
        is_sign = not link.text.strip(_PERMALINK_SIGNS)
        if is_sign and ("#" in href or not link.text.strip()) and not link.select_one("img"):
            link.unwrap() if link.text.isspace() else link.extract()
        elif not (address := _absolute(href, base)):
            link.unwrap()
        else:
            if address is not href:
                link.attrs["href"] = address
            if link.attr("title") is not None:
                del link.attrs["title"]
            if link.select_one(_BLOCKS):
                _move_inside(link, address)
    for link in root.select("code > a[href]"):
        code = link.parent
        if isinstance(code, Element) and code.text == link.text:  # a link shows only outside code
            code.wrap(Element("a", {"href": link.attr("href") or ""}))
            link.unwrap()


def tidy_images(root: Element, base: str) -> None:
    for image in root.select("img"):
        sources = [image.attr(name) for name in _LAZY_SOURCES]
        sources += (image.attr("srcset") or "").split(maxsplit=1)[:1]
        address = next(filter(None, (_absolute(one, base) for one in sources if one)), None)
        alt = image.attr("alt") or ""
        if address and image.attr("width") not in ("0", "1"):
            image.attrs["src"] = address
        else:
            image.tag = "span"
            image.set_text(alt)


def _stays(link: Element, base: str) -> bool:
    """Whether it leads to a place on this page. Docsify's anchors look like routes."""
    href = link.attr("href") or ""
    is_here = href.partition("#")[0] in ("", base.partition("#")[0])
    return is_here and (not has_route(href) or link.matches(".anchor"))


def _absolute(href: str, base: str) -> str | None:
    """None for what a reader cannot open, such as `javascript:` and `data:`."""
    if len(href) > MAX_ADDRESS:
        return None
    if href.startswith(_SCHEMES):
        return href
    try:
        address = (can_ada.parse(base) + href).href
    except (ValueError, TypeError):
        return None
    return address if address.startswith(_SCHEMES) and len(address) <= MAX_ADDRESS else None


def _move_inside(link: Element, address: str) -> None:
    """A link cannot hold blocks, so a linked card becomes a card with a linked title."""
    title = link.select_one(_HEADINGS) or link.select_one("p")
    if title:
        title.wrap_children(Element("a", {"href": address}))
    else:
        link.append(own := Element("a", {"href": address}))
        own.set_text(address)
    link.tag = "div"
