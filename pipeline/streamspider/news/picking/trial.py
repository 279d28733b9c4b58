"""What a drafted rule gives on each sample, read as a round would read it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from streamspider.news.extract.article import Expect, read_article
from streamspider.news.extract.selector import Selector
from streamspider.news.picking.choice import Choice, Part
from streamspider.news.preview import Html
from streamspider.news.rules.site_rules import SiteRules
from streamspider.news.spider.reader import clock_of


@dataclass(frozen=True, slots=True)
class Outcome:
    url: str
    value: str | None  # None if the rule finds nothing there
    is_partial: bool = False  # a text that is far shorter than the one found automatically


def try_rule(part: Part, selector: Selector, page: Html, rules: SiteRules | None) -> Outcome:
    document = page.parse()
    if part == "remove":
        cut = (selector.value_of(one) for one in selector.matches(document))
        return Outcome(page.url, "\n".join(filter(None, cut)) or None)
    # The whole page as the text, so that a field is read even where no story is found.
    fields: dict[str, list[Selector]] = {"text": [Selector("body")], part: [selector]}
    remove, clock = rules.remove if rules else (), clock_of(rules)
    reading = read_article(document, page.url, clock, Expect.ARTICLE, fields, remove)
    if reading.article is None or not reading.matched.get(part):
        return Outcome(page.url, None)
    value = getattr(reading.article, part)
    if part == "text":
        automatic = read_article(page.parse(), page.url, clock, Expect.ARTICLE, {}, remove).article
        whole = len(automatic.text) if automatic else 0
        return Outcome(page.url, value, is_partial=2 * len(value) < whole)
    return Outcome(page.url, value.isoformat() if part == "published" else value)


def doubts(part: Part, choice: Choice, own: Outcome, others: Sequence[Outcome]) -> Iterator[str]:
    """Why the rule may not hold on the rest of the site."""
    if not others:
        yield "no other article of the site was found to try it on: preview another before you save"
    missed = sum(one.value is None for one in others)
    if missed and part != "remove":
        yield (
            f"it finds nothing on {missed} of the {len(others)} other articles, "
            "where the automatic value is kept"
        )
    repeated = others and all(one.value == own.value for one in others)
    if repeated and part in ("title", "text", "published"):
        yield "it gives the same on every article, so this is probably not the right element"
    if partial := sum(one.is_partial for one in (own, *others)):
        yield (
            f"on {partial} of the {len(others) + 1} articles it gives less than half of the text "
            "that is found without a rule, so it may hold only a part of the story"
        )
    if choice.by_place:
        yield "it goes by the element's place, so a page that lacks it may give its neighbour"
