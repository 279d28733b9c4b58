"""What became of one URL, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.status import domain_statuses
from streamspider.fetch.incoming import is_downloaded
from streamspider.model import DEFAULT_TASK, Page, Request, TaskStatus
from streamspider.parse.robots import Robots
from streamspider.parse.urls import (
    domain_of,
    origin_of,
    seed_url,
    without_credentials,
    without_route,
)
from streamspider.plugins import is_built_in
from streamspider.policy import scope
from streamspider.policy.chosen import NOT_DOWNLOADED
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.robots import DISALLOWED, robots_refusal
from streamspider.store.results import Results
from streamspider.store.watches.known import KnownPages

Finding = Literal[
    "fetched", "failed", "queued", "disallowed", "out of scope", "excluded", "trap", "not found"
]
_MOST_TASKS = 200
_RECENT_TASKS = 20
_SEEDS_READ = 500
_SHOWN_REFUSALS = 3
_BEFORE_THE_START = {"queued": "its task waits in its queue", "paused": "its task is paused"}


@dataclass(frozen=True)
class Answer:
    verdict: Finding
    explanation: str
    task: str | None = None


def why(backend: Backend, address: str) -> list[Answer]:
    """An answer for each task that has dealt with the URL; else the one likeliest reason."""
    url = seed_url(address, routes=True)
    answers = _answers(backend, url)
    if "#" in url and not answers:  # a task that does not render knows no routes
        plain = _answers(backend, without_route(url))
        answers = [one for one in plain if backend.task_options(one.task or "").render == "never"]
    return answers or [_why_not(backend, url, _live(backend))]


def _live(backend: Backend) -> list[TaskStatus]:
    return [task for task in backend.frontier.tasks.live() if not task.finished_at][:_MOST_TASKS]


def _answers(backend: Backend, url: str) -> list[Answer]:
    results, tasks = Results(backend.store), backend.frontier.tasks
    pages = results.pages_of_url(without_credentials(url), 20)
    answers = [_of_page(backend, page) for page in pages]
    stored = {page.task for page in pages}
    for page in KnownPages(backend.store.database).answered_at(without_credentials(url)):
        if page.task not in stored:
            answers.insert(0, _of_watched_page(page))
    done = {answer.task for answer in answers}
    fetched = {answer.task for answer in answers if answer.verdict == "fetched"}
    live = [task for task in tasks.live() if not task.finished_at and task.id not in done]
    # A retry has seen all that the tasks before it fetched, without having queued it.
    live = [
        task
        for task in live[:_MOST_TASKS]
        if fetched.isdisjoint((tasks.stored_options(task.id) or {}).get("retry_of", ()))
    ]
    return [*_queued(backend, url, live), *answers]


def _of_page(backend: Backend, page: Page) -> Answer:
    when = f"{page.fetched_at:%Y-%m-%d %H:%M:%S} UTC"
    if page.error == DISALLOWED:
        return Answer("disallowed", f"its site's robots.txt forbade it at {when}", page.task)
    if page.error:
        return Answer("failed", f"{page.error.splitlines()[0]}, at {when}{_drawn(page)}", page.task)
    onward = f"; it redirects to {page.redirect_to}" if page.redirect_to else ""
    if not onward and not Results(backend.store).has_items(page):
        onward = _why_no_item(backend, page)
    return Answer("fetched", f"status {page.status} at {when}{onward}{_drawn(page)}", page.task)


def _drawn(page: Page) -> str:
    if page.subrequests is None:
        return ""
    refused = "".join(
        f"; refused {url[:200]}: {why}" for url, why in page.refused[:_SHOWN_REFUSALS]
    )
    if (more := len(page.refused) - _SHOWN_REFUSALS) > 0:
        refused += f"; and {more:,} more"
    warning = f"; warning: {page.warning}" if page.warning else ""
    return f"; rendered with {page.subrequests:,} subrequests{warning}{refused}"


def _of_watched_page(page: Page) -> Answer:
    when = f"{page.fetched_at:%Y-%m-%d %H:%M:%S} UTC"
    onward = f"; it redirects to {page.redirect_to}" if page.redirect_to else ""
    if page.warning:
        onward = f"; it was left for a later look, since {page.warning}"
    return Answer("fetched", f"its watch has it as it was at {when}{onward}", page.task)


def _why_no_item(backend: Backend, page: Page) -> str:
    tasks, kind = backend.frontier.tasks, page.content_type or ""
    task = tasks.get(page.task) or backend.store.task(page.task)
    if not task or task.spider == "pages":
        return ""
    if any(name.startswith(NOT_DOWNLOADED) for name in task.counts):
        options = backend.task_options(task.id)
        if not is_downloaded(page.url, kind, options.download):
            what = kind[:100] or "its type"
            return f"; its body was left out, as --download does not take {what}"
    return f"; the spider {task.spider} found no item in it"


def _queued(backend: Backend, url: str, tasks: list[TaskStatus]) -> Iterator[Answer]:
    frontier = backend.frontier
    for task in tasks:
        stages = ["", *(stage.name for stage in task.stages[1:])]
        if any(frontier.lists.is_seen(task.id, Request(url, stage)) for stage in stages):
            domain = domain_statuses(backend, 1, name=domain_of(url))[0]
            reason = "its task is paused" if task.state == "paused" else domain.reason
            lists = f"{domain.name} has {domain.high:,} high and {domain.low:,} low"
            yield Answer("queued", f"{lists}: {reason}", task.id)
        elif frontier.seeds.holds(task.id, url):
            reason = _BEFORE_THE_START.get(task.state, "no job has started its task yet")
            yield Answer("queued", reason, task.id)


def _why_not(backend: Backend, url: str, live: list[TaskStatus]) -> Answer:
    """Asks each task's policy what it would do with a link to the URL on one of its seeds."""
    frontier = backend.frontier
    if frontier.lists.was_pushed(url):
        return Answer("queued", "it was pushed, and no worker has taken it yet", DEFAULT_TASK)
    text = frontier.origins.get(origin_of(url)).robots
    robots = Robots.parse(text or b"", frontier.tasks.user_agent())
    if robots_refusal(robots, url) == DISALLOWED:
        return Answer("disallowed", "its site's robots.txt forbids it")
    refused = []
    for task, options, marks in _scopes(backend, url, live):
        referrer, chosen = Referrer.at(url, 0, robots), not is_built_in(options)
        refusal = LinkPolicy(options).refusal(url, marks, referrer, chosen=chosen)
        if refusal is None or refusal.kind == "too deep":
            limits = "no page fetched so far links to it within the depth and page limits"
            return Answer("not found", f"it is in scope, but {limits}", task)
        if refusal.kind == "trap":
            return Answer("trap", f"links to it are not followed: {refusal.reason}")
        if refusal.kind == "excluded":
            refused.append(Answer("excluded", refusal.reason, task))
    nowhere = Answer("out of scope", "no running or recent task has its host in scope")
    return refused[0] if refused else nowhere


def _scopes(
    backend: Backend, url: str, live: list[TaskStatus]
) -> Iterator[tuple[str, TaskOptions, set[str]]]:
    """Tasks with the marks of their scope. Those of a finished task are read off its seeds."""
    tasks = backend.frontier.tasks
    for task in live:
        unused = task.id == DEFAULT_TASK and not task.fetched
        if task.started_at and (found := tasks.options(task.id)):
            options = found[0]
            if not (unused and options.scope == "any"):
                yield task.id, options, tasks.in_scope(task.id, scope.marks_of(url, options.scope))
    for task in backend.store.tasks(_RECENT_TASKS):
        options = TaskOptions(**backend.store.task_options(task.id) or {})
        first_pages = islice(Results(backend.store).pages(task.id), _SEEDS_READ)
        seeds = [page for page in first_pages if not page.depth and "://" in page.url]
        targets = {page.redirect_to for page in seeds if page.redirect_to != page.url}
        marks: set[str] = set()
        for page in seeds:
            marks_of = scope.redirect_marks if page.url in targets else scope.seed_marks
            marks.update(marks_of(page.url, options.scope))
        yield task.id, options, marks
