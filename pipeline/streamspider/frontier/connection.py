"""The connection to Redis: checks on connecting, Lua scripts, and errors that users can read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import orjson
import redis

from streamspider.errors import RedisUnavailableError
from streamspider.frontier.addresses import close_client, make_client
from streamspider.frontier.constants import FORMAT, OLDER_FORMAT
from streamspider.frontier.refusals import explained, is_demoted, unsuitable
from streamspider.frontier.scripts import script


def _as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # a lone surrogate, as in a message that quotes a page
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _info_of(connection: Any) -> dict[str, str]:
    connection.send_command("INFO")
    lines = connection.read_response().decode(errors="replace").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


def _other_format(connection: Any, run_id: str) -> str:
    connection.send_command("EVAL", script("connected").text, 0, orjson.dumps({"run_id": run_id}))
    if (found := connection.read_response().decode()) not in (FORMAT, OLDER_FORMAT):
        return f"holds a crawl in another format ({found}): upgrade streamspider"
    return ""


class Connection:
    def __init__(self, url: str) -> None:
        self._client, self.address = make_client(url, redis_connect_func=self._on_connect)
        self.database: int = self._client.connection_pool.connection_kwargs.get("db", 0)
        self.connections_made = 0

    def _on_connect(self, connection: Any) -> None:
        try:
            connection.on_connect()
        except redis.ResponseError as error:
            if "unknown command" not in str(error):
                raise
            problem = unsuitable(_info_of(connection))  # a Sentinel has no SELECT
            problem = problem or "has no databases: leave the number out of --redis"
        else:
            info = _info_of(connection)
            problem = unsuitable(info) or _other_format(connection, info.get("run_id", ""))
        if problem:
            connection.disconnect()
            raise RedisUnavailableError(f"Redis at {self.address} {problem}")
        self.connections_made += 1

    @contextmanager
    def commands(self) -> Iterator[Any]:
        """The redis-py client, with its outages turned into our errors."""
        try:
            yield self._client
        except redis.RedisError as error:
            if is_demoted(error):  # its address may lead to the new primary by now
                self._client.connection_pool.disconnect(inuse_connections=False)
            if ours := explained(error, self.address):
                raise ours from None
            raise

    def run(self, name: str, more: Sequence[bytes] = (), /, **arguments: Any) -> Any:
        """Runs `lua/<name>.lua`. Arguments that are None are left out."""
        text, digest = script(name)
        given = _as_json({key: value for key, value in arguments.items() if value is not None})
        with self.commands() as client:
            try:
                return client.execute_command("EVALSHA", digest, 0, given, *more)
            except redis.exceptions.NoScriptError:
                return client.execute_command("EVAL", text, 0, given, *more)

    def info(self, *sections: str) -> dict[str, Any]:
        with self.commands() as client:
            return dict(client.info(*sections))

    def now(self) -> float:
        with self.commands() as client:
            seconds, microseconds = client.time()
        return float(seconds + microseconds / 1e6)

    def close(self) -> None:
        close_client(self._client)


def moment(milliseconds: str | bytes | float | None) -> datetime | None:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC) if milliseconds else None


def text_hash(reply: dict[bytes, bytes]) -> dict[str, str]:
    return {
        key.decode(errors="replace"): one.decode(errors="replace") for key, one in reply.items()
    }
