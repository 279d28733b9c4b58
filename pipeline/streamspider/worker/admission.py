"""Turns seeds, and the requests that pages lead to, into new entries for the frontier."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b

from streamspider.errors import PageError
from streamspider.model import DEFAULT_TASK, Entry, NewEntry, Request, Seed
from streamspider.parse.urls import domain_of, without_route
from streamspider.policy import scope
from streamspider.policy.redirects import is_return
from streamspider.policy.rendering import routed
from streamspider.worker.context import TaskContext

# A request's key is `<digest of its seed>|<the spider's own key>`; either may be empty.
_KEY_MARK = "|"
_STORED_WITHIN_S = 1.0
_sorted_json = json.JSONEncoder(sort_keys=True).encode


def new_entry(entry: Entry, task: TaskContext, even_if_seen: bool = False) -> NewEntry:
    """A seed, and each target of its redirects, also widens the task's scope."""
    request, stage = entry.request, task.stage_of(entry.request)
    if not entry.seed:
        return NewEntry(entry, stage, even_if_seen)
    if entry.chain:
        marks = scope.redirect_marks(request.url, task.options.scope)
    else:
        marks = marks_of_seed(request.url, task)
    # Its metadata gave it a key of its own, but a plain link to it is still a repeat.
    stands_for_link = bool(request.key) and not task.handler.chooses_requests
    return NewEntry(entry, stage, even_if_seen, stands_for_link, marks)


def redirect_entry(target: Entry, task: TaskContext) -> NewEntry:
    # A bounce, as for a cookie, and a push by hand go on even to a URL that is seen.
    new = new_entry(target, task, is_return(target) or (target.seed and task.id == DEFAULT_TASK))
    if not target.beginning:
        return new
    # It goes behind the request that came first, which by then has shown what the target is.
    behind = replace(target, request=replace(target.request, high=False), was_seen=True)
    return new._replace(if_seen=NewEntry(behind, new.stage, True, wait=_STORED_WITHIN_S))


def seed_entries(
    seed: Seed, task: TaskContext, *, high: bool = True, even_if_seen: bool = False
) -> list[NewEntry]:
    """Runs the spider's `start`, so it may raise anything."""
    if not (seed.url or seed.keyword or task.handler.starts_itself):
        raise PageError(f'the spider "{task.options.spider}" needs seeds: submit it with a URL')
    digest = seed_digest(seed)
    requests = (
        replace(one, high=high, meta={**seed.meta, **one.meta}, key=_joined(digest, one.key))
        for one in _first_requests(seed, task)
    )
    return [new_entry(Entry(request, seed=True), task, even_if_seen) for request in requests]


def _first_requests(seed: Seed, task: TaskContext) -> Iterable[Request]:
    """In a task that does not render, only a request that does gets its seed's route."""
    if "#" not in seed.url or task.options.render != "never":
        return task.handler.start(seed)
    bare = without_route(seed.url)
    return [
        routed(replace(one, url=seed.url), task.options) if one.url == bare else one
        for one in task.handler.start(replace(seed, url=bare))
    ]


def marks_of_seed(url: str, task: TaskContext) -> list[str]:
    has_login = task.requests.has_credentials or task.handler.has_session
    home = [scope.home_mark(domain_of(url))] if has_login else []
    return scope.seed_marks(url, task.options.scope) + home


def child_entry(request: Request, parent: Entry, parent_key: int, task: TaskContext) -> NewEntry:
    digest = parent.request.key.partition(_KEY_MARK)[0] if task.handler.chooses_requests else ""
    request = replace(
        request,
        high=request.high or task.links.is_high(request.url),
        meta={**parent.request.meta, **request.meta},
        key=_joined(digest, request.key),
    )
    return new_entry(Entry(request, parent.depth + 1, referrer=parent_key), task)


def seed_digest(seed: Seed) -> str:
    """Keeps apart seeds that differ only in keyword or metadata."""
    if not seed.meta and not seed.keyword:
        return ""
    text = _sorted_json([seed.keyword, seed.meta])
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _joined(digest: str, own: str) -> str:
    return digest + _KEY_MARK + own if own else digest
