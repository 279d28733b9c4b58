"""What became of one URL, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.status import domain_statuses
from streamspider.frontier.domains import entries
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.tasks.seeds import Intake
from streamspider.frontier.tasks.tasks import Tasks
from streamspider.model import DEFAULT_TASK, Page, Request, TaskStatus
from streamspider.parse.domains import top_domain
from streamspider.parse.robots import Robots
from streamspider.parse.urls import host_of, origin_of, seed_url, without_credentials
from streamspider.policy import scope
from streamspider.policy.retries import DISALLOWED
from streamspider.policy.traps import trap_reason
from streamspider.store.results import Results

Verdict = Literal[
    "fetched", "failed", "queued", "disallowed", "out of scope", "excluded", "trap", "not found"
]
_MOST_TASKS = 200
_RECENT_TASKS = 20
_SEEDS_READ = 500
_BEFORE_THE_START = {"queued": "its task waits in its queue", "paused": "its task is paused"}


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    explanation: str
    task: str | None = None


def why(backend: Backend, address: str) -> list[Answer]:
    """An answer for each task that has dealt with the URL; else the one likeliest reason."""
    url = seed_url(address)
    results, tasks = Results(backend.store), Tasks(backend.connection)
    answers = [_of_page(page) for page in results.pages_of_url(without_credentials(url), 20)]
    done = {answer.task for answer in answers}
    fetched = {answer.task for answer in answers if answer.verdict == "fetched"}
    live = [task for task in tasks.live() if not task.finished_at and task.id not in done]
    # A retry has seen all that the tasks before it fetched, without having queued it.
    live = [
        task
        for task in live[:_MOST_TASKS]
        if fetched.isdisjoint((tasks.stored_options(task.id) or {}).get("retry_of", ()))
    ]
    answers = [*_queued(backend, url, live), *answers]
    return answers or [_why_not(backend, url, live)]


def _of_page(page: Page) -> Answer:
    when = f"{page.fetched_at:%Y-%m-%d %H:%M:%S} UTC"
    if page.error == DISALLOWED:
        return Answer("disallowed", f"its site's robots.txt forbade it at {when}", page.task)
    if page.error:
        return Answer("failed", f"{page.error.splitlines()[0]}, at {when}", page.task)
    onward = f"; it redirects to {page.redirect_to}" if page.redirect_to else ""
    return Answer("fetched", f"status {page.status} at {when}{onward}", page.task)


def _queued(backend: Backend, url: str, tasks: list[TaskStatus]) -> Iterator[Answer]:
    leases, intake = Leases(backend.connection), Intake(backend.connection)
    for task in tasks:
        stages = ["", *(stage.name for stage in task.stages[1:])]
        if any(leases.is_seen(task.id, entries.request_key(Request(url, one))) for one in stages):
            domain = domain_statuses(backend, 1, name=top_domain(host_of(url)))[0]
            reason = "its task is paused" if task.state == "paused" else domain.reason
            lists = f"{domain.name} has {domain.high:,} high and {domain.low:,} low"
            yield Answer("queued", f"{lists}: {reason}", task.id)
        elif intake.holds(task.id, url):
            reason = _BEFORE_THE_START.get(task.state, "no job has started its task yet")
            yield Answer("queued", reason, task.id)


def _why_not(backend: Backend, url: str, live: list[TaskStatus]) -> Answer:
    if Intake(backend.connection).was_pushed(url, top_domain(host_of(url))):
        return Answer("queued", "it was pushed, and no worker has taken it yet", DEFAULT_TASK)
    leases = Leases(backend.connection)
    robots = leases.origin(origin_of(url)).robots
    if robots and not Robots.parse(robots, Tasks(backend.connection).user_agent()).allows(url):
        return Answer("disallowed", "its site's robots.txt forbids it")
    covering = list(_covering(backend, url, live))
    if not covering:
        return Answer("out of scope", "no running or recent task has its host in scope")
    if reason := trap_reason(url):
        return Answer("trap", f"links to it are not followed: {reason}")
    for task, options in covering:
        included = not options.include or any_of(options.include)(url)
        if included and not any_of(options.exclude)(url):
            limits = "no page fetched so far links to it within the depth and page limits"
            return Answer("not found", f"it is in scope, but {limits}", task)
    return Answer("excluded", "--include or --exclude leaves it out", covering[0][0])


def _covering(
    backend: Backend, url: str, live: list[TaskStatus]
) -> Iterator[tuple[str, TaskOptions]]:
    """The tasks that have the URL in scope. That of a finished task is read off its seeds."""
    leases, tasks = Leases(backend.connection), Tasks(backend.connection)
    for task in live:
        if task.started_at and (found := tasks.options(task.id)):
            options = found[0]
            anywhere = options.scope == "any" and (task.id != DEFAULT_TASK or task.fetched)
            if anywhere or leases.in_scope(task.id, scope.marks_of(url, options.scope)):
                yield task.id, options
    for task in backend.store.tasks(_RECENT_TASKS):
        options = TaskOptions(**backend.store.task_options(task.id) or {})
        marks = set(scope.marks_of(url, options.scope))
        first_pages = islice(Results(backend.store).pages(task.id), _SEEDS_READ)
        seeds = (page.url for page in first_pages if not page.depth and "://" in page.url)
        if options.scope == "any" or any(
            marks.intersection(scope.seed_marks(seed, options.scope)) for seed in seeds
        ):
            yield task.id, options
