"""A wrong verdict loses a page, so each needs both little text and a wall's words or parts."""

from __future__ import annotations

import re

from turbohtml import Document, Element

from streamspider.extract.walls import captchas, lookalikes, phrases
from streamspider.extract.walls.shape import Shape, is_in_frame, shape_of, size_of
from streamspider.extract.walls.vendors import challenge_by_marker
from streamspider.model import HttpResponse, Verdict
from streamspider.parse.html import is_html, parse_html

_FEW_LINKS = 10
_SHORT, _MIDDLING, _MOST_TEXT = 450, 1200, 2500  # characters of text
_A_BYLINE = 80
_PARAGRAPH, _STORY_PARAGRAPHS, _MANY_PARAGRAPHS = 60, 4, 20
_MOST_BLOCK_BYTES = 2**20
_NOINDEX = 'meta[name="robots" i][content*="noindex" i]'
_STORY = 'article, time, meta[property="og:type"][content="article"]'
_MOUNT = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [ng-view], [ng-app], main"
_PLACEHOLDER = re.compile(
    r"(?i)javascript|^\W*(?:loading|chargement|cargando|загрузка|laden\W*$)|wird geladen"
    r"|(?:loading|laden)\s*(?:\.\.|…)|加载中|正在加载|読み込み中"
)
_BOT_CHECK = Verdict("blocked", "a bot check")


def verdict_of(document: Document, title: str | None, links: int = 0) -> Verdict | None:
    """None for an ordinary page. Leaves the document as it is.

    Given the number of its `links`, a page with many and a headline is judged by its headings.
    """
    headings = document.select("h1")[:3] or document.select("h2")[:1]
    title = (title or "")[:300]
    texts = [one.text[:300] for one in headings]
    headed = phrases.may_be_heading(" ".join([title, *texts])) and any(
        map(phrases.kinds_of_heading, [*phrases.parts_of_title(title), *texts])
    )
    most_text = _MOST_TEXT if headed else _most_text_without_heading(document, headings, links)
    if not most_text or (shape := shape_of(document, most_text)) is None:
        return None
    kinds = _kinds(title, shape) if headed else set()
    if "outage" in kinds and (document.select_one(_NOINDEX) or not lookalikes.is_post(document)):
        kinds.add("error")
    if not document.select_one(_NOINDEX):
        if _is_story(shape) and not ("consent" in kinds and lookalikes.asks_to_agree(shape)):
            return None
        if "consent" not in kinds and lookalikes.is_offer(shape):  # else "consent or pay"
            return None
        if kinds and lookalikes.is_advice(shape):
            kinds &= {"consent"}
    return (
        _block(document, shape, kinds) or _stub(document, shape, kinds) or _empty(document, shape)
    )


def block_of(response: HttpResponse, body: bytes) -> Verdict | None:
    """The bot check behind an error status, if there is one."""
    content_type = response.header("content-type")
    if not is_html(content_type, body):
        return None
    document = parse_html(body[:_MOST_BLOCK_BYTES], content_type)
    title = document.select_one("title")
    verdict = verdict_of(document, title.text if title else None)
    return verdict if verdict and verdict.kind == "blocked" else None


def _most_text_without_heading(document: Document, headings: list[Element], links: int) -> int:
    """How much text a wall could have here that no heading gives away. 0 if it can be none."""
    has_headline = any(one.tag == "h1" and not is_in_frame(one) for one in headings)
    if (has_headline and links > _FEW_LINKS) or _has_much_prose(document):
        return 0
    if links <= _FEW_LINKS and len(document.select("a")) <= 3 * _FEW_LINKS:
        return _MOST_TEXT
    # Inside a site's menus, only a captcha or an empty page is left to find.
    if not has_headline and captchas.has_captcha(document.select_one("main") or document):
        return _SHORT
    return 0 if links > _FEW_LINKS else 2 * _A_BYLINE


def _has_much_prose(document: Document) -> bool:
    paragraphs = document.select("p")
    if len(paragraphs) > _MANY_PARAGRAPHS:
        return True
    return sum(len(paragraph.text) for paragraph in paragraphs) > _MOST_TEXT


def _is_story(shape: Shape) -> bool:
    paragraphs = sum(size_of(block) >= _PARAGRAPH for block in shape.blocks)
    return paragraphs > _STORY_PARAGRAPHS and shape.size > _SHORT


def _kinds(title: str, shape: Shape) -> set[str]:
    kinds = set().union(*map(phrases.kinds_of_heading, phrases.parts_of_title(title)))
    each = [phrases.kinds_of_heading(heading) for heading in shape.headings[:5]]
    if all(each):  # else the page has a headline of its own
        kinds.update(*each)
    if not each and shape.subheadings:  # boxes for login and cookies have such headings too
        kinds |= phrases.kinds_of_heading(shape.subheadings[0]) - {"login", "consent"}
    return kinds


def _block(document: Document, shape: Shape, kinds: set[str]) -> Verdict | None:
    if shape.size > _MIDDLING:
        return None
    text = shape.text
    is_bare = shape.links <= _FEW_LINKS and not captchas.has_other_fields(document, shape)
    is_hidden = bool(document.select_one(_NOINDEX))
    is_dated = not is_hidden and _is_dated(document, shape)
    if is_bare and not is_dated and (verdict := challenge_by_marker(document, text)):
        return verdict
    has_widget = is_bare and captchas.has_captcha(document)
    if "blocked" in kinds:
        signs = is_hidden or has_widget or shape.size <= _SHORT
    elif "vague" in kinds:
        waits = is_hidden and "error" not in kinds and shape.size <= _SHORT
        signs = not is_dated and (has_widget or waits or phrases.challenges_visitor(text))
    else:
        asks = (is_hidden or not shape.headings) and phrases.challenges_visitor(text)
        # Under a headline of its own, a captcha may guard no more than a button.
        guards = has_widget and (
            is_hidden or not shape.headings or phrases.challenges_visitor(text)
        )
        signs = is_bare and not is_dated and shape.size <= _SHORT and (guards or asks)
    return _BOT_CHECK if signs else None


def _is_dated(document: Document, shape: Shape) -> bool:
    """Without a headline, a template's `article` or a footer's year make no story."""
    if shape.headings:
        return bool(document.select_one(_STORY))
    return any(not is_in_frame(time) for time in document.select("time")[:20]) or (
        bool(document.select_one(_STORY)) and not captchas.has_captcha(document)
    )


def _stub(document: Document, shape: Shape, kinds: set[str]) -> Verdict | None:
    if "consent" in kinds and document.select_one("button, input[type=submit], a[href*=accept]"):
        return Verdict("consent", "a consent page")
    if "login" in kinds and shape.size <= _MIDDLING:
        has_form = document.select_one("input[type=password]") or lookalikes.asks_only_who(shape)
        if has_form and not document.select_one("pre"):
            return Verdict("login", "a login page")
    if "error" in kinds and shape.size <= _MIDDLING and not document.select_one("pre, dl"):
        is_hidden = document.select_one(_NOINDEX)
        if shape.size <= _SHORT or is_hidden or not document.select_one(_STORY):
            return Verdict("error", "an error page, such as “not found”, sent as a success")
    return None


def _empty(document: Document, shape: Shape) -> Verdict | None:
    if shape.size > 2 * _A_BYLINE or shape.media or shape.links > 2:
        return None
    if any(not _PLACEHOLDER.search(block) for block in shape.blocks):
        has_prose = any(block[-1] in ".!?。" for block in shape.blocks)
        if has_prose or not document.select_one("[class*=byline], [class*=author], p > time"):
            return None
    elif document.select_one("script:not([type*=json])") and any(
        _is_blank(mount.text) and not mount.select_one("a, img")
        for mount in document.select(_MOUNT)[:5]
    ):
        return Verdict("empty", "an empty shell, which scripts would fill")
    is_bare = not shape.links and shape.size <= _A_BYLINE and not shape.text.endswith((".", "。"))
    if is_bare and shape.headings and document.select_one(_STORY):
        has_only_byline = document.select_one("time, [class*=byline], [class*=date]")
        if not shape.size or has_only_byline:
            return Verdict("empty", "a headline without its text")
    return None


def _is_blank(text: str) -> bool:
    text = text.strip()
    return not text or (len(text) <= _A_BYLINE and bool(_PLACEHOLDER.search(text)))
