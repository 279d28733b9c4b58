"""Cut from a story's block what is not the story."""

from __future__ import annotations

import re

from streamspider.extract.main.blocks import HEADINGS, Block
from streamspider.extract.main.roles import BODY, HEADER
from streamspider.extract.main.story import NOT_STORY, TEXT_TAGS

_POINTER = re.compile(
    r"\W{0,3}(?:read(?: also| more| next)?|also read|see also|related(?: \w+)?|more|watch"
    r"|(?:lesen sie|lies) auch|auch interessant|mehr zum thema|(?:[àa] )?lire aussi|leggi anche"
    r"|le[ae] también|leia também|lees ook|les også|läs också|читайте также)\s*[:：|>»]",
    re.IGNORECASE,
)
_ADVERT = re.compile(
    r"\W*(?:advert(?:isement)?|anzeige|werbung|publicidad|publicité|annonse|广告)\W*", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.!?。！？…।؟:：][\"”’“»)）」]*$")
# Only a story's last lines are tested for these words, as a story may be about them.
_APPEAL = re.compile(
    r"newsletter|subscri(?:be|ption)|sign up|support (?:us|our)|donate|\w@\w+\.\w|click here"
    r"|follow (?:us|me|him|her|@|.{0,60}(?:twitter|facebook|instagram))|whatsapp|telegram"
    r"|abonn|suscr[ií]b|unterstützen sie|spende\b|folgen sie|síg[ua]|abbonati|assine|подпис[ыа]"
    r"|有料会員|会員限定|会員登録|ログイン|구독|扫码|二维码|关注.{0,12}(?:微信|公众号)"
)
_QUOTED = "blockquote, table"
_TABLE_PARTS = frozenset(("td", "th", "tr", "tbody", "thead"))
_LAST_LINES = 4
_LONGEST_LABEL = 40
_PARAGRAPH = 150


def trim_story(root: Block, holders: list[Block], headline: Block | None) -> None:
    around = {block for holder in holders for block in holder.lineage()}
    whole = root.prose
    for block in root.walk():
        if block is headline or (
            block not in around and block.prose < 0.5 * whole and _is_foreign(block)
        ):
            block.drop()
    lines = [block for block in root.walk() if block.own]
    if root.own_prose < _PARAGRAPH:
        _trim_ends(root, lines, set(holders), headline)
    _trim_appeals([line for line in root.walk() if line.own and not line.children])


def _is_foreign(block: Block) -> bool:
    if block.tag in _TABLE_PARTS:  # named after their data, such as "date" or "player"
        return False
    if block.roles & (NOT_STORY | HEADER) and not _is_misnamed(block):
        return True
    if block.tag == "button" or (block.tag == "h1" and block.linked):
        return True
    if block.tag == "figure":
        return not block.element.select_one("table, pre, blockquote")
    if block.tag == "pre" or _is_in_list_or_quote(block):
        return False
    if block.linked > 0.6 * block.size and (block.tag != "p" or _is_pointer(block)):
        return True
    if block.own and block.size < 4 * _PARAGRAPH:
        text = block.text
        return bool(
            (block.linked and _POINTER.match(text)) or _ADVERT.fullmatch(text) or block.small_print
        )
    if block.tag in TEXT_TAGS or block.own:
        return False
    # A picture with its caption, or a teaser.
    return block.size < 2 * _PARAGRAPH and _is_card(block)


def _is_pointer(paragraph: Block) -> bool:
    """As opposed to a sentence with long links in it."""
    if paragraph.size - paragraph.linked > _LONGEST_LABEL:
        return False
    labelled = paragraph.pieces and paragraph.pieces[0].endswith((":", "：", "|", ">", "»"))
    return bool(labelled) or paragraph.linked > 0.85 * paragraph.size


def _is_misnamed(block: Block) -> bool:
    """A paragraph for subscribers only is named after the paywall."""
    if not block.roles & NOT_STORY:  # the header of a section
        return block.tag in HEADINGS or (
            not block.linked and not block.prose and not block.element.select_one("h1")
        )
    if block.tag == "p" and block.element.has_class("paywall"):
        return True
    return bool(block.roles & BODY and block.tag == "p" and block.own_prose > _PARAGRAPH)


def _is_in_list_or_quote(block: Block) -> bool:
    return block.parent is not None and block.parent.tag in ("ul", "ol", "blockquote", "td")


def _is_card(block: Block) -> bool:
    element = block.element
    if element.select_one("blockquote, table, pre"):
        return False
    return bool(element.select_one("img, picture, :is(h2, h3, h4) a[href]:not([href^='#'])"))


def _trim_ends(
    root: Block, lines: list[Block], holders: set[Block], headline: Block | None
) -> None:
    """Labels, dates and links gather before a story's first sentence and after its last."""
    told = [line for line in lines if _is_told(line, holders)]
    if headline and root.holds(headline):
        told = [line for line in told if line.start > headline.start] or told
    if not told:
        return
    first, last = _whole(told[0], root), _whole(told[-1], root)
    # Only what stands beside the two lines or their ancestors: each goes or stays as a whole.
    above = {*first.lineage(), *last.lineage()}
    for block in [one for one in root.walk() if one.parent in above]:
        if block.end < first.start:
            if not _runs_on(block, first) or (headline and block.start < headline.start):
                block.drop()
        elif block.start > last.end and not _runs_on(block, last):
            block.drop()


def _trim_appeals(lines: list[Block]) -> None:
    """Also a last heading, whose text was a list of links."""
    at_end = True
    for line in reversed(lines[2:][-_LAST_LINES:]):
        if (at_end and line.tag in HEADINGS) or _is_appeal(line):
            line.drop()
        else:
            at_end = False


def _is_appeal(line: Block) -> bool:
    if line.size > 3 * _PARAGRAPH:
        return False
    # The story's own sentences are seldom set apart.
    apart = line.linked or line.tag != "p" or line.element.select_one("em, i, strong, b")
    return bool(apart and _APPEAL.search(line.text.lower()) and not line.element.closest(_QUOTED))


def _whole(line: Block, root: Block) -> Block:
    """The table that a line is a cell of, or else the line."""
    if line.tag != "td":
        return line
    table = next((block for block in line.lineage() if block.tag == "table"), line)
    return table if root.holds(table) and table is not root else line


def _is_told(line: Block, holders: set[Block]) -> bool:
    if not line.own_prose or not (line.own_prose > _PARAGRAPH or _SENTENCE_END.search(line.text)):
        return False
    for block in line.lineage():
        if block in holders:
            return True
        if block.tag not in TEXT_TAGS and block.size > line.size:
            return block.prose > 2 * _PARAGRAPH and block.linked < 0.2 * block.size
    return False


def _runs_on(block: Block, line: Block) -> bool:
    """Whether it is text of the same flow as the line."""
    if block.tag == "table" or block.element.select_one("table, pre, blockquote"):
        return block.linked < 0.5 * block.size
    if block.tag in TEXT_TAGS or block.tag in HEADINGS:
        return block.linked < 0.5 * block.size and block.depth >= line.depth - 2
    return False
