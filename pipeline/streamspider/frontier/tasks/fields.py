"""The fields of a task's hash: how options, progress and status are written there."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from streamspider.config.settings import TaskOptions
from streamspider.frontier.connection import moment
from streamspider.frontier.constants import NOTED, UNNOTED
from streamspider.health import judged
from streamspider.model import LeftOut, Outcome, Seed, StageStatus, TaskState, TaskStatus
from streamspider.parse.urls import without_credentials
from streamspider.plugins import link_reasons
from streamspider.policy.left_out import tally

# Each stage, first one first, with the stages that can feed it.
Stages = Mapping[str, Sequence[str]]
SPIDER_COUNT = "count:"
_SEED_LENGTH = 500


def task_fields(
    options: TaskOptions, queue: str | None = None, solo: bool = False
) -> dict[str, Any]:
    """The options whole, and apart from them those that the scripts read."""
    optional = {
        "queue": queue,
        "solo": int(solo),
        "background": int(options.background),
        "max_pages": options.max_pages,
        "site": options.site,
        "code": options.code,
        "webhook": options.webhook,
        "watch": options.watch,
    }
    return {
        "options": json.dumps(options.changed()),
        "spider": options.spider,
        "delay": round(options.delay * 1000),
        "lanes": options.connections,
        **{name: value for name, value in optional.items() if value},
    }


def first_seeds_field(first: Sequence[object], count: int) -> dict[str, str]:
    """To show what the task crawls once its seeds are gone. A retry has none of its own."""
    seeds = [one for one in first if isinstance(one, Seed) and (one.url or one.keyword)]
    texts = [(without_credentials(one.url) or one.keyword)[:_SEED_LENGTH] for one in seeds]
    noted = {"first": texts, "more": count - len(texts)}
    return {"first_seeds": json.dumps(noted)} if texts else {}


def stages_field(stages: Stages) -> str:
    return json.dumps(list(stages.items()))


def increments(outcome: Outcome) -> dict[str, int]:
    """What the outcome adds to its task's counts. Nothing else decides how a page counts."""
    if outcome.uncounted:
        rest = Counter(increments(outcome._replace(uncounted=())))
        for earlier in outcome.uncounted:
            rest.subtract(increments(earlier))
        return {name: amount for name, amount in rest.items() if amount}
    if outcome.result is None:
        return {}
    counts = Counter({SPIDER_COUNT + name: amount for name, amount in outcome.counts.items()})
    counts["items"] = outcome.items
    redirect = ("fetched", "redirects")
    counts.update(redirect if outcome.result == "redirected" else [outcome.result])
    if outcome.replaces_redirect:
        counts.subtract(redirect)
    else:
        counts[f"crawled:{outcome.stage}"] = 1
    is_unread = outcome.result not in ("fetched", "left")
    counts[f"unread:{outcome.stage}"] = is_unread - outcome.replaces_redirect
    return {name: amount for name, amount in counts.items() if amount}


def spider_counts(fields: Mapping[str, str]) -> dict[str, int]:
    return {
        name.removeprefix(SPIDER_COUNT): int(value)
        for name, value in fields.items()
        if name.startswith(SPIDER_COUNT) and int(value) > 0  # some also count down
    }


def task_status(task_id: str, fields: Mapping[str, str]) -> TaskStatus:
    status = TaskStatus(
        id=task_id,
        state=cast(TaskState, fields["state"]),
        submitted_at=cast(datetime, moment(fields["submitted"])),
        started_at=moment(fields.get("started")),
        finished_at=moment(fields.get("finished")),
        queue=fields.get("queue"),
        spider=fields["spider"],
        site=fields.get("site"),
        fetched=int(fields.get("fetched", 0)),
        failed=int(fields.get("failed", 0)),
        skipped=int(fields.get("skipped", 0)),
        pending=int(fields.get("pending", 0)),
        items=int(fields.get("items", 0)),
        stages=tuple(_stage(name, fields) for name, _ in json.loads(fields.get("stages", "[]"))),
        counts=spider_counts(fields),
        note=fields.get("note") or None,
        left_out=_left_out(fields),
        to_go=_to_go(fields),
    )
    return judged(status)


def _to_go(fields: Mapping[str, str]) -> int:
    pending = 0 if fields["state"] == "cancelled" else int(fields.get("pending", 0))
    if "max_pages" not in fields:
        return pending
    fetched, failed, redirects = (
        int(fields.get(one, 0)) for one in ("fetched", "failed", "redirects")
    )
    return max(min(pending, int(fields["max_pages"]) - fetched - failed + redirects), 0)


def ending_rule(fields: Mapping[str, str]) -> str:
    """Why a task that has ended, or is cancelled, does not fetch what is still queued."""
    if fields["state"] == "cancelled":
        return "cancelled"
    return "stopped" if fields.get("max_pages") == "0" else "max_pages"


def _left_out(fields: Mapping[str, str]) -> tuple[LeftOut, ...]:
    counts: dict[str, tuple[int, bool]] = {}
    for name in fields:
        if name.startswith((NOTED, UNNOTED)):
            rule = name.partition(":")[2]
            noted, more = (int(fields.get(kind + rule, 0)) for kind in (NOTED, UNNOTED))
            counts[rule] = noted + more, not more
    if unfetched := int(fields.get("unfetched", 0)):
        counts[ending_rule(fields)] = unfetched, True
    return tally(counts, link_reasons())


def _stage(name: str, fields: Mapping[str, str]) -> StageStatus:
    crawled = int(fields.get(f"crawled:{name}", 0))
    uncrawled = int(fields.get(f"uncrawled:{name}", 0))
    unread = max(int(fields.get(f"unread:{name}", 0)), 0)
    if f"completed:{name}" in fields:
        return StageStatus(name, "completed", crawled, uncrawled, unread)
    is_running = crawled or uncrawled
    return StageStatus(name, "running" if is_running else "waiting", crawled, uncrawled, unread)
