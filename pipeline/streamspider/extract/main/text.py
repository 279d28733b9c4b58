"""Plain text, and how much of it there is."""

from __future__ import annotations

import copy
import re

from turbohtml import Element, Node, PlainText, Text

from streamspider.extract.raised import spell_raised

PLAIN = PlainText(layout="strict", bullet="")
SENTENCE_MARK = re.compile(r"[。，！？；…।،؟]|[.,!?](?:\s|$|[\"”’])|[\u0e00-\u0e7f] ")
# A numbered list with a class is mostly layout, as of a thread's posts.
_INDENTED = "blockquote, dd, ul, ul > li, ol[class], ol[class] > li"
_LAID_OUT = f"table, {_INDENTED}"
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\u200b\ufeff]")


def weight(text: str) -> int:
    """Length in a unit that is fair across scripts: a Chinese character says three letters."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def flatten_tables(root: Node) -> None:
    """A table's text is a padded grid, without its links and paragraphs."""
    for element in root.select("table, thead, tbody, tfoot, tr"):
        element.tag = "div"
    for cell in root.select("td, th"):
        cell.tag = "span"
        cell.append(Text(" "))


def visible_lines(text: str) -> list[str]:
    """Those that are not blank, each with its indentation."""
    lines = (
        (line if line.isprintable() else _INVISIBLE.sub("", line)).rstrip()  # the test is quicker
        for line in text.split("\n")
        if line
    )
    return list(filter(None, lines))


def text_of(root: Element) -> str:
    """One block or table row a line. Code keeps its indentation."""
    is_laid_out = root.matches(_LAID_OUT)
    if is_laid_out or root.select_one(f"sup, sub, {_LAID_OUT}"):
        root = copy.deepcopy(root)
        if is_laid_out:  # only then, as a move to another tree is a second copy
            root = Element("div", children=[root])
        for element in root.select(_INDENTED):
            element.tag = "div"
        flatten_tables(root)
        spell_raised(root)
    return "\n".join(visible_lines(root.to_text(PLAIN)))
