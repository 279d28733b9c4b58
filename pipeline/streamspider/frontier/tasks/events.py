"""The stream of task events, read by consumer group."""

from __future__ import annotations

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from redis import ResponseError

from streamspider.frontier.connection import Connection, moment, text_hash
from streamspider.frontier.keys import TaskKey
from streamspider.frontier.tasks.activity import read_health
from streamspider.frontier.tasks.fields import task_status
from streamspider.model import Event, EventKind, TaskHealth

_STREAM = TaskKey.EVENTS
OWN_GROUPS = "streamspider:"  # how the names of the job's consumer groups begin
KEPT_EVENTS = 10_000
# A group that has left events unread for this long no longer keeps them in Redis.
GROUP_PATIENCE_S = 30 * 86400


@dataclass(frozen=True)
class Notice:
    event: Event
    webhook: str
    watch: str


def _notice(event_id: bytes, raw: dict[bytes, bytes]) -> Notice:
    fields = text_hash(raw)
    event = Event(
        id=event_id.decode(),
        kind=cast(EventKind, fields["kind"]),
        task=fields["task"],
        at=cast(datetime, moment(event_id.split(b"-")[0])),
        queue=fields["queue"] or None,
        stage=fields["stage"] or None,
        health=_health(fields),
        **{
            name: int(fields[name]) for name in ("fetched", "failed", "skipped", "pending", "items")
        },
    )
    return Notice(event, fields["webhook"], fields.get("watch", ""))


def _health(fields: Mapping[str, str]) -> TaskHealth | None:
    if "ended" in fields:
        return task_status(fields["task"], json.loads(fields["ended"])).health
    return read_health(fields["health"]) if "health" in fields else None


def _position(event_id: bytes) -> tuple[int, ...]:
    return tuple(map(int, event_id.split(b"-")))


class EventReader:
    """One consumer of a group. It first gets again what it had read but not acknowledged."""

    def __init__(self, connection: Connection, group: str, consumer: str, since: str) -> None:
        self._connection, self.group, self.consumer, self.since = connection, group, consumer, since
        self._cursor: bytes | None = None

    @property
    def caught_up(self) -> bool:
        return self._cursor == b">"

    def rewind(self) -> None:
        self._cursor = None

    def read(self, wait: float = 0) -> list[Notice]:
        cursor, self._cursor = self._cursor, None  # after an error, such as a lost reply, rewind
        with self._connection.commands() as redis:
            if cursor is None:
                cursor = b"0"
                try:
                    redis.xgroup_create(_STREAM, self.group, self.since, mkstream=True)
                except ResponseError as error:
                    if "BUSYGROUP" not in str(error) and not self._group_exists():
                        raise
            block = round(wait * 1000) or None
            try:
                reply = redis.xreadgroup(self.group, self.consumer, {_STREAM: cursor}, 200, block)
            except ResponseError as error:
                if "NOGROUP" in str(error):  # Redis lost it in a crash
                    return []
                raise
            found = reply[0][1] if reply else []
            if trimmed := [event_id for event_id, fields in found if not fields]:
                redis.xack(_STREAM, self.group, *trimmed)
        self._cursor = found[-1][0] if found and cursor != b">" else b">"
        if not found and cursor != b">":
            return self.read(wait)
        return [_notice(event_id, fields) for event_id, fields in found if fields]

    def _group_exists(self) -> bool:
        """A full Redis refuses XGROUP CREATE before it looks for the group."""
        return self.group in Events(self._connection).backlogs()

    def acknowledge(self, *event_ids: str) -> None:
        if event_ids:
            cursor, self._cursor = self._cursor, None  # after an error they are read again
            with self._connection.commands() as redis:
                redis.xack(_STREAM, self.group, *event_ids)
            self._cursor = cursor


class Events:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def reader(self, group: str, consumer: str, from_now: bool = False) -> EventReader:
        """`from_now` counts only for a group that is new."""
        return EventReader(self._connection, group, consumer, "$" if from_now else "0")

    def backlogs(self) -> dict[str, bool]:
        """For each group, whether it has events left to handle."""
        with self._connection.commands() as redis:
            if not redis.exists(_STREAM):
                return {}
            newest = redis.xinfo_stream(_STREAM)["last-generated-id"]
            return {
                one["name"].decode(): bool(one["pending"]) or one["last-delivered-id"] != newest
                for one in redis.xinfo_groups(_STREAM)
            }

    def trim(self) -> None:
        """Keeps the newest events, and all that some group has yet to handle."""
        while self._trim_some():
            pass

    def _trim_some(self) -> bool:
        with self._connection.commands() as redis:
            surplus = min(redis.xlen(_STREAM) - KEPT_EVENTS, 2000)
            if surplus <= 0:
                return False
            limits = [redis.xrange(_STREAM, count=surplus + 1)[-1][0]]
            abandoned = b"%d-0" % ((self._connection.now() - GROUP_PATIENCE_S) * 1000)
            for group in redis.xinfo_groups(_STREAM):
                needed = redis.xpending(_STREAM, group["name"])["min"] or group["last-delivered-id"]
                limits.append(max(needed, abandoned, key=_position))
            return bool(redis.xtrim(_STREAM, minid=min(limits, key=_position), approximate=True))

    def webhook_secret(self) -> str:
        """The signing key of a job that was given none."""
        with self._connection.commands() as redis:
            if not redis.exists(TaskKey.WEBHOOK_SECRET):
                redis.set(TaskKey.WEBHOOK_SECRET, secrets.token_hex(24), nx=True)
            return str(redis.get(TaskKey.WEBHOOK_SECRET).decode())
