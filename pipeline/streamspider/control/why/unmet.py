"""The answer for a URL of which no task has a record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.why.answer import Answer
from streamspider.control.why.left_out import refusal_answer
from streamspider.control.why.waiting import PUSHED
from streamspider.frontier import Holder
from streamspider.model import DEFAULT_TASK, ROUND_MARK, TaskStatus
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of, origin_of
from streamspider.plugins import is_built_in
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.robots import DISALLOWED, robots_refusal
from streamspider.store.left_out import LeftOutRecords

_NO_RECORD = "no task has a record of it"
_NO_SCOPE = "no task that has started has its host in scope"
_TOO_MANY = "this task has more unfetched URLs than can be searched"
_FOLLOW_EVERY_LINK = ("pages", "content")


class _Near(NamedTuple):
    """A task whose scope may hold the URL."""

    task: str
    options: TaskOptions
    marks: Set[str]
    is_whole: bool  # all that it has met and not fetched has been searched


def unmet_answer(backend: Backend, url: str, holders: Sequence[Holder]) -> Answer:
    frontier, records = backend.frontier, LeftOutRecords(backend.store.database)
    if frontier.lists.was_pushed(url):
        return Answer("queued", PUSHED, DEFAULT_TASK)
    for task in frontier.whereabouts.repeating_tasks(url):
        return Answer("queued", "it is a seed of the next round", task)
    text = frontier.origins.get(origin_of(url)).robots
    if robots_refusal(Robots.parse(text or b"", frontier.tasks.user_agent()), url) == DISALLOWED:
        return Answer("disallowed", "its site's robots.txt forbids it", rule="robots")
    outside = None
    for near in _near(backend, url, holders):
        referrer, chosen = Referrer.at(url, 0, None), not is_built_in(near.options)
        refusal = LinkPolicy(near.options).refusal(url, near.marks, referrer, chosen=chosen)
        if refusal and refusal.rule == "scope":
            outside = outside or refusal_answer(url, "scope", near.task, near.options)
        elif refusal and refusal.rule != "depth":
            return refusal_answer(url, refusal.rule, near.task, near.options)
        else:
            return _in_scope(backend, url, near)
    for one in holders:
        if one.has_seed_nearby and not one.ending:
            return _not_known(f"this task has yet to start on {domain_of(url)}", one.task)
        if not one.is_searched:
            return _not_known(_TOO_MANY, one.task)
    if not outside and (task_id := records.task_without_scope()):
        return _not_known("this task's scope is not kept, and may have held it", task_id)
    return outside or Answer("out of scope", _NO_SCOPE, rule="scope")


def _not_known(gap: str, task: str) -> Answer:
    return Answer("not known", f"{_NO_RECORD}, but {gap}", task)


def _near(backend: Backend, url: str, holders: Sequence[Holder]) -> Iterator[_Near]:
    """Newest first."""
    for one in holders:
        goes_anywhere = one.options.get("scope") == "any" and one.has_started
        if one.marks or one.has_domain or (goes_anywhere and _has_pages(backend, one.task)):
            yield _Near(one.task, TaskOptions(**one.options), one.marks, one.is_searched)
    records = LeftOutRecords(backend.store.database)
    for series, marks, is_whole in records.scopes(domain_of(url)):
        task = records.newest_of(series)
        if (options := backend.store.task_options(task)) is not None:
            yield _Near(task, TaskOptions(**options), marks, is_whole)


def _has_pages(backend: Backend, task_id: str) -> bool:
    task = backend.frontier.tasks.get(task_id)
    return bool(task and task.fetched)


def _in_scope(backend: Backend, url: str, near: _Near) -> Answer:
    task = backend.frontier.tasks.get(near.task) or backend.store.task(near.task)
    if gap := _gap(backend, near, task):
        return Answer("not known", f"it is in scope and {_NO_RECORD}, but {gap}", near.task)
    assert task
    if near.options.max_depth == 0:
        return refusal_answer(url, "depth", near.task, near.options)
    if is_built_in(near.options) and task.spider in _FOLLOW_EVERY_LINK:
        lack = f"no page fetched{'' if task.finished_at else ' so far'} links to it"
    else:
        lack = f"the spider {task.spider} has queued no request for it"
    if task.failed:
        lack += f"; {task.failed:,} of its pages failed, and may link to it"
    return Answer("not found", f"it is in scope, but {lack}", near.task)


def _gap(backend: Backend, near: _Near, task: TaskStatus | None) -> str:
    """Why the task may have met a link to the URL all the same."""
    if ROUND_MARK in near.task or near.options.watch or near.options.site:
        return "a round or look does not read every page"
    if near.options.retry_of:
        return "a retry does not read the pages of the task before it"
    if not (task and near.is_whole and all(one.exact for one in task.left_out)):
        return _TOO_MANY
    if task.state == "cancelled":
        return "this task was cancelled, and the links of its last pages were not read"
    if not LeftOutRecords(backend.store.database).has_all_pages(task):
        return "some of this task's pages are pruned, or from an earlier release"
    return ""
