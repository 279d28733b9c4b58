"""Answers for the tasks that met a URL, and did not fetch it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.why.answer import (
    MOST_OF_A_KIND,
    Answer,
    Finding,
    referrer_url,
    time_text,
)
from streamspider.frontier import Holder, url_key
from streamspider.model import Page
from streamspider.parse.urls import domain_of
from streamspider.plugins import link_reasons
from streamspider.policy.left_out import reason_of
from streamspider.policy.traps import trap_reason
from streamspider.store.left_out import Kept, LeftOutRecords, series_of

# Any other rule's verdict is "left out".
_VERDICTS: dict[str, Finding] = {
    "scope": "out of scope",
    "offsite": "out of scope",
    "robots": "disallowed",
    "trap": "trap",
    "depth": "too deep",
    "deep_limit": "too deep",
    "nofollow": "nofollow",
    "cancelled": "cancelled",
    "max_pages": "skipped",
    "stopped": "skipped",
    "include": "excluded",
    "exclude": "excluded",
    "ignore": "excluded",
    "unmatched": "excluded",
}


def left_out_answers(
    backend: Backend, url: str, holders: Sequence[Holder], pages: Sequence[Page]
) -> list[Answer]:
    records = LeftOutRecords(backend.store.database)
    answered = {one.task for one in holders if one.waiting and not one.ending}
    answered |= {page.task for page in pages}
    found = {one.series: one for one in _in_redis(holders) if one.series not in answered}
    newer = {series_of(task) for task in found}
    newer |= {series_of(one.task) for one in holders if one.waiting}
    for kept in records.of_url(url_key(url), domain_of(url)):
        is_outdated = kept.series in newer or any(_is_later(page, kept) for page in pages)
        if not is_outdated:
            found[kept.series] = kept
    # Many tasks may link to a page that was never theirs to fetch, so those come last.
    ranked = sorted(found.values(), key=lambda one: one.rule in ("scope", "offsite"))
    return [
        _answer(backend, url, one, records.newest_of(one.series)) for one in ranked[:MOST_OF_A_KIND]
    ]


def _in_redis(holders: Sequence[Holder]) -> Iterator[Kept]:
    now = datetime.now(UTC)
    for holder in holders:
        if holder.ending and holder.waiting:
            yield Kept(holder.task, holder.ending, holder.waiting[0].referrer, now)
        elif holder.left_out:
            yield Kept(holder.task, holder.left_out.rule, holder.left_out.referrer, now)


def _is_later(page: Page, kept: Kept) -> bool:
    is_later_round = series_of(page.task) == kept.series and page.fetched_at > kept.at
    return is_later_round or page.task == kept.series


def _answer(backend: Backend, url: str, kept: Kept, newest: str) -> Answer:
    referrer = referrer_url(backend, newest, kept.referrer)
    is_known = backend.frontier.tasks.get(newest) or backend.store.task(newest)
    if newest == kept.series and is_known:
        return refusal_answer(url, kept.rule, kept.series, backend.task_options(newest), referrer)
    # A repeating task's options may have changed since.
    explanation = f"{reason_of(kept.rule, link_reasons())}, as of {time_text(kept.at)}"
    return Answer(
        _VERDICTS.get(kept.rule, "left out"), explanation, kept.series, referrer, kept.rule
    )


def refusal_answer(
    url: str, rule: str, task: str, options: TaskOptions, referrer: str | None = None
) -> Answer:
    explanation = _in_detail(url, rule, options) or reason_of(rule, link_reasons())
    return Answer(_VERDICTS.get(rule, "left out"), explanation, task, referrer, rule)


def _in_detail(url: str, rule: str, options: TaskOptions) -> str:
    match rule:
        case "scope":
            return f'it is outside the scope "{options.scope}"'
        case "exclude":
            matching = (one for one in options.exclude if any_of([one])(url))
            return next((f"it matches --exclude {one}" for one in matching), "")
        case "include" if options.include:
            return f"it does not match --include {' or '.join(options.include[:5])}" + (
                ", or any other" if len(options.include) > 5 else ""
            )
        case "robots":
            return "its site's robots.txt forbids it"
        case "trap" if reason := trap_reason(url):
            return f"links to it are not followed: {reason}"
        case "depth" if options.max_depth is not None:
            return f"it is deeper than --max-depth {options.max_depth}"
        case "max_pages" if options.max_pages:
            return f"it was queued, but the task reached --max-pages {options.max_pages} first"
    return ""
