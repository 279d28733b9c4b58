"""The default fetcher: libcurl's multi interface, driven by the caller's own thread."""

from __future__ import annotations

import math
import pkgutil
import selectors
import time

import pycurl

from streamspider.config.fetchers import FETCHERS
from streamspider.config.settings import WorkerOptions
from streamspider.fetch.blame import SHORTEST_STALL
from streamspider.fetch.connections import spare_connections
from streamspider.fetch.curl.detour import Detour
from streamspider.fetch.curl.tls_sessions import TlsSessions
from streamspider.fetch.curl.transfer import StallClock, Transfer
from streamspider.fetch.incoming import failure
from streamspider.fetch.outgoing import default_headers
from streamspider.fetch.protocol import Finished
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse

# A transfer with a DNS timeout ends by walking the whole cache, so only a few are given one.
_DNS_SWEEP_S = 1.0
_DETOUR_POLL_S = 0.005
_LONGEST_PASS_S = 0.2
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class CurlFetcher:
    """Deadlines are kept here: libcurl would drop an answer that arrived during a stall."""

    def __init__(self, options: WorkerOptions, ca_file: str) -> None:
        self._ca_file = ca_file
        self._headers = default_headers(options.user_agent)
        self._selector = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(
            pycurl.M_MAXCONNECTS, options.concurrency + spare_connections(options.concurrency)
        )
        self._open: dict[pycurl.Curl, Transfer] = {}
        self._idle: list[Transfer] = []
        self._finished: list[Finished] = []
        self._next_deadline = math.inf
        self._stalls = StallClock()
        self._tls_sessions = TlsSessions()
        self._attended = time.monotonic()
        self._behind_since: float | None = None  # the end of the last pass, if it was cut short
        self._served_at: dict[int, float] = {}  # by descriptor, while we are behind
        self._dns_swept = -math.inf
        self._detour = Detour(lambda: pkgutil.resolve_name(FETCHERS["requests"])(options, ca_file))

    def start(self, request: HttpRequest) -> None:
        if self._detour.takes(request):
            return
        now = time.monotonic()
        self._attend(now)
        try:
            transfer = self._idle.pop() if self._idle else self._new_transfer()
            transfer.prepare(request, now, sweeps_dns=now - self._dns_swept > _DNS_SWEEP_S)
            transfer.resume_from(self._tls_sessions.cache_for(request))
            self._multi.add_handle(transfer.handle)
        except (ValueError, TypeError) as error:
            self._finished.append((request, failure(Fault.INVALID, str(error), now)))
        except pycurl.error as error:
            self._finished.append((request, failure(Fault.OURS, f"libcurl: {error}", now)))
        else:
            self._open[transfer.handle] = transfer
            self._next_deadline = min(self._next_deadline, transfer.deadline)

    def poll(self, wait: float) -> list[Finished]:
        now = time.monotonic()
        until = now + wait
        self._attend(now)
        while True:
            pause = 0.0 if self._finished else min(until, self._next_deadline) - now
            if self._detour.open:
                self._finished += self._detour.finished()
                pause = min(pause, _DETOUR_POLL_S)
            now = self._advance(now, max(pause, 0.0))
            if now >= self._next_deadline:
                self._expire(now)
            if self._finished or now >= until:
                finished, self._finished = self._finished, []
                return finished

    def close(self) -> None:
        for handle in self._open:
            self._multi.remove_handle(handle)
        for transfer in (*self._open.values(), *self._idle):
            transfer.handle.close()
        self._open.clear()
        self._idle.clear()
        self._detour.close()
        self._multi.close()
        self._selector.close()

    def _new_transfer(self) -> Transfer:
        return Transfer(self._headers, self._ca_file, self._stalls)

    def _attend(self, now: float, excused: float = 0.0) -> None:
        """Counts the time since we last looked at the sockets as a stall, if it was long."""
        if (absence := now - self._attended - excused) > SHORTEST_STALL:
            self._stalls.total += absence
        self._attended = now

    def _advance(self, now: float, pause: float) -> float:
        """Waits for sockets or libcurl's timer, lets it work, and returns the time."""
        multi = self._multi
        timer = multi.timeout() / 1000
        if 0 <= timer < pause:
            pause = timer
        asleep = time.monotonic()
        ready = self._selector.select(pause)
        woken = time.monotonic()
        self._stalls.idle += min(woken - asleep, pause)
        self._attend(woken, excused=pause)  # oversleeping means that the process was frozen
        self._serve([key.fd for key, _ in ready], woken)
        if not ready or 0 <= timer <= woken - now:
            multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        _, succeeded, failed = multi.info_read()
        for handle in succeeded:
            self._finish(handle, self._open[handle].result())
        for handle, code, message in failed:
            self._finish(handle, self._open[handle].result(code, message))
        return woken

    def _serve(self, descriptors: list[int], start: float) -> None:
        """Hundreds of fast downloads take turns, or one pass would keep the worker for minutes."""
        if self._behind_since is not None:
            self._stalls.behind += start - self._behind_since
            descriptors.sort(key=lambda one: self._served_at.get(one, 0.0))
        for count, descriptor in enumerate(descriptors, 1):
            self._multi.socket_action(descriptor, 0)
            if count < len(descriptors) and (now := time.monotonic()) - start > _LONGEST_PASS_S:
                self._served_at |= dict.fromkeys(descriptors[:count], now)
                self._stalls.behind += now - start
                self._behind_since = now
                return
        self._behind_since = None
        self._served_at.clear()

    def _expire(self, now: float) -> None:
        for handle, transfer in list(self._open.items()):
            if transfer.extend_deadline(now) <= now:
                self._finish(handle, transfer.result(pycurl.E_OPERATION_TIMEDOUT))
        self._next_deadline = min((one.deadline for one in self._open.values()), default=math.inf)

    def _finish(self, handle: pycurl.Curl, result: HttpResponse | Failure) -> None:
        transfer = self._open.pop(handle)
        self._multi.remove_handle(handle)
        self._finished.append((transfer.request, self._detour.learn(transfer.request, result)))
        if transfer.sweeps_dns and isinstance(result, HttpResponse):
            self._dns_swept = result.ended
        transfer.clear()
        self._idle.append(transfer)

    def _watch(self, what: int, descriptor: int, _multi: object, _data: object) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            self._served_at.pop(descriptor, None)
            self._selector.unregister(descriptor)
        if what in _EVENTS:
            self._selector.register(descriptor, _EVENTS[what])
            self._watched.add(descriptor)
