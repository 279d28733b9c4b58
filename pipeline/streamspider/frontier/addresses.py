"""Turns the URL that `--redis` takes into a redis-py client."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from redis.connection import parse_url
from redis.sentinel import Sentinel

from streamspider.errors import InputError, RedisUnavailableError
from streamspider.frontier.refusals import SENTINEL_FORM, SENTINEL_PORT, unreached

_SENTINEL_URL = re.compile(
    r"(?P<scheme>rediss?)\+sentinel://(?P<login>[^/?#]*@)?(?P<hosts>[^/?#@]+)"
    r"/(?P<name>[^/?#@]+)(?:/(?P<db>\d*))?(?P<query>\?[^#]*)?"
)
_TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}
_SENTINEL_TIMEOUTS = dict.fromkeys(_TIMEOUTS, 2)  # a silent one must leave time for the next


def make_client(url: str, **options: Any) -> tuple[Any, str]:
    """The client, which has not yet connected, and its address without any password."""
    through_sentinels = "sentinel" in url.partition(":")[0]
    try:
        client, address = (_through_sentinels if through_sentinels else _direct)(url, options)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # so that a wrong option shows now
    except (ValueError, TypeError, redis.RedisError) as error:
        if unknown := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
            raise InputError(f'--redis: this kind of URL has no option "{unknown[1]}"') from None
        if "Certificate Requirements" in str(error):
            raise InputError("--redis: ssl_cert_reqs is required, optional or none") from None
        forms = f"redis://HOST:PORT/DB, unix://PATH or {SENTINEL_FORM}"
        raise InputError(
            f"--redis: write it as {SENTINEL_FORM if through_sentinels else forms}"
        ) from None
    return client, address


def _options(url: str) -> dict[str, Any]:
    options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    if url.startswith("rediss:"):
        options.setdefault("ssl_check_hostname", options.get("ssl_cert_reqs") != "none")
    return options


def _direct(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    options = _TIMEOUTS | options | _options(url)
    pool = redis.ConnectionPool(**options)
    parts = urlsplit(url)
    address = parts.path if parts.scheme == "unix" else parts.netloc.rpartition("@")[2]
    return redis.Redis(connection_pool=pool), address


def _through_sentinels(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    if not (match := _SENTINEL_URL.fullmatch(url)):
        raise ValueError
    parts = match.groupdict("")
    given = _options("{scheme}://{login}/{db}{query}".format_map(parts))
    if given.pop("connection_class", None):
        given["ssl"] = True
    login = {name: given.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    tls = {name: value for name, value in given.items() if name.startswith("ssl")}
    places = [urlsplit(f"//{host}") for host in parts["hosts"].split(",")]
    if not all(place.hostname for place in places):
        raise ValueError
    sentinels: Any = _Sentinels(  # type: ignore[no-untyped-call]
        [(place.hostname, place.port or SENTINEL_PORT) for place in places],
        sentinel_kwargs=_SENTINEL_TIMEOUTS | login | tls,
    )
    client = sentinels.master_for(unquote(parts["name"]), **_TIMEOUTS | options | given)
    return client, "{hosts}/{name}".format_map(parts)


def close_client(client: Any) -> None:
    pool = client.connection_pool
    pool.disconnect()
    if manager := getattr(pool, "sentinel_manager", None):
        for sentinel in manager.sentinels:
            sentinel.close()


class _Sentinels(Sentinel):
    """Says in a sentence why no primary was found."""

    def discover_master(self, service_name: str) -> Any:
        try:
            return super().discover_master(service_name)  # type: ignore[no-untyped-call]
        except redis.RedisError:
            reasons = "; ".join(_reason(one, service_name) for one in list(self.sentinels))
            raise RedisUnavailableError(f"no Sentinel names a Redis primary: {reasons}") from None


def _reason(sentinel: Any, name: str) -> str:
    place = "{host}:{port}".format_map(sentinel.connection_pool.connection_kwargs)
    try:
        watched = sentinel.sentinel_masters()
    except redis.AuthenticationError:
        return f"{place} refused the login, so check sentinel_password in --redis"
    except redis.exceptions.NoPermissionError:
        return f"{place} must allow its user +sentinel|masters"
    except redis.ResponseError:
        return f"{place} is not a Sentinel, so give it as redis://"
    except redis.RedisError as error:
        return f"{place} {unreached(str(error))}"
    if name in watched:
        return f"{place} waits for a failover"
    return f'{place} watches {", ".join(watched) or "nothing"}, not "{name}"'
