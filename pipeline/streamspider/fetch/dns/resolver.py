"""A host's addresses, or whose fault it is that there are none."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from streamspider.config.settings import WorkerOptions
from streamspider.fetch import blame
from streamspider.model import Fault

if TYPE_CHECKING:
    from streamspider.fetch.dns.channel import Channel, Reply

LOOKUP_S = 10.0
_CHECK_S = 3.0
# Repeated, as c-ares may answer one check from the last one's reply, which shows nothing.
_CHECK_EVERY_S = 0.6
_SHORTEST_TTL_S, _LONGEST_TTL_S = 10.0, 300.0
_MOST_NAMES = 50_000
# A resolver that has never found a name is suspected for this many times `--patience`.
_DOUBT_PATIENCE = 5
_NO_ADDRESS = "the host name does not resolve"


class Answer(NamedTuple):
    addresses: tuple[str, ...] = ()
    fault: tuple[Fault, str] | None = None


_LOOPBACK = Answer(("127.0.0.1", "::1"))


@dataclass(eq=False, slots=True)
class _Lookup:
    host: str
    started: float
    waiting: list[Callable[[Answer], None]] = field(default_factory=list)
    detail: str = ""  # of its failure


class Resolver:
    """For one thread, which calls `deliver` often. Callers share one look-up of a name."""

    def __init__(self, options: WorkerOptions) -> None:
        self._servers, self._patience = options.dns_servers, options.patience
        self._limit = min(LOOKUP_S, options.timeout)
        self._channel: Channel | None = None
        self._cache: LRUCache[str, tuple[float, Answer]] = LRUCache(_MOST_NAMES)
        self._open: dict[str, _Lookup] = {}  # the oldest first
        # A dead name and a dead resolver look alike, until the resolver answers something else.
        self._unanswered: list[_Lookup] = []
        self._check_ends: float | None = None
        self._check_at = 0.0
        self._witness = ""  # the name that it found last
        self._down_since: float | None = None
        self._back_at = 0.0

    def known(self, host: str) -> Answer | None:
        if host.removesuffix(".").rpartition(".")[2] == "localhost":  # RFC 6761
            return _LOOPBACK
        expires, answer = self._cache.get(host, (0.0, None))
        return answer if time.monotonic() < expires else None

    def ask(self, host: str, then: Callable[[Answer], None]) -> None:
        if host not in self._open:
            if (channel := self._opened()) is None:
                return then(Answer(fault=blame.NO_DESCRIPTOR))
            lookup = self._open[host] = _Lookup(host, time.monotonic())
            channel.ask(host, partial(self._replied, lookup))
        return self._open[host].waiting.append(then)

    def forget(self, host: str) -> None:
        self._cache.pop(host, None)

    def deliver(self, now: float) -> None:
        if self._channel is None:
            return
        self._channel.deliver()
        while (
            self._open and now > (oldest := next(iter(self._open.values()))).started + self._limit
        ):
            del self._open[oldest.host]
            oldest.detail = f"no answer within {self._limit:g} s"
            self._unanswered.append(oldest)
        if not self._unanswered:
            return
        self._check_ends = self._check_ends or now + _CHECK_S
        if now > self._check_ends:
            self._blame_resolver(self._channel.servers, now)
        elif now >= self._check_at:
            self._check_at = now + _CHECK_EVERY_S
            self._channel.ask_for_root(self._heard)
            if self._witness:
                self._channel.ask(self._witness, self._heard)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None

    def _opened(self) -> Channel | None:
        if self._channel is None and not blame.out_of_descriptors():
            import pycares  # only once there is a name to resolve

            from streamspider.fetch.dns.channel import Channel

            try:
                self._channel = Channel(self._servers)
            except pycares.AresError:
                return None
        return self._channel

    def _replied(self, lookup: _Lookup, reply: Reply) -> None:
        self._heard(reply)
        if self._open.get(lookup.host) is not lookup:
            return  # too late
        del self._open[lookup.host]
        if reply.kind == "found":
            if reply.from_server:
                self._witness = lookup.host
            # A site that has moved must be found again well before patience is spent.
            seconds = min(max(reply.ttl, _SHORTEST_TTL_S), _LONGEST_TTL_S, self._patience / 2)
            self._settle(lookup, Answer(reply.addresses), seconds)
        elif reply.kind == "absent":
            self._blame_name(lookup, _NO_ADDRESS)
        else:
            lookup.detail = reply.detail
            self._unanswered.append(lookup)

    def _heard(self, reply: Reply) -> None:
        """Any answer shows that the resolver works."""
        if not reply.from_server:
            return
        if self._down_since is not None:
            self._down_since, self._back_at = None, time.monotonic()
        for lookup in self._take_unanswered():
            if lookup.started < self._back_at:
                self._settle(lookup, Answer(fault=(Fault.OURS, "the DNS server was down")), 0)
            else:
                self._blame_name(lookup, f"{_NO_ADDRESS} ({lookup.detail})")

    def _blame_resolver(self, servers: str, now: float) -> None:
        self._down_since = self._down_since or now
        # On a machine without DNS a task must end some time.
        waits = self._witness or now < self._down_since + _DOUBT_PATIENCE * self._patience
        fault = Fault.OURS if waits else Fault.DNS
        message = f"the DNS server ({servers}) resolves no name; check it, or give --dns-server"
        if blame.out_of_descriptors():
            fault, message = blame.NO_DESCRIPTOR
        for lookup in self._take_unanswered():
            self._settle(lookup, Answer(fault=(fault, message)), 0)

    def _take_unanswered(self) -> list[_Lookup]:
        lookups, self._unanswered, self._check_ends = self._unanswered, [], None
        return lookups

    def _blame_name(self, lookup: _Lookup, message: str) -> None:
        # No longer than the shortest pause of a failing origin, so that each try asks anew.
        self._settle(lookup, Answer(fault=(Fault.DNS, message)), min(self._patience / 60, 5.0))

    def _settle(self, lookup: _Lookup, answer: Answer, seconds: float) -> None:
        self._cache[lookup.host] = time.monotonic() + seconds, answer
        for then in lookup.waiting:
            then(answer)
