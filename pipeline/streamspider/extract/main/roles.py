"""What a page's own tags and class names say that an element is for."""

from __future__ import annotations

import re
from functools import lru_cache

from turbohtml import Element

# Roles are bits. Each is a hint, as a wrapper of the whole page may be named "with-sidebar".
FURNITURE = 1  # menus, adverts, dialogs and buttons: no page's content
BESIDE = 2  # side columns, and pointers to other pages
COMMENTS = 4
TRIMMING = 8  # bylines, captions and boxes: content, but no part of a story
HIDDEN = 16
BODY = 32
HEADER = 64
PANEL = 128  # a tab or a fold, which is hidden only until it is opened
REVIEWS = 256

# A word of a name, or two words run together. A star stands for any ending.
_WORDS = {
    FURNITURE: """nav navbar navigation navheader navfooter navlink* navbox menu submenu mainmenu
        megamenu topmenu footer subfooter sitefooter foot breadcrumb* crumb* cookie* consent* gdpr
        modal popup* popover dropdown toolbar pagination pager share* sharing* social* newsletter*
        subscribe subscription signup login signin ad ads advert* adsby* adslot sponsor* outbrain
        taboola skip copyright* qrcode masthead topbar feedback backtotop editsection
        noprint nocontent publicidad* actionbar reactions infotip tooltip userextras extrauser
        userstats usertitle userbanner authorstatistics postcontrols postbuttons
        messagesignature postsignature usersignature membersignature""",
    BESIDE: """sidebar* sphinxsidebar aside rail related* recommend* recirc* trending popular
        mostread mostviewed readalso readnext alsoread morestories morefrom moreon similar
        relacionad* upsell* crosssell*""",
    COMMENTS: """comment comments commentlist commentform commentbox commentarea disqus* replies
        respond kommentare comentario*""",
    TRIMMING: """caption* figcaption credit* byline* author* autor* bio meta metadata date dateline
        timestamp tag tags topics gallery slideshow carousel slider promo* teaser* cta banner
        disclaimer disclosure statement paywall regwall donat* appeal player button* btn kicker
        infobox factbox pullquote print follow notice rating poll toc readmore""",
    BODY: """articlebody articlecontent articletext storybody storycontent storytext entrybody
        entrycontent entrytext postbody postcontent posttext blogcontent bodytext bodycopy richtext
        paragraph""",
    HEADER: "header siteheader pageheader mainheader globalheader",
    PANEL: "tab tabs tabpanel tabbed pane accordion* collaps* toggle spoiler* description answer",
    REVIEWS: "reviews review testimonial*",
}
_ROLE_OF = {word: role for role, words in _WORDS.items() for word in words.split()}
_STEMS = tuple(word[:-1] for word in _ROLE_OF if word.endswith("*"))
_GLUED = re.compile(r"(?<=.)(?:footer|sidebar|copyright|recommend|comments?$|menu$|nav$)")
_HIDING = frozenset(
    "hidden hide d-none sr-only visually-hidden visuallyhidden screen-reader-text "  # noqa: SIM905
    "show-for-sr is-hidden".split()
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
# These tell of a state, a subject or a style, and not of a purpose.
_NO_PURPOSE = re.compile(
    r"(?:has|is|no|not|with|without|category|tag|format)-\w|author-(?!b[iol]|info|desc|card)"
    r"|(?:func|function|method|member|type|tsd|doc|api)[-_]signature"
    r"|.*(?:[:\[]|[-_](?:has|with|no)-)"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_SHOWN = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)
_CHAPTER = re.compile(r"(?:(?:ref)?sect(?:ion|\d)|chapter|appendix|refentry|table|example)(?: |$)")
_NAMING = frozenset(("class", "itemprop", "data-testid", "data-component"))
_LONGEST_NAMES = 300
_OF_TAG = {
    "nav": FURNITURE,
    "footer": FURNITURE,
    "dialog": FURNITURE,
    "aside": BESIDE,
    "header": HEADER,
    "figcaption": TRIMMING,
    "address": TRIMMING,
    "form": TRIMMING,
}
_OF_ARIA = {
    "navigation": FURNITURE,
    "contentinfo": FURNITURE,
    "dialog": FURNITURE,
    "alertdialog": FURNITURE,
    "menu": FURNITURE,
    "search": FURNITURE,
    "banner": HEADER,
    "complementary": BESIDE,
    "tabpanel": PANEL,
}
# Their ids are made from the words of a heading.
_ANCHORS = frozenset(
    ("section", "h1", "h2", "h3", "h4", "h5", "h6", "dt", "p", "li", "tr", "table")
)


def roles_of(element: Element, tag: str) -> int:
    roles = _OF_TAG.get(tag, 0)
    for name in element.attrs:
        if name in _NAMING:
            roles |= roles_in((element.attr(name) or "")[:_LONGEST_NAMES])
        elif name == "id" and (tag not in _ANCHORS or element.attr("id") == "comments"):
            roles |= _roles_of_id(element)
        elif name == "role":
            roles |= _OF_ARIA.get(element.attr(name) or "", 0)
        elif name == "hidden" or (name == "style" and _NOT_SHOWN.search(element.attr(name) or "")):
            roles |= HIDDEN
    return roles


def _roles_of_id(element: Element) -> int:
    name = (element.attr("id") or "")[:_LONGEST_NAMES]
    roles = roles_in(name)
    is_chapter = roles and _CHAPTER.match(element.attr("class") or "")
    return 0 if is_chapter else roles


@lru_cache(maxsize=8192)
def roles_in(names: str) -> int:
    """The roles that a list of class names gives."""
    roles = 0
    for name in names.split():
        roles |= _roles_of_name(name)
    return roles & ~HIDDEN if roles & HIDDEN and _SHOWN_WHEN_WIDE.search(names) else roles


@lru_cache(maxsize=16384)
def _roles_of_name(name: str) -> int:
    if name in _HIDING:
        return HIDDEN
    roles, before = 0, ""
    for word in _WORD.findall(name):
        roles |= _role_of_word(word) | _ROLE_OF.get((before + word).lower(), 0)
        before = word
    if roles and _NO_PURPOSE.match(name):
        return 0
    return roles & ~FURNITURE if roles and "embed" in name and "social" in name else roles


@lru_cache(maxsize=16384)
def _role_of_word(word: str) -> int:
    word = word.lower()
    if word.startswith(_STEMS):
        return next(_ROLE_OF[f"{stem}*"] for stem in _STEMS if word.startswith(stem))
    if glued := _GLUED.search(word):
        return _role_of_word(glued[0])
    return _ROLE_OF.get(word, 0)
