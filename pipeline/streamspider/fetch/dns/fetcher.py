"""Find each request's addresses before another fetcher sends it."""

from __future__ import annotations

import re
import time
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from streamspider.config.settings import WorkerOptions
from streamspider.fetch import blame
from streamspider.fetch.dns.resolver import Answer, Resolver
from streamspider.fetch.guard import is_private_address, is_private_host, refusal
from streamspider.fetch.incoming import failure
from streamspider.fetch.outgoing import host_and_port
from streamspider.fetch.protocol import Fetcher, Finished
from streamspider.model import Failure, Fault, HttpRequest

_SLOW_S = 0.1
_POLL_S = 0.005
# An IP address, in any spelling, or no host at all.
_NO_NAME = re.compile(r"\[.*|((0x[0-9a-f]*|[0-9]+)\.?){0,4}")


@dataclass(eq=False, slots=True)
class _Job:
    request: HttpRequest
    host: str
    started: float
    stalled_before: float
    addresses: tuple[str, ...] = ()


class ResolvingFetcher:
    """A fetcher over another, which is given at most `--concurrency` requests that were looked up.

    A request's timeout begins when it is handed on, so waiting here costs it nothing. Behind
    proxies, which resolve names themselves, the addresses serve only the guard.
    """

    def __init__(self, fetcher: Fetcher, options: WorkerOptions, *, proxied: bool) -> None:
        self._fetcher, self._proxied, self._room = fetcher, proxied, options.concurrency
        self._resolver = Resolver(options)
        self._resolving: dict[_Job, None] = {}  # the oldest first
        self._resolved: deque[_Job] = deque()
        self._open: dict[int, _Job] = {}  # by the id of the request that was handed on
        self._finished: list[Finished] = []
        self._attended, self._stalled = time.monotonic(), 0.0

    @property
    def slow_lookups(self) -> int:
        """How many requests have waited a while for DNS, and hold no connection."""
        since = time.monotonic() - _SLOW_S
        return sum(1 for _ in takewhile(lambda job: job.started < since, self._resolving))

    def start(self, request: HttpRequest) -> None:
        host = host_and_port(request.url)[0]
        job = _Job(request, host, self._attend(), self._stalled)
        if request.proxy or (self._proxied and request.allow_private):
            self._resolved.append(job)
        elif _NO_NAME.fullmatch(host):
            if self._proxied and is_private_host(host):
                return self._fail(job, refusal(host.strip("[]")))
            self._resolved.append(job)
        elif answer := self._resolver.known(host):
            self._answered(job, answer)
        else:
            self._resolving[job] = None
            self._resolver.ask(host, partial(self._answered, job))
        return self._hand_on()

    def poll(self, wait: float) -> list[Finished]:
        now = self._attend()
        until = now + wait
        while True:
            self._resolver.deliver(now)
            self._hand_on()
            pause = 0.0 if self._finished else max(until - now, 0.0)
            if self._resolving:
                pause = min(pause, _POLL_S)
            for sent, result in self._fetcher.poll(pause):
                job = self._open.pop(id(sent))
                if isinstance(result, Failure) and not result.sent:
                    self._resolver.forget(job.host)  # it may have moved
                self._finished.append((job.request, result))
            now = self._attend(excused=pause)
            if self._finished or now >= until:
                finished, self._finished = self._finished, []
                return finished

    def close(self) -> None:
        self._resolver.close()
        self._fetcher.close()

    def _attend(self, excused: float = 0.0) -> float:
        now = time.monotonic()
        if (absence := now - self._attended - excused) > blame.SHORTEST_STALL:
            self._stalled += absence
        self._attended = now
        return now

    def _answered(self, job: _Job, answer: Answer) -> None:
        self._resolving.pop(job, None)
        if answer.fault:
            self._fail(job, answer.fault)
        elif not self._proxied:
            job.addresses = answer.addresses
            self._resolved.append(job)
        elif private := next(filter(is_private_address, answer.addresses), None):
            self._fail(job, refusal(private))
        else:
            self._resolved.append(job)

    def _hand_on(self) -> None:
        while self._resolved and len(self._open) < self._room:
            job = self._resolved.popleft()
            if self._stalled - job.stalled_before > blame.LONGEST_STALL:
                self._fail(job, blame.STALLED)  # another worker may have the domain by now
                continue
            sent = replace(job.request, addresses=job.addresses)
            self._open[id(sent)] = job
            self._fetcher.start(sent)

    def _fail(self, job: _Job, fault: tuple[Fault, str]) -> None:
        self._finished.append((job.request, failure(*fault, job.started)))
