"""Send every request through one of several proxies, and keep their faults off the URLs."""

from __future__ import annotations

import logging
import math
import random
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit

from cachetools import LRUCache

from streamspider.fetch.blame import PROXY_FAULTS, PROXY_LOGIN
from streamspider.fetch.incoming import failure
from streamspider.fetch.protocol import Fetcher, Finished
from streamspider.fetch.proxy.addresses import proxy_name
from streamspider.fetch.proxy.background import BackgroundLookups
from streamspider.fetch.proxy.probe import Probe, probe
from streamspider.fetch.proxy.reach import Witnesses, reaches_any
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse
from streamspider.parse.urls import origin_of

log = logging.getLogger(__name__)

FIRST_REST, LONGEST_REST = 1.0, 60.0
_PROBES_AT_ONCE = 32
_MOST_FAILED_HOSTS = 5
_TUNNEL_DELAY = 0.5
_MOST_REMEMBERED = 10_000


@dataclass(eq=False, slots=True)
class _Proxy:
    url: str = field(repr=False)
    usable: bool = False  # it has passed a probe since it last failed
    probing: bool = False
    problem: str = ""
    rest: float = 0.0
    rests_until: float = 0.0
    delivered_at: float = 0.0
    failed_hosts: set[str] = field(default_factory=set)  # since it last delivered
    # The end of its last spell of reaching no site; infinite while that spell lasts.
    cut_off_until: float = 0.0


@dataclass(eq=False, slots=True)
class _Job:
    request: HttpRequest
    started: float
    host: str = ""


class ProxyPool:
    """A fetcher over another. A proxy gets requests only after it has answered a probe."""

    def __init__(
        self, fetcher: Fetcher, proxies: Sequence[str], ca_file: str, patience: float
    ) -> None:
        self._fetcher, self._ca_file = fetcher, ca_file
        self._proxies = [_Proxy(url) for url in proxies]
        random.shuffle(self._proxies)  # or all workers would use the same one at a time
        self._rotation: deque[_Proxy] = deque()
        self._probes = BackgroundLookups(
            partial(probe, ca_file=ca_file), Probe("no thread to check it")
        )
        self._witnesses = Witnesses(patience)
        self._tunnels = BackgroundLookups(self._last_reach, 0.0)
        self._refused_at: LRUCache[tuple[_Proxy, str], float] = LRUCache(_MOST_REMEMBERED)
        self._unassigned: list[_Job] = []
        self._open: dict[int, tuple[_Job, _Proxy]] = {}
        self._finished: list[Finished] = []
        self._next_revival = 0.0
        self._last_problem = ""

    def start(self, request: HttpRequest) -> None:
        job = _Job(request, time.monotonic())
        try:
            job.host = urlsplit(request.url).hostname or ""
        except ValueError:
            return self._fail(job, Fault.INVALID, "the URL is malformed")
        self._unassigned.append(job)
        return None

    def poll(self, wait: float) -> list[Finished]:
        until = time.monotonic() + wait
        while True:
            self._probes.deliver()
            self._tunnels.deliver()
            now = time.monotonic()
            self._assign(now)
            pause = 0.0 if self._finished else max(until - now, 0.0)
            if self._probes or self._tunnels:
                pause = min(pause, 0.01)
            for sent, result in self._fetcher.poll(pause):
                self._judge(*self._open.pop(id(sent)), result)
            if self._finished or time.monotonic() >= until:
                finished, self._finished = self._finished, []
                return finished

    def close(self) -> None:
        self._fetcher.close()

    def _assign(self, now: float) -> None:
        if not self._unassigned:
            return
        if now >= self._next_revival or not self._rotation:
            self._revive(now)
        jobs, self._unassigned = self._unassigned, []
        untried = not self._rotation and any(
            proxy.probing and proxy.rest <= FIRST_REST for proxy in self._proxies
        )
        for job in jobs:
            left = job.started + job.request.timeout - now
            if left < job.request.timeout / 2 and self._rotation:
                self._fail(job, Fault.OURS, "finding a proxy took too long")
            elif self._rotation:
                proxy = self._rotation[0]
                self._rotation.rotate(-1)
                timeout = min(job.request.timeout, round(left, 1) or left)
                sent = replace(job.request, proxy=proxy.url, timeout=timeout)
                self._open[id(sent)] = job, proxy
                self._fetcher.start(sent)
            elif untried and left > 0:
                self._unassigned.append(job)
            else:
                reason = self._last_problem or "none has answered yet"
                self._fail(job, Fault.OURS, f"no proxy works; {reason}")

    def _revive(self, now: float) -> None:
        self._next_revival = now + FIRST_REST / 4
        room = _PROBES_AT_ONCE - sum(proxy.probing for proxy in self._proxies)
        due = [p for p in self._proxies if not (p.usable or p.probing) and p.rests_until <= now]
        for proxy in sorted(due, key=lambda proxy: proxy.rests_until)[:room]:
            proxy.probing = True
            self._probes.ask(proxy.url, partial(self._probed, proxy))

    def _probed(self, proxy: _Proxy, answer: Probe) -> None:
        proxy.probing = False
        if answer.problem:
            self._rest(proxy, answer.problem)
        else:
            proxy.usable = True
            self._rotation.appendleft(proxy)

    def _rest(self, proxy: _Proxy, problem: str) -> str:
        self._last_problem = f"proxy {proxy_name(proxy.url)}: {problem}"
        now = time.monotonic()
        if proxy.usable:
            proxy.usable = False
            self._rotation.remove(proxy)
        if now >= proxy.rests_until:  # requests that fail together count once
            proxy.rest = min(max(2 * proxy.rest, FIRST_REST), LONGEST_REST)
            proxy.rests_until = now + proxy.rest
            proxy.failed_hosts.clear()
            if problem != proxy.problem:
                log.warning("%s; it rests and is tried again", self._last_problem)
            proxy.problem = problem
        return self._last_problem

    def _judge(self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure) -> None:
        if isinstance(result, Failure):
            if (result.fault, result.message) in PROXY_FAULTS:
                self._blame_proxy(job, proxy, result.message)
            elif result.fault in (Fault.CONNECTION, Fault.TIMEOUT):
                self._probes.ask(proxy.url, partial(self._settle, job, proxy, result))
            else:
                self._finished.append((job.request, result))
            return
        # Only without a tunnel can an answer be the proxy's own.
        relayed = job.request.url.startswith("http:") and proxy.url.startswith("http")
        if relayed and _asks_for_login(result) and not self._is_the_sites_doing(job, proxy):
            self._blame_proxy(job, proxy, PROXY_LOGIN[1])
        elif relayed and result.status in (403, 500, 502, 503, 504):
            self._probes.ask(proxy.url, partial(self._settle, job, proxy, result))
        else:
            proxy.delivered_at, proxy.rest, proxy.problem = result.ended, 0.0, ""
            proxy.failed_hosts.clear()
            proxy.cut_off_until = min(proxy.cut_off_until, result.ended)
            self._witnesses.answered(job.request.url, result)
            self._finished.append((job.request, result))

    def _settle(
        self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure, answer: Probe
    ) -> None:
        """A dead site and a dead proxy look alike, until the proxy itself has been asked."""
        if isinstance(result, HttpResponse):
            same_answer = result.status == answer.status
        else:
            same_answer = f"(HTTP {answer.status})" in result.message
        if answer.problem:
            self._blame_proxy(job, proxy, answer.problem)
        elif same_answer and not self._is_the_sites_doing(job, proxy):
            self._blame_proxy(job, proxy, f"it answers everything with HTTP {answer.status}")
        elif isinstance(result, HttpResponse) and (
            result.status == 403 or result.header("retry-after")
        ):
            self._witnesses.answered(job.request.url, result)
            self._blame_site(job, proxy, result)
        else:
            self._ask_witness(job, proxy, result, "")

    def _ask_witness(
        self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure, origin: str
    ) -> None:
        """Tries a tunnel to `origin` or, if that is empty, to the sites that answered last."""
        self._tunnels.ask((proxy, origin), partial(self._witnessed, job, proxy, result, origin))

    def _last_reach(self, question: tuple[_Proxy, str]) -> float:
        """On a thread: when the proxy reached this origin, or else any witness; 0 if it cannot."""
        proxy, origin = question
        asked = time.monotonic()
        time.sleep(_TUNNEL_DELAY)  # a response that comes meanwhile spares us the tunnel
        if proxy.delivered_at > asked + _TUNNEL_DELAY / 2:
            return proxy.delivered_at
        origins, began = (origin,) if origin else self._witnesses.origins, time.monotonic()
        return began if reaches_any(proxy.url, origins, self._ca_file) else 0.0

    def _witnessed(
        self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure, origin: str, reached: float
    ) -> None:
        if reached > result.ended:
            self._witnesses.reached()
            proxy.cut_off_until = min(proxy.cut_off_until, reached)
            if job.started < proxy.cut_off_until:
                self._fail(job, Fault.OURS, f"proxy {proxy_name(proxy.url)} was cut off")
            else:
                self._blame_site(job, proxy, result)
        elif reached:  # the look-up was shared with an earlier failure, so it is out of date
            self._ask_witness(job, proxy, result, origin)
        elif not origin:
            self._ask_witness(job, proxy, result, origin_of(job.request.url))
        else:
            self._reached_nothing(job, proxy, result)

    def _reached_nothing(self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure) -> None:
        proxy.cut_off_until = math.inf
        if not self._witnesses.blame_the_proxy():
            self._blame_site(job, proxy, result)
        elif self._witnesses.origins and (len(self._rotation) > 1 or not proxy.usable):
            self._blame_proxy(job, proxy, "it reaches no site")
        else:  # the last proxy stays in use: only a site that answers can clear it
            name = proxy_name(proxy.url)
            self._fail(job, Fault.OURS, f"proxy {name} reaches neither this site nor any other")

    def _blame_site(self, job: _Job, proxy: _Proxy, result: HttpResponse | Failure) -> None:
        """The result stands. A proxy with which many sites fail in a row rests all the same."""
        proxy.failed_hosts.add(job.host)
        if len(proxy.failed_hosts) >= _MOST_FAILED_HOSTS and len(self._rotation) > 1:
            self._rest(proxy, "it fails on one site after another")
        self._finished.append((job.request, result))

    def _is_the_sites_doing(self, job: _Job, proxy: _Proxy) -> bool:
        """Whether this URL was refused before, and the proxy has served others since."""
        key = proxy, job.request.url
        before, self._refused_at[key] = self._refused_at.get(key), time.monotonic()
        return before is not None and proxy.delivered_at > before

    def _blame_proxy(self, job: _Job, proxy: _Proxy, problem: str) -> None:
        """The failure is the proxy's, so it rests and the URL loses no attempt."""
        self._fail(job, Fault.OURS, self._rest(proxy, problem))

    def _fail(self, job: _Job, fault: Fault, message: str) -> None:
        self._finished.append((job.request, failure(fault, message, job.started)))


def _asks_for_login(response: HttpResponse) -> bool:
    # tinyproxy answers a wrong password with 401.
    return response.status == 407 or (
        response.status == 401
        and bool(response.header("proxy-authenticate") or "tinyproxy" in response.header("server"))
    )
