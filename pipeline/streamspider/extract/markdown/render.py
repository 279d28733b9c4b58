"""turbohtml writes the Markdown. What it would lose or garble is first put in plainer terms."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from turbohtml import Element, Markdown, Text

from streamspider.extract.markdown.code import tidy_code
from streamspider.extract.markdown.links import tidy_images, tidy_links
from streamspider.extract.markdown.tables import KEPT_SPACE, tidy_tables
from streamspider.extract.raised import spell_raised

_MOST_RAISED = 3000


def _as_html(element: Element, inner: str) -> str:
    """Without these tags, two to the power of 31 reads as 231."""
    return f"<{element.tag}>{inner}</{element.tag}>" if inner.strip() else inner


_PLAIN_HOLDERS = ("div", "main", "article", "section")
_STYLE = Markdown(
    tables=Markdown.Tables(header="detect"),
    converters={"sup": _as_html, "sub": _as_html},
)


def to_markdown(root: Element, base: str) -> str:
    """Changes the tree. Its links are resolved against `base`."""
    holder = root if root.tag in _PLAIN_HOLDERS else Element("div", children=[root])
    if _has_too_much_raised(holder):
        spell_raised(holder)
    tidy_code(holder)
    tidy_images(holder, base)
    tidy_links(holder, base)
    _mark_terms(holder)
    _plain_spaces(holder)
    tidy_tables(holder)
    return holder.to_markdown(_STYLE).replace(KEPT_SPACE, " ")


def fenced(text: str) -> str:
    """Text whose lines and spaces matter."""
    block = Element("pre")
    block.set_text(text)
    return block.to_markdown() if text.strip() else ""


def paragraphs(texts: Iterable[str]) -> str:
    """Each text as a paragraph that keeps its line breaks."""
    return "\n\n".join(filter(None, map(_paragraph, texts)))


def _paragraph(text: str) -> str:
    block = Element("p")
    block.set_inner_html("<br>".join(escape(line) for line in text.split("\n") if line.strip()))
    return block.to_markdown()


def _has_too_much_raised(root: Element) -> bool:
    """turbohtml's time for `_as_html` grows with the square of their number and of their depth."""
    raised = root.select("sup, sub")
    return len(raised) > _MOST_RAISED or any(len(one.select("sup, sub")) > 10 for one in raised)


def _plain_spaces(root: Element) -> None:
    """In a heading, a no-break space would be written as `&#160;`."""
    for heading in root.select("h1, h2, h3, h4, h5, h6"):
        if "\xa0" in heading.text:
            for node in list(heading.descendants):
                if isinstance(node, Text) and "\xa0" in node.text:
                    node.replace_with(Text(node.text.replace("\xa0", " ")))


def _mark_terms(root: Element) -> None:
    """Markdown has no definition list, so a term is a bold line above its definition."""
    for term in root.select("dt") + root.select("summary"):
        if not term.select_one("p, div, dl, ul, ol, pre, table, h1, h2, h3, h4, h5, h6"):
            term.strip_tags("b, strong")
            term.wrap_children(Element("strong"))
