"""Find the running text of a page that tells one story."""

from __future__ import annotations

import re
from collections import defaultdict

from streamspider.extract.main.blocks import HEADINGS, Block
from streamspider.extract.main.roles import BESIDE, BODY, COMMENTS, FURNITURE, HIDDEN, TRIMMING

NOT_STORY = FURNITURE | BESIDE | COMMENTS | TRIMMING | HIDDEN
# Their paragraphs belong to the block around them.
TEXT_TAGS = frozenset("p ul ol li dl dt dd blockquote pre table tbody thead tr".split())  # noqa: SIM905
_CHINESE_STOPS = "。！？"
_DIGITS = re.compile(r"\d+")
# A sentence counts in full just below the headline. It counts for less above it, past each list
# of links, and in an element that is named as something else.
_COUNT_ABOVE = 0.2
_FADE_PAST_LINKS = 0.75
_LEAST_COUNT = 0.15
_COUNT_IN_COMMENTS = 0.05
_COUNT_IN_FURNITURE = 0.25
_COUNT_IN_BODY = 1.5
_LIKELY = 0.1  # text that counts for less, as comments do, does not add up
_OPENING = 300  # nothing fades until this much is told


def find_headline(blocks: list[Block], title: str) -> Block | None:
    headings = [block for block in blocks if block.tag == "h1"]
    if wanted := "".join(title.split()):
        for heading in headings[:3]:
            if "".join(heading.text.split()) == wanted:
                return heading
        longest = 2 * len(title)
        same = [
            block
            for block in blocks
            if 0 < len(block.text) <= longest and "".join(block.text.split()) == wanted
        ]
        if same:
            return min(same, key=lambda block: (block.tag != "h1", block.tag not in HEADINGS))
    return max(headings[:3], key=lambda block: block.size - block.linked // 2, default=None)


def find_story(blocks: list[Block], headline: Block | None) -> tuple[Block, list[Block]] | None:
    """The block that holds the story, and those in it that surely hold its paragraphs.

    Adverts and pictures often cut a story into several holders, which then look alike.
    """
    scores = _score_holders(blocks, headline)
    if not scores:
        return None
    groups: dict[object, list[Block]] = defaultdict(list)
    looks: dict[Block | None, object] = {}
    for holder in sorted(scores, key=lambda holder: holder.start):
        # Elements that are never closed nest where they were meant to follow each other.
        nested = holder.parent in looks and _share_a_class(holder, holder.parent)
        looks[holder] = looks[holder.parent] if nested else _look(holder)
        groups[looks[holder]].append(holder)

    def score(group: list[Block]) -> float:
        best = max(scores[one] for one in group)
        likely = sum(scores[one] for one in group if scores[one] >= _LIKELY * one.held)
        return best + 0.7 * max(likely - best, 0)

    holders = _find_fellows(max(groups.values(), key=score), scores)
    first, last = min(one.start for one in holders), max(one.start for one in holders)
    root = next(one for one in holders[0].lineage() if one.start <= first and last <= one.end)
    return _widen(root, holders, scores, headline)


def _score_holders(blocks: list[Block], headline: Block | None) -> dict[Block, float]:
    scores: dict[Block, float] = defaultdict(float)
    counts = [1.0] * len(blocks)
    start = headline.start if headline else 0
    own = _own_article(headline)
    fade, told, past_links = 1.0, 0.0, False
    for block in blocks:
        count = counts[block.parent.start] if block.parent else 1.0
        if block.roles and not (headline and block.holds(headline)):
            count = _count_within(block.roles, count)
        counts[block.start] = count
        if not block.own_prose:
            past_links = past_links or (block.own_linked > 15 and count >= 1)
            continue
        if block.start < start:
            count *= _COUNT_ABOVE
        elif headline:
            if past_links and told > _OPENING:
                fade = max(fade * _FADE_PAST_LINKS, _LEAST_COUNT)
            told += block.own_prose * count
            if own is None and told > _OPENING and block.text[-1] in _CHINESE_STOPS:
                # These templates have no `article`, but the headline and the opening share a block.
                own = next(one for one in block.lineage() if one.holds(headline))
            count *= fade if not own or own.holds(block) else min(fade, _COUNT_IN_FURNITURE)
        past_links = False
        holder = _holder_of(block)
        holder.held += block.own_prose
        scores[holder] += block.own_prose * count
    return scores


def _own_article(headline: Block | None) -> Block | None:
    """The `article` around the headline, unless it holds only an introduction."""
    around = headline.lineage() if headline else ()
    article = next((block for block in around if block.tag == "article"), None)
    return article if article and article.prose > 2 * _OPENING else None


def _count_within(roles: int, outside: float) -> float:
    if roles & COMMENTS and not roles & BODY:
        return min(outside, _COUNT_IN_COMMENTS)
    if roles & NOT_STORY and not roles & BODY:
        return min(outside, _COUNT_IN_FURNITURE)
    if roles & BODY and outside > _COUNT_IN_COMMENTS:
        return _COUNT_IN_BODY if outside >= 1 else 0.6
    return outside


def _holder_of(paragraph: Block) -> Block:
    block = paragraph
    if block.tag == "td" and block.own < _OPENING and block.parent and not block.children:
        block = block.parent
    if block.tag not in TEXT_TAGS and (block.children or len(block.pieces) > 5):
        return block  # its lines are parted by `br`
    while block.parent and (
        block is paragraph or block.tag in TEXT_TAGS or block.size == paragraph.size
    ):
        if block.roles & BODY and block.own_prose > 3 * _OPENING:
            break
        block = block.parent
    return block


def _name(block: Block) -> str:
    return block.tag + _DIGITS.sub("", (block.element.attr("class") or "")[:200])


def _share_a_class(one: Block, other: Block | None) -> bool:
    return other is not None and one.tag != _name(one) == _name(other)


def _look(holder: Block) -> object:
    if holder.tag == "article":  # the updates of a live blog
        return holder.tag, holder.parent
    if holder.element.attr("class") or not holder.parent:
        return _name(holder), 0 if holder.roles & BODY else holder.depth
    above = holder.parent
    return holder.tag, holder.depth, _name(above) if above.element.attr("class") else above.start


def _find_fellows(group: list[Block], scores: dict[Block, float]) -> list[Block]:
    """The best holder first. Not those among comments, nor outside the story's own `article`."""
    best = max(group, key=scores.__getitem__)
    article = next((block for block in best.lineage() if block.tag == "article"), None)
    if article and article.element.select_one("h1"):
        group = [one for one in group if article.holds(one)]
    least = min(_LIKELY, 0.2 * scores[best] / best.held)
    return [best, *(one for one in group if one is not best and scores[one] >= least * one.held)]


def _widen(
    root: Block, holders: list[Block], scores: dict[Block, float], headline: Block | None
) -> tuple[Block, list[Block]]:
    """A story may go on beside its best part, in holders of another look."""
    told = sum(scores[holder] for holder in holders)
    others = [
        (holder, score)
        for holder, score in scores.items()
        if score >= 0.5 * holder.prose or holder.holds(root)
        if not root.holds(holder) and holder.linked < 0.3 * holder.size
    ]
    for steps, above in enumerate(root.lineage()):
        if steps > 3 and above.size > 1.05 * root.size:
            break
        near = [(holder, score) for holder, score in others if above.holds(holder)]
        more = sum(score for _, score in near)
        if more > (0.08 if above.roles & BODY else 0.35) * told:
            return above, holders + [holder for holder, _ in near]
        if above.tag in ("article", "main") or (headline and above.holds(headline)):
            break
    return root, holders
