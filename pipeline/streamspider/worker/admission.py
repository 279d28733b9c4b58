"""Turns submitted items and further requests into entries for the frontier."""

from __future__ import annotations

import json
from dataclasses import replace
from hashlib import blake2b

from streamspider.frontier.domains import entries
from streamspider.frontier.messages import Push
from streamspider.model import Entry, Request, Seed
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import host_of
from streamspider.policy import scope
from streamspider.worker.context import TaskContext

# A request's key is `<digest of its submitted item>|<the spider's own key>`; either may be empty.
_KEY_MARK = "|"


def domain_of(url: str) -> str:
    return top_domain(host_of(url))


def push(entry: Entry, task: TaskContext) -> Push:
    """Queues the entry whether it is seen or not."""
    host = host_of(entry.request.url)
    return {
        "domain": top_domain(host),
        "pool": shared_suffix(host),
        "priority": "higher" if entry.request.high else "lower",
        "entry": entries.encode(entry),
        "stage": task.stage_of(entry.request),
    }


def push_once(entry: Entry, task: TaskContext, force: bool = False) -> Push:
    """Queues the entry unless it is seen, or in any case with `force`."""
    request, queued = entry.request, push(entry, task)
    queued["key"] = str(entries.request_key(request))
    if force:
        queued["force"] = True
    if entry.seed and request.key and not task.handler.separate_seeds:
        # Its metadata gave it a key of its own; a plain link to it is still a repeat.
        queued["alias"] = str(entries.link_key(request.url))
    return queued


def seed_pushes(seed: Seed, task: TaskContext, by_hand: str = "") -> list[Push]:
    """`by_hand` names the list that a user pushed the URL to: that is a request to fetch it."""
    pushes = []
    for request in task.handler.start(seed):
        request = replace(
            request,
            high=by_hand != "lower",
            meta={**seed.meta, **request.meta},
            key=_joined(item_digest(seed), request.key),
        )
        pushes.append(entry_push(Entry(request, seed=True), task, force=bool(by_hand)))
    return pushes


def entry_push(entry: Entry, task: TaskContext, force: bool = False) -> Push:
    """Queues a submitted entry. A seed also widens the task's scope."""
    queued = push_once(entry, task, force)
    if entry.seed and not entry.chain:
        queued["marks"] = marks_of_seed(entry.request.url, task)
    return queued


def marks_of_seed(url: str, task: TaskContext) -> list[str]:
    home = [scope.home_mark(domain_of(url))] if task.has_credentials else []
    return scope.seed_marks(url, task.options.scope) + home


def child_entry(request: Request, parent: Entry, task: TaskContext) -> Entry:
    lineage = parent.request.key.partition(_KEY_MARK)[0] if task.handler.separate_seeds else ""
    request = replace(
        request,
        high=request.high or task.is_high(request.url),
        meta={**parent.request.meta, **request.meta},
        key=_joined(lineage, request.key),
    )
    return Entry(request, parent.depth + 1)


def item_digest(seed: Seed) -> str:
    """Keeps apart items that differ only in keyword or metadata."""
    if not seed.meta and not seed.keyword:
        return ""
    text = json.dumps([seed.keyword, seed.meta], sort_keys=True)
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _joined(lineage: str, own: str) -> str:
    return lineage + _KEY_MARK + own if own else lineage
