"""What a page's own markup says about whether scripts are meant to fill it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum

from turbohtml import Document, Element, Node, Text

from streamspider.extract.walls.shape import is_furniture, size_of

_MOST_NODES, _MOST_PARAGRAPHS = 5000, 60
_ASIDE = (
    "header, nav, footer, aside, dialog, noscript, template, [role=dialog], #footer, .footer,"
    " [id*=cookie], [class*=cookie], [id*=consent], [class*=consent], [id*=onetrust]"
)
_A_LABEL, _A_NOTICE = 60, 200  # characters
_MENU_LINK = 25  # a longer text is a headline
_FEW_LINKS, _A_PAGES_PARTS = 3, 10
_MEDIA = {"img", "video", "audio", "iframe", "object", "embed", "frame"}
_BLOCKS = {"p", "li", "td", "dd", "pre", "blockquote"}
_LISTS = {"ul", "ol", "tbody", "table", "main"}
_BOXES = {"div", "section", "article", "span", "p", "h1"}
_MOUNT_ID = re.compile(r"(?:(?:react|vue|q)[-_]?)?(?:root|app)|_+(?:next|nuxt|gatsby)|svelte")
_MOUNT_TAGS = {"app-root", "router-view", "ng-view"}
_MOUNT_ATTRIBUTES = ("ng-view", "ui-view", "data-reactroot")
_FRAME_NAME = re.compile(
    r"(?i)(?:^|\s)(?:(?:site|main|top|global)[-_]?)?"
    r"(?:header|footer|nav|navbar|navigation|menu|sidebar|breadcrumbs?|masthead|topbar)"
    r"(?:[-_](?:box|bar|wrap|wrapper|container))?(?:\s|$)"
)
_SKELETON = re.compile(r"(?i)skeleton|spinner|shimmer|\b(?:pre)?load(?:er|ing)\b")
_PLACEHOLDER = re.compile(
    r"(?i)\W*(?:loading|please wait|redirecting|chargement|cargando|carregando|caricamento"
    r"|laden|lädt|wird geladen|загрузка|加载中|正在加载|読み込み中|로딩 중)"
    r"(?:.{0,40}(?:\.\.|…)|, please wait)?\W*|.*\{\{.+\}\}.*"
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?i)(?:enable|turn on|activate|requires?|needs?|without|activer|启用|开启)\W{0,2}javascript"
    r"|javascript.{0,20}(?:is (?:required|disabled|needed)|enabled|aktivier|有効)"
)
_COPYRIGHT = re.compile(r"(?i)©|copyright\b|\(c\) \d")


class Hole(Enum):
    """A place for scripts to fill. The value is the most text that a page may have beside it,
    since whole pages have such places too, for comments and advertisements."""

    MOUNT = 1500
    PLACEHOLDER = 600
    BOX = 300


@dataclass
class Signs:
    """Of the page itself, without the site's header, menus and footer."""

    holes: set[Hole] = field(default_factory=set)
    text: int = 0  # characters outside headlines and short links
    has_prose: bool = False
    has_headline: bool = False
    has_media: bool = False
    has_frame: bool = False
    links: int = 0

    @property
    def is_bare(self) -> bool:
        """It shows a headline at most."""
        return not (self.text or self.links or self.has_media)

    @property
    def is_shell(self) -> bool:
        if self.is_bare and not self.has_headline and (self.holes or not self.has_frame):
            return True
        is_marked = Hole.MOUNT in self.holes or (
            Hole.PLACEHOLDER in self.holes and not (self.has_media or self.text)
        )
        return is_marked and self.is_tiny and self.text <= _A_LABEL and not self.has_prose

    @property
    def is_tiny(self) -> bool:
        return self.text <= _A_NOTICE and self.links <= _FEW_LINKS

    @property
    def is_unfinished(self) -> bool:
        """It has a hole, and little beside it."""
        holes = self.holes if self.links <= _FEW_LINKS else self.holes - {Hole.BOX}
        return any(self.text <= hole.value for hole in holes)


def is_placeholder(text: str) -> bool:
    """Such as "Loading…", `{{ price }}`, or a plea to turn JavaScript on."""
    if len(text) > _A_NOTICE:
        return False
    return bool(_PLACEHOLDER.fullmatch(text) or _ASKS_FOR_SCRIPTS.search(text))


def signs_of(document: Document) -> Signs:
    if (prose := _prose_of(document)) > Hole.MOUNT.value:  # which spares most pages the walk
        return Signs(text=prose, has_prose=True)
    signs, body = Signs(), document.select_one("body, frameset")
    waiting: list[tuple[Node, bool]] = [(body, False)] if body else []
    for _ in range(_MOST_NODES):
        if not waiting:
            return signs
        node, in_block = waiting.pop()
        if isinstance(node, Text):
            _add_text(signs, " ".join(node.text.split()), in_block)
            if signs.text > Hole.MOUNT.value:
                break
        elif isinstance(node, Element) and _add_element(signs, node):
            inside = in_block or node.tag in _BLOCKS
            waiting += ((child, inside) for child in reversed(list(node.children)))
    signs.has_prose = True  # or more markup than any shell has
    return signs


def _prose_of(document: Document) -> int:
    sizes = ((len(one.text.strip()), one) for one in document.select("p")[:_MOST_PARAGRAPHS])
    return sum(size for size, one in sizes if size > _A_LABEL and not one.closest(_ASIDE))


def _add_text(signs: Signs, text: str, in_block: bool) -> None:
    if is_placeholder(text):
        signs.holes.add(Hole.PLACEHOLDER)
    elif any(map(str.isalnum, text)) and not (len(text) <= _A_NOTICE and _COPYRIGHT.match(text)):
        signs.text += size_of(text)
        signs.has_prose |= in_block


def _add_element(signs: Signs, element: Element) -> bool:
    """Whether to go on into it."""
    tag = element.tag
    if tag == "script":
        if not element.attr("src") and "document.write" in element.text:
            signs.holes.add(Hole.BOX)
        return False
    if tag == "noscript":
        if "javascript" in element.text.lower():
            signs.holes.add(Hole.PLACEHOLDER)
        return _holds_page(element)
    if tag != "body" and _is_frame(element):
        signs.has_frame |= tag not in ("style", "template", "svg")
        return False
    if hole := _hole(element):
        signs.holes.add(hole)
        return False
    signs.has_media |= tag in _MEDIA
    if tag in ("a", "h1") and not is_placeholder(text := " ".join(element.text.split())):
        if tag == "h1":
            signs.has_headline = True
        else:
            signs.links += 1
            signs.text += size_of(text) if size_of(text) > _MENU_LINK else 0
        return False
    return tag not in ("button", "label")


def _holds_page(noscript: Element) -> bool:
    """Some forums give all their content to clients without scripts in this way."""
    return len(noscript.select("a, p")) > _A_PAGES_PARTS


def _is_frame(element: Element) -> bool:
    names = f"{element.attr('id') or ''} {element.attr('class') or ''}"
    if not (is_furniture(element) or _FRAME_NAME.search(names)):
        return False
    return element.select_one("main, article, #root, #app") is None  # as when it is left open


def _hole(element: Element) -> Hole | None:
    tag, name = element.tag, element.attr("id") or ""
    if (
        _MOUNT_ID.fullmatch(name)
        or tag in _MOUNT_TAGS
        or any(element.attr(one) is not None for one in _MOUNT_ATTRIBUTES)
    ):
        return Hole.MOUNT if _is_blank(element, pictures=1) else None  # a logo may show meanwhile
    if element.attr("aria-busy") == "true" or _SKELETON.search(
        f"{name} {element.attr('class') or ''}"
    ):
        return Hole.PLACEHOLDER if tag not in _MEDIA and _is_blank(element) else None
    is_box = tag in _LISTS or "-" in tag or (bool(name) and tag in _BOXES)
    is_empty = is_box and all(
        isinstance(child, Text) and child.text.isspace() for child in element.children
    )
    return Hole.BOX if is_empty else None


def _is_blank(element: Element, pictures: int = 0) -> bool:
    if element.select_one("a, input") or len(element.select("img")) > pictures:
        return False
    text = " ".join(element.text.split())
    return not text or is_placeholder(text)
