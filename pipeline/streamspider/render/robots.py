"""The robots.txt of each origin that a page asks something of."""

from __future__ import annotations

import asyncio
import time
from typing import NamedTuple

from cachetools import LRUCache

from streamspider.fetch.cookies import CookieJar
from streamspider.model import Entry, Failure, Fault
from streamspider.parse.robots import Robots
from streamspider.parse.urls import origin_of
from streamspider.policy.problems import Problem
from streamspider.policy.robots import crawl_delay_to_keep, read_robots, robots_entry
from streamspider.policy.subrequests import Lack, lack_of
from streamspider.render.gate import Gate
from streamspider.render.job import Job
from streamspider.render.once import Once

_KEPT_FAILURES = 2000
_POLL_S = 0.1
_CLAIM_WAIT_S = 10.0  # the claim's redirect may be queued behind the very page that waits


class _Unreadable(NamedTuple):
    lack: Lack
    times: int
    until: float


class RobotsReader:
    """An origin whose file cannot be read is refused, and asked less and less often."""

    def __init__(self, patience: float) -> None:
        self._patience, self._once = patience, Once()
        self._unreadable: LRUCache[str, _Unreadable] = LRUCache(_KEPT_FAILURES)

    async def get(self, origin: str, job: Job, gate: Gate) -> Robots | Lack:
        give_up_claim = time.monotonic() + _CLAIM_WAIT_S
        while not (robots := await gate.ask(job.sites.robots, origin)):
            if self._once.is_under_way(origin):
                await self._once.wait(origin, gate.clock)
                continue
            if (known := self._unreadable.get(origin)) and time.monotonic() < known.until:
                return known.lack
            async with self._once.doing(origin):
                is_ours = await gate.ask(job.sites.claim_robots, origin)
                if is_ours or time.monotonic() > give_up_claim:
                    return await self._read(origin, job, gate)
                with gate.clock.waiting():
                    await asyncio.sleep(_POLL_S)
        return robots

    async def _read(self, origin: str, job: Job, gate: Gate) -> Robots | Lack:
        found: bytes | Entry | Problem = robots_entry(origin)
        while isinstance(found, Entry):
            url = found.request.url
            known = await gate.ask(job.sites.robots, origin_of(url))
            request = job.builder.robots(url, CookieJar())
            result = await gate.send(request, crawl_delay_to_keep(known) if known else 0.0)
            if isinstance(result, Lack):
                return result
            # Neither says anything of the origin: another task may be allowed there.
            if isinstance(result, Failure) and result.fault in (Fault.PRIVATE_ADDRESS, Fault.OURS):
                return lack_of("other", result) or Lack(result.message)
            found = read_robots(found, result)
        if isinstance(found, bytes):
            self._unreadable.pop(origin, None)
            return await gate.ask(job.sites.save_robots, origin, found)
        lack = Lack(
            "robots.txt is unreachable", found.error, found.may_pass, False, found.retry_after
        )
        times = before.times + 1 if (before := self._unreadable.get(origin)) else 0
        pause = self._patience * min(2**times / 60, 5)
        self._unreadable[origin] = _Unreadable(lack, min(times, 10), time.monotonic() + pause)
        return lack
