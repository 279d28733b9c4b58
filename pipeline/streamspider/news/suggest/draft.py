"""Writes a rule file from a survey, and says what the rules cover and what they leave out."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.news.extract.induce import induce_fields
from streamspider.news.extract.selector import Selector
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.rules.slips import is_words
from streamspider.news.suggest.patterns import Patterns, draft_patterns
from streamspider.news.suggest.survey import MAX_SAMPLED_PAGES, Survey
from streamspider.parse.links import LinkFinder
from streamspider.parse.urls import place_of, seed_url
from streamspider.spiders.fetching import PageFetcher

_EXAMPLES = 5
_SAMPLES_FOR_FIELDS = 8


class Suggestion(NamedTuple):
    text: str
    notes: list[str]  # the text has them too, as comments


def suggest(
    url: str,
    worker: WorkerOptions,
    private_hosts: Sequence[str] = (),
    delay: float = 1.0,
    render: str = "never",
) -> str:
    """A rule file. Raises PageError if the first page cannot be fetched."""
    return draft_rules(url, worker, private_hosts, delay, render).text


def draft_rules(
    url: str,
    worker: WorkerOptions,
    private_hosts: Sequence[str] = (),
    delay: float = 1.0,
    render: str = "never",
) -> Suggestion:
    task = TaskOptions(
        spider="news", delay=delay, render=render, private_hosts=tuple(private_hosts)
    )
    routes = task.render != "never"
    with PageFetcher(worker, task) as fetcher:
        survey = Survey(
            fetcher, LinkFinder(worker.user_agent, routes), seed_url(url, routes=routes)
        )
        survey.explore()
    verdicts = survey.verdicts()
    plain = _plain_pages(survey, verdicts)
    patterns = draft_patterns(verdicts, plain) if survey.samples else Patterns()
    notes = list(_notes(survey, verdicts, patterns))
    return Suggestion(_text(survey, patterns, notes, task.render), notes)


def _plain_pages(survey: Survey, verdicts: Mapping[str, bool]) -> set[str]:
    """Those such as "About", which link to no article and to nothing that the start page lacks."""
    common = set(survey.others.get(survey.start, ()))
    return {
        url
        for url, links in survey.others.items()
        if verdicts.get(url) is False
        and not any(verdicts.get(link) or link not in common for link in links if link != url)
    }


def _notes(survey: Survey, verdicts: Mapping[str, bool], patterns: Patterns) -> Iterator[str]:
    yield f"Drafted from {len(survey.asked)} pages, {len(survey.samples)} of them articles."
    if not patterns.articles:
        cause = (
            "Addresses do not tell articles from lists"
            if survey.samples
            else "No article was found"
        )
        yield f'{cause}, so there is no rule for "articles". Each page is judged by its content.'
    else:
        is_article, is_followed = any_of(patterns.articles), any_of(patterns.follow)
        lists = [url for url, verdict in verdicts.items() if not verdict]
        taken = [url for url in verdicts if verdicts[url] and is_article(url)]
        yield f"The rules take {len(taken):,} of the links on those pages for articles."
        if missed := [url for url in verdicts if verdicts[url] and not is_article(url)]:
            yield f'Left out, though they seem to be articles: {_some(missed)}. See "articles".'
        if ignored := list(filter(any_of(patterns.ignore), lists)):
            yield f"Left out, as neither articles nor lists: {_some(ignored)}."
        unmatched = [url for url in lists if not is_followed(url) and url not in ignored]
        if patterns.follow and unmatched:
            yield f'Left out, as they do not match "follow": {_some(unmatched)}.'
    for pattern, example in patterns.narrowed.items():
        yield (
            f"Lists such as {place_of(example)} have addresses like articles. So {pattern} is "
            "narrowed, and may leave out an article that is named by one plain word."
        )
    if patterns.start:
        yield f"Made start pages, or they would pass for articles: {_some(patterns.start)}."
    if survey.failed:
        yield f"Could not be read: {_some(survey.failed)}."
    if waiting := survey.waiting():
        yield (
            f"Not read, as a draft stops at {MAX_SAMPLED_PAGES} pages: {_some(waiting)}. "
            "Articles that only they link to may need another pattern."
        )


def _some(urls: Collection[str]) -> str:
    shown = ", ".join(place_of(url)[:100] for url in list(urls)[:_EXAMPLES])
    return shown + (f" and {len(urls) - _EXAMPLES:,} more" if len(urls) > _EXAMPLES else "")


def _text(survey: Survey, patterns: Patterns, notes: Sequence[str], render: str) -> str:
    start = f"start: [{', '.join(map(_quoted, dict.fromkeys([survey.start, *patterns.start])))}]"
    samples = list(survey.samples.values())[:_SAMPLES_FOR_FIELDS]
    lines = [
        f"# {line}"
        for note in (*notes, "What has no rule is found automatically.")
        for line in textwrap.wrap(note, 98, break_long_words=False, break_on_hyphens=False)
    ]
    lines += [f"name: {_quoted(parse_rules(start, 'the draft').name)}", start, "every: 15m"]
    if render != "never":
        lines.append(f"render: {render}")
    elif survey.has_shells:
        lines.append("# Some pages are empty shells, which scripts would fill, and were not read.")
        lines += ["# For rules that fit them, draft again with --render auto.", "render: auto"]
    articles = [sample.article for sample in samples]
    if zoneless := [one for one in articles if one.published and not one.published.tzinfo]:
        lines.append("# The pages give times without a zone.")
        lines.append(
            "timezone: Asia/Shanghai" if zoneless[0].language == "zh" else "# timezone: UTC"
        )
    for key in "articles", "follow", "ignore":
        if values := getattr(patterns, key):
            lines += [f"{key}:", *(f"  - {_quoted(pattern)}" for pattern in values)]
    if fields := induce_fields(samples, survey.clock):
        lines += ["fields:", *(f"  {name}: {_written(one)}" for name, one in fields.items())]
    return "\n".join(lines) + "\n"


def _written(selector: Selector) -> str:
    if selector.pattern:
        return f"{{css: {_quoted(selector.query)}, regex: {_quoted(selector.pattern)}}}"
    if is_words(selector.query):
        return f"{{css: {_quoted(selector.query)}}}"
    return _quoted(selector.query)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
