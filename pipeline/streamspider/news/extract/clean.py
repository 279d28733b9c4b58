"""An article's body as safe, plain HTML, as Markdown and as text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from turbohtml import Element, escape
from turbohtml.clean import OnDisallowed, Policy, Sanitizer

from streamspider.extract.main.text import PLAIN, flatten_tables, visible_lines
from streamspider.extract.markdown import paragraphs, to_markdown
from streamspider.extract.raised import mark_raised, spell_raised

_BLOCKS = "div, section, article, main, header, footer, aside, center, address, details, summary"
_SANITIZER = Sanitizer(
    Policy(
        tags=frozenset(
            "a b blockquote br caption code dd div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 "  # noqa: SIM905
            "i img li ol p pre q strong sub sup table tbody td tfoot th thead tr u ul".split()
        ),
        attributes={
            "a": frozenset({"href"}),
            "img": frozenset({"src", "alt"}),
            "td": frozenset({"colspan", "rowspan"}),
            "th": frozenset({"colspan", "rowspan"}),
        },
        on_disallowed_tag=OnDisallowed.STRIP,
        transform_tags=dict.fromkeys(_BLOCKS.split(", ")[1:], "div"),
    )
)
_NOT_CONTENT = (
    "script, style, noscript, template, iframe, object, embed, svg, canvas, video, audio, button, "
    "select, textarea, input, ins.adsbygoogle, .ad, .ads, .advert, .advertisement"
)
_LINKING = ("a", "img")  # the only tags that keep a URL


@dataclass(frozen=True, slots=True)
class Body:
    text: str  # one paragraph a line
    html: str
    markdown: str = ""


def clean_body(parts: Iterable[Element | str], base_url: str) -> Body:
    """Changes the elements that it is given."""
    texts, markup, markdown = [], [], []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
            markup.append(f"<p>{escape(part.strip())}</p>" if part.strip() else "")
            markdown.append(paragraphs([part]))
            continue
        part.remove(_NOT_CONTENT)
        for image in part.select("img[data-src], img[data-original]"):
            image.attrs["src"] = image.attr("data-src") or image.attr("data-original")
        if part.tag in _LINKING or any(part.iter_elements(_LINKING)):
            part.resolve_links(base_url)
        if part.tag in ("td", "th", "li", "body"):  # not valid on their own
            part.tag = "div"
        holder = part.extract().wrap(Element("div"))
        mark_raised(holder)
        safe = _SANITIZER.sanitize_node(holder)
        markdown.append(to_markdown(holder, base_url))
        safe.remove("img:not([src]), :is(p, div, li):empty")
        safe.strip_tags(":is(a, b, i, em, strong):empty")  # a space in one may part two words
        markup.append(safe.inner_html)
        flatten_tables(safe)
        spell_raised(safe)
        texts.append(safe.to_text(PLAIN))
    lines = [line.lstrip() for line in visible_lines("\n".join(texts))]
    return Body("\n".join(lines), "".join(markup), "\n\n".join(filter(None, markdown)))
