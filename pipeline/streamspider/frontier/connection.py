"""The connection to Redis: checks on connecting, Lua scripts, and errors that users can read."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import orjson
import redis

from streamspider.errors import InputError, RedisFullError, RedisUnavailableError
from streamspider.frontier.constants import FORMAT
from streamspider.frontier.scripts import script

_PASSING = ("BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS", "LOADING", "READONLY")
_TIMEOUT_S = 5
_SAVE_WAITS = 12  # of 3 s; under `appendfsync no` the system takes up to 30


def _as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # a lone surrogate, as in a message that quotes a page
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _unsuitable(info: dict[str, str]) -> str:
    if int(info["redis_version"].split(".")[0]) < 7:
        return f"is version {info['redis_version']}: use Redis 7.0 or later, or Valkey"
    if info.get("cluster_enabled") == "1":
        return "is a Redis Cluster, which is not supported: use a single primary"
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        return f"may drop queues under maxmemory-policy {policy}: set it to noeviction"
    return ""


class Connection:
    def __init__(self, url: str) -> None:
        try:
            self._client: Any = redis.Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
                redis_connect_func=self._on_connect,
            )
            parts = urlsplit(url)
        except (ValueError, TypeError):
            raise InputError("--redis: write it as redis://HOST:PORT/DB or unix://PATH") from None
        self.address = parts.path if parts.scheme == "unix" else parts.netloc.rpartition("@")[2]
        self.connections_made = 0

    def _on_connect(self, connection: Any) -> None:
        connection.on_connect()
        connection.send_command("INFO")
        lines = connection.read_response().decode(errors="replace").splitlines()
        info = dict(line.split(":", 1) for line in lines if ":" in line)
        problem = _unsuitable(info)
        if not problem:
            argument = orjson.dumps({"run_id": info.get("run_id", "")})
            connection.send_command("EVAL", script("connected").text, 0, argument)
            if (found := connection.read_response().decode()) != FORMAT:
                problem = f"holds a crawl in another format ({found}): upgrade streamspider"
        if problem:
            connection.disconnect()
            raise RedisUnavailableError(f"Redis at {self.address} {problem}")
        self.connections_made += 1

    @contextmanager
    def commands(self) -> Iterator[Any]:
        """The redis-py client, with its outages turned into our errors."""
        try:
            yield self._client
        except redis.AuthenticationError:
            message = f"Redis at {self.address} refused the password: check --redis"
            raise RedisUnavailableError(message) from None
        except (redis.ConnectionError, redis.TimeoutError, redis.InvalidResponse) as error:
            reason = str(error).rstrip(".").rpartition(". ")[2]
            message = f"Redis at {self.address} does not answer ({reason}): is it running?"
            raise RedisUnavailableError(message) from None
        except redis.ResponseError as error:
            if isinstance(error, redis.OutOfMemoryError) or "OOM " in str(error):
                message = f"Redis at {self.address} is full: raise its maxmemory or --redis-budget"
                raise RedisFullError(message) from None
            refused = (redis.ReadOnlyError, redis.exceptions.NoPermissionError)
            if isinstance(error, refused) or str(error).startswith((*_PASSING, "DB index")):
                raise RedisUnavailableError(f"Redis at {self.address} refuses: {error}") from None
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

    def info(self, section: str) -> dict[str, Any]:
        with self.commands() as client:
            return dict(client.info(section))

    def now(self) -> float:
        with self.commands() as client:
            seconds, microseconds = client.time()
        return float(seconds + microseconds / 1e6)

    def wait_until_saved(self, hurry: bool = False) -> None:
        if hurry:  # left alone, Redis syncs once a second
            with self.commands() as client:
                client.config_set("appendfsync", "always")
                try:
                    return self.wait_until_saved()
                finally:
                    client.config_set("appendfsync", "everysec")
        if not self.info("persistence")["aof_enabled"] or any(
            self._saved() for _ in range(_SAVE_WAITS)
        ):
            return None
        raise RedisUnavailableError(
            f"Redis at {self.address} took this but has not written it to disk: check its disk"
        )

    def _saved(self) -> bool:
        with self.commands() as client:
            # WAITAOF waits for the writes of its own connection, so make one.
            both = client.pipeline(transaction=False)
            both.eval(script("note").text, 0, b'{"touch": true}')
            both.execute_command("WAITAOF", 1, 0, 3000)
            reply = both.execute(raise_on_error=False)[1]
        if isinstance(reply, redis.ResponseError):
            time.sleep(2)  # before Redis 7.2: the longest that `everysec` puts off a write
        return isinstance(reply, redis.ResponseError) or bool(reply[0])

    def close(self) -> None:
        self._client.close()


def moment(milliseconds: str | bytes | float | None) -> datetime | None:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC) if milliseconds else None


def text_hash(reply: dict[bytes, bytes]) -> dict[str, str]:
    return {
        key.decode(errors="replace"): one.decode(errors="replace") for key, one in reply.items()
    }
