"""Why a Redis cannot serve a crawl, now or at all, in words that users can act on."""

from __future__ import annotations

import re

import redis

from streamspider.errors import RedisFullError, RedisUnavailableError, UnavailableError

SENTINEL_FORM = "redis+sentinel://HOST:PORT,HOST:PORT/NAME/DB"
SENTINEL_PORT = 26379
PERMISSIONS = "~* +@all -@dangerous +info"

_IS_SENTINEL = f"is a Sentinel: write --redis as {SENTINEL_FORM}"
_IS_REPLICA = "is a read-only replica: unless a failover is under way, give --redis the primary"
_PIPELINE = re.compile(r"\ACommand # .* of pipeline caused error: (?:\(['\"])?", re.DOTALL)
_DEMOTED = re.compile(r"READONLY|MASTERDOWN|UNBLOCKED|(ERR )?WAIT\w* cannot be used with replica")
_FORBIDDEN = re.compile(r"ACL failure in script|The user executing the script can't")
_PASSING = ("BUSY", "NOREPLICAS", "LOADING", "DB index")


def unsuitable(info: dict[str, str]) -> str:
    """What INFO shows to be wrong, if anything."""
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):
        return _IS_SENTINEL
    if int(info["redis_version"].split(".")[0]) < 7:
        return f"is version {info['redis_version']}: use Redis 7.0 or later, or Valkey"
    if info.get("cluster_enabled") == "1":
        return "is a Redis Cluster, which is not supported: use a single primary"
    if info.get("role") == "slave":
        return _IS_REPLICA
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        return f"may drop queues under maxmemory-policy {policy}: set it to noeviction"
    return ""


def is_demoted(error: redis.RedisError) -> bool:
    return isinstance(error, redis.ReadOnlyError) or bool(_DEMOTED.match(_text(error)))


def explained(error: redis.RedisError, address: str) -> UnavailableError | None:
    """None for an error that is a fault of ours, or that the caller expects."""
    text = _text(error)
    if isinstance(error, redis.OutOfMemoryError) or "OOM " in text:
        return RedisFullError(f"Redis at {address} is full: raise its maxmemory or --redis-budget")
    if isinstance(error, redis.AuthenticationError):
        problem = "refused the password: check --redis"
        if address.endswith(f":{SENTINEL_PORT}"):
            problem += f", and write a Sentinel as {SENTINEL_FORM}"
    elif isinstance(error, redis.ConnectionError | redis.TimeoutError | redis.InvalidResponse):
        problem = unreached(text)
    elif is_demoted(error):
        problem = _IS_REPLICA
    elif isinstance(error, redis.exceptions.NoPermissionError) or _FORBIDDEN.search(text):
        cause = re.sub(r" script: [0-9a-f]{40}.*", "", text)
        problem = f"refuses its user ({cause}): give the user {PERMISSIONS}"
    elif text.startswith("MISCONF"):
        problem = f"cannot write to its disk ({text.removeprefix('MISCONF ')[:200]})"
        problem += ": if that is full, free some space, as with `streamspider prune`"
    elif text.startswith(_PASSING):
        problem = f"refuses: {text}"
    else:
        return None
    return RedisUnavailableError(f"Redis at {address} {problem}")


def unreached(text: str) -> str:
    if refused := re.search(r"certificate verify failed: (.*?)\.? \(_ssl", text):
        step = "name its authority with ?ssl_ca_certs=FILE"
        if "mismatch" in refused[1]:
            step = "use a name that it holds, or add ?ssl_check_hostname=false"
        return f"has a certificate that is refused ({refused[1]}): {step}"
    return f"does not answer ({text.rstrip('.').rpartition('. ')[2]}): is it running?"


def _text(error: redis.RedisError) -> str:
    return _PIPELINE.sub("", str(error))
