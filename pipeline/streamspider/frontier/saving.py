"""Waits until what was written would outlast a crash of Redis, or a failover."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import redis

from streamspider.errors import RedisUnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.scripts import script

_DISK_PATIENCE_S = 36
_REWRITE_PATIENCE_S = 3  # a large Redis must not hold up a job that is stopping
_SYNC_WAIT_MS = 1500  # `everysec` starts a sync within a second
_REPLICA_WAIT_MS = 3000

log = logging.getLogger(__name__)


def wait_until_saved(connection: Connection, files: Path | None = None) -> None:
    with connection.commands() as client:
        info = client.info("persistence", "replication")
        if info["aof_enabled"] and not (_sync_now(client, files) if files else _await_sync(client)):
            raise RedisUnavailableError(
                f"Redis at {connection.address} took this but has not written it to disk:"
                " check its disk"
            )
        if replicas := info.get("connected_slaves"):
            have_it = _after_a_write(client, "WAIT", replicas, _REPLICA_WAIT_MS)
            if not have_it:
                log.warning(
                    "Redis at %s took this, but no replica has it yet: a failover would lose it",
                    connection.address,
                )


def rewrite_file(connection: Connection) -> None:
    deadline = time.monotonic() + _REWRITE_PATIENCE_S
    with connection.commands() as client, suppress(redis.ResponseError):  # one is under way
        client.bgrewriteaof()
        while client.info("persistence")["aof_rewrite_in_progress"] and time.monotonic() < deadline:
            time.sleep(0.02)


def _after_a_write(client: Any, *command: str | int) -> Any:
    """Redis waits for the writes of the asking connection, and so for all before them."""
    both = client.pipeline(transaction=False)
    both.eval(script("note").text, 0, b'{"touch": true}')
    return both.execute_command(*command).execute()[1]


def _sync_now(client: Any, files: Path) -> bool:
    """Syncs Redis's files in its place: left alone, it does so once a second."""
    deadline = time.monotonic() + _DISK_PATIENCE_S
    # While a sync of its own is under way, Redis answers writes that are not yet in the file.
    while client.info("persistence")["aof_buffer_length"]:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    try:
        for path in files.glob("*.incr.aof"):
            # One that is gone was replaced by a rewrite, which Redis has synced.
            with suppress(FileNotFoundError), path.open("rb") as file:
                os.fsync(file.fileno())
    except OSError:
        return False
    return True


def _await_sync(client: Any) -> bool:
    """False if the disk does not keep up. True also if this Redis leaves syncing to the system."""
    if (policy := _policy(client)) == "no":
        return True
    deadline, idle = time.monotonic() + _DISK_PATIENCE_S, 0
    while time.monotonic() < deadline:
        try:
            if _after_a_write(client, "WAITAOF", 1, 0, _SYNC_WAIT_MS)[0]:
                return True
        except redis.ResponseError as error:
            if "unknown command" not in str(error):
                raise
            return policy == "always" or _watch_sync(client, deadline)
        # Where CONFIG is forbidden, `appendfsync no` shows only in that no sync is ever begun.
        idle = idle + 1 if _is_idle(client.info("persistence")) else 0
        if idle == 2:
            return True
    return False


def _watch_sync(client: Any, deadline: float) -> bool:
    """Before Redis 7.2. If no sync runs, `everysec` starts one when the next second begins."""

    def second_when(condition: Callable[[dict[str, Any]], bool]) -> int | None:
        while time.monotonic() < deadline:
            if condition(info := client.info("server", "persistence")):
                return int(info["server_time_usec"] // 10**6)
            time.sleep(0.01)
        return None

    first = second_when(_is_idle)
    return bool(
        first
        and second_when(lambda info: info["server_time_usec"] >= (first + 1) * 10**6)
        and second_when(_is_idle)
    )


def _is_idle(info: dict[str, Any]) -> bool:
    return info["aof_last_write_status"] == "ok" and not info.get("aof_pending_bio_fsync")


def _policy(client: Any) -> str | None:
    try:
        return str(client.config_get("appendfsync").get("appendfsync"))
    except redis.ResponseError:  # forbidden to this user, or removed by a provider
        return None
