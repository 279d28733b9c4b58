"""Between the model and the rows of the tables."""

from __future__ import annotations

import math
from dataclasses import asdict

from streamspider.health import judged
from streamspider.model import Json, Page, Refused, StageStatus, TaskStatus
from streamspider.plugins import link_reasons
from streamspider.policy.left_out import tally
from streamspider.store.database import AnyRow
from streamspider.store.statements import Values
from streamspider.store.values import (
    clean,
    clean_optional,
    compress,
    from_json,
    in_parts,
    short_hash,
    to_json,
)


def page_row(page: Page) -> Values:
    url = clean(page.url)
    return {
        "task": page.task,
        "page_key": page.key,
        "url": url,
        "url_hash": short_hash(url),
        "fetched_at": page.fetched_at,
        "status": page.status,
        "title": clean_optional(page.title),
        "failed": page.error is not None,
        "error": clean_optional(page.error),
        "redirect_to": clean_optional(page.redirect_to),
        "content_type": clean_optional(page.content_type),
        "method": clean(page.method),
        "stage": clean(page.stage),
        "depth": page.depth,
        "attempts": page.attempts,
        "seconds": page.seconds if math.isfinite(page.seconds) else 0.0,
        "meta": to_json(page.meta),
        "entry": clean_optional(page.entry),
        "verdict": page.verdict,
        "duplicate_of": clean_optional(page.duplicate_of),
        "subrequests": page.subrequests,
        "refused": to_json([one._asdict() for one in page.refused]) if page.refused else None,
        "warning": clean_optional(page.warning),
        "referrer_key": page.referrer_key,
        "no_item": clean_optional(page.no_item),
    }


def read_page(row: AnyRow, referrer: str | None = None) -> Page:
    return Page(
        task=row.task,
        key=row.page_key,
        url=row.url,
        fetched_at=row.fetched_at,
        status=row.status,
        title=row.title,
        error=row.error,
        stage=row.stage,
        depth=row.depth,
        attempts=row.attempts,
        seconds=row.seconds,
        method=row.method,
        content_type=row.content_type,
        redirect_to=row.redirect_to,
        meta=from_json(row.meta),
        entry=row.entry,
        verdict=row.verdict,
        duplicate_of=row.duplicate_of,
        subrequests=row.subrequests,
        refused=tuple(Refused(**one) for one in from_json(row.refused)) if row.refused else (),
        warning=row.warning,
        referrer=referrer,
        referrer_key=row.referrer_key,
        no_item=row.no_item,
    )


def body_rows(page: Page) -> list[Values]:
    if page.body is None:
        return []
    data = page.body if page.body_coding else compress(page.body)
    return [
        {
            "task": page.task,
            "page_key": page.key,
            "part": number,
            "headers": None if number else to_json(page.headers),
            "coding": None if number else clean(page.body_coding or "zstd"),
            "data": part,
        }
        for number, part in enumerate(in_parts(data))
    ]


def item_row(page: Values, position: int, fields: Json, points_at: int | None = None) -> Values:
    return {
        "task": page["task"],
        "page_key": page["page_key"],
        "position": position,
        "url": page["url"],
        "stage": page["stage"],
        "fetched_at": page["fetched_at"],
        "article_id": points_at,
        "meta": page["meta"],
        "fields": to_json(fields),
        "duplicate_of": page["duplicate_of"],
    }


def task_row(status: TaskStatus, options: Json) -> Values:
    row = {name: getattr(status, name) for name in TaskStatus.__dataclass_fields__}
    del row["health"], row["to_go"]  # they follow from the rest
    return {
        **{name: clean(value) if isinstance(value, str) else value for name, value in row.items()},
        "stages": to_json([asdict(stage) for stage in status.stages]),
        "counts": to_json(status.counts),
        "left_out": to_json({one.rule: (one.count, one.exact) for one in status.left_out}),
        "options": to_json(options),
    }


def read_task(row: AnyRow) -> TaskStatus:
    values = row._asdict()
    del values["options"], values["first_seeds"]
    values["stages"] = tuple(StageStatus(**stage) for stage in from_json(row.stages))
    values["counts"] = from_json(row.counts)
    values["left_out"] = tally(from_json(row.left_out or "{}"), link_reasons())
    return judged(TaskStatus(**values))
