"""Repeating tasks, and the site rules that are one kind of them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, cast

from streamspider.frontier.connection import Connection, text_hash
from streamspider.frontier.tasks.tasks import moment
from streamspider.model import ROUND_MARK

SITE_PREFIX = "site:"


@dataclass(frozen=True)
class Repeat:
    id: str
    every: str
    timezone: str
    spider: str
    submitted_at: datetime
    next_at: datetime | None
    paused: bool
    round: str | None  # the newest
    queue: str | None
    site: str | None
    version: int | None  # of the site's rules
    last_counts: Mapping[str, int]  # of the newest finished round


class Schedules:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def listing(self, due_by: float | None = None) -> list[Repeat]:
        latest = "+inf" if due_by is None else due_by * 1000
        with self.connection.commands() as redis:
            return self._read(redis.zrangebyscore("spider:schedules", 0, latest, withscores=True))

    def get(self, schedule_id: str) -> Repeat | None:
        with self.connection.commands() as redis:
            due = redis.zscore("spider:schedules", schedule_id)
        return next(iter(self._read([(schedule_id.encode(), due)])), None) if due else None

    def _read(self, dues: Sequence[tuple[bytes, float]]) -> list[Repeat]:
        with self.connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for name, _ in dues:
                reads.hgetall(b"spider:schedule:" + name)
            found = zip(dues, map(text_hash, reads.execute()), strict=True)
        return [
            Repeat(
                id=name.decode(),
                every=state["every"],
                timezone=state.get("timezone", ""),
                spider=json.loads(state["fields"])["spider"],
                submitted_at=cast(datetime, moment(state["submitted"])),
                next_at=moment(due),
                paused="paused" in state,
                round=state.get("round"),
                queue=json.loads(state["fields"]).get("queue"),
                site=json.loads(state["fields"]).get("site"),
                version=int(state["version"]) if "version" in state else None,
                last_counts=json.loads(state.get("last_counts", "{}")),
            )
            for (name, due), state in found
            if state
        ]

    def start_round(self, schedule_id: str, now: float, following: float) -> bool:
        name = f"{schedule_id}{ROUND_MARK}{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}"
        next_ms = round(following * 1000)
        return bool(self.connection.run("start_round", id=schedule_id, round=name, next=next_ms))

    def save_site(
        self,
        name: str,
        text: str,
        *,
        every: str,
        timezone: str,
        start: Sequence[str],
        fields: Mapping[str, Any],
    ) -> int:
        """Returns the version in force. The same text again changes nothing."""
        version = self.connection.run(
            "save_site",
            name=name,
            text=text,
            id=SITE_PREFIX + name,
            every=every,
            timezone=timezone,
            items=start,
            fields=fields,
        )
        return int(version)

    def site_text(self, name: str) -> str | None:
        return self.site_texts([name]).get(name)

    def site_texts(self, names: Sequence[str]) -> dict[str, str]:
        """Of those sites that exist."""
        with self.connection.commands() as redis:
            texts = zip(names, redis.hmget("spider:sites", names), strict=True)
        return {name: text.decode() for name, text in texts if text is not None}

    def site_versions(self, name: str) -> dict[int, str]:
        """The texts of the last versions, also of a removed site."""
        with self.connection.commands() as redis:
            kept = map(json.loads, redis.lrange(f"spider:site-versions:{name}", 0, -1))
        return {one["version"]: one["text"] for one in kept}
