"""The scripts and styles that a worker's pages have loaded."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from cachetools import TTLCache

from streamspider.policy.subrequests import Lack, may_be_cached
from streamspider.render.contract import Answer
from streamspider.render.once import Once
from streamspider.render.seats import Clock

_KEPT_BYTES = 64 * 2**20
_LARGEST_BYTES = _KEPT_BYTES // 4
_ENTRY_BYTES = 2000  # for its key and headers
_KEPT_S = 3600.0


class Key(NamedTuple):
    task: str
    started: float
    url: str
    asker: str  # the Origin header, which the answer may name


class Cache:
    def __init__(self) -> None:
        self._once = Once()
        self._answers: TTLCache[Key, Answer] = TTLCache(
            _KEPT_BYTES, _KEPT_S, getsizeof=lambda answer: len(answer.body) + _ENTRY_BYTES
        )

    async def get(
        self, key: Key, clock: Clock, fetch: Callable[[], Awaitable[Answer | Lack]]
    ) -> Answer | Lack:
        await self._once.wait(key, clock)
        if known := self._answers.get(key):
            return known
        async with self._once.doing(key):
            answer = await fetch()
            if (
                isinstance(answer, Answer)
                and len(answer.body) <= _LARGEST_BYTES
                and may_be_cached(answer.status, answer.headers)
            ):
                headers = [one for one in answer.headers if one[0] != "set-cookie"]
                self._answers[key] = answer._replace(headers=headers)
            return answer

    def forget(self, task: str) -> None:
        for key in [one for one in self._answers if one.task == task]:
            self._answers.pop(key, None)
