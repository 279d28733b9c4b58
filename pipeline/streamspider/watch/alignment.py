"""Finds the passages that two texts share, with bounded effort. Past that, it is only coarser."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

# difflib's worst case is cubic, so it gets few pairs of lines or words at once, and few in all.
_PAIRS_AT_ONCE = 20_000
_PAIRS = 400_000
_CHARACTERS = 200_000  # of changed lines that are compared word by word
_MARGIN = 80  # so that a changed word is compared whole
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+(?:[.,]\d+)*|\s+|.")

Block = tuple[bool, Sequence[str], Sequence[str]]  # whether they are equal, the old and the new


class Aligner:
    """All its calls share one budget. Of an equal block, only the old side counts."""

    def __init__(self) -> None:
        self._pairs, self._characters = _PAIRS, _CHARACTERS

    def texts(self, old: str, new: str) -> Iterator[Block]:
        """Compares lines, and then the words of those that differ."""
        for equal, was, now in self._tokens(old.splitlines(True), new.splitlines(True)):
            if equal or not was or not now:
                yield equal, was, now
            else:
                yield from self._words("".join(was), "".join(now))

    def _words(self, old: str, new: str) -> Iterator[Block]:
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        was, now = old[start : len(old) - end], new[start : len(new) - end]
        yield True, [old[:start]], ()
        if len(was) + len(now) <= self._characters:
            self._characters -= len(was) + len(now)
            yield from _joined(self._tokens(_WORD.findall(was), _WORD.findall(now)))
        else:
            yield False, [was], [now]
        yield True, [old[len(old) - end :]], ()

    def _tokens(self, old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
        """Long sequences are first divided at tokens that each has once, as in a patience diff."""
        i = j = 0
        for at_old, at_new in _anchors(old, new) if len(old) * len(new) > _PAIRS_AT_ONCE else ():
            if at_old - i != at_new - j or old[i:at_old] != new[j:at_new]:
                yield from self._between(old[i:at_old], new[j:at_new])
                i = at_old
            yield True, old[i : at_old + 1], ()
            i, j = at_old + 1, at_new + 1
        yield from self._between(old[i:], new[j:])

    def _between(self, old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
        start, end, shortest = 0, 0, min(len(old), len(new))
        while start < shortest and old[start] == new[start]:
            start += 1
        while end < shortest - start and old[-1 - end] == new[-1 - end]:
            end += 1
        was, now = old[start : len(old) - end], new[start : len(new) - end]
        if start:
            yield True, old[:start], ()
        if 0 < len(was) * len(now) <= min(_PAIRS_AT_ONCE, self._pairs):
            self._pairs -= len(was) * len(now)
            for tag, i, k, j, m in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
                yield tag == "equal", was[i:k], now[j:m]
        elif was or now:
            yield False, was, now
        if end:
            yield True, old[len(old) - end :], ()


def _shared_start(old: str, new: str) -> int:
    lengths = range(1, min(len(old), len(new)) + 1)
    return max(bisect_left(lengths, True, key=lambda n: old[:n] != new[:n]) - _MARGIN, 0)


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The places of the most tokens that stand once in each, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {token: j for j, token in enumerate(new) if in_old[token] == in_new[token] == 1}
    ends: list[int] = []
    chains: list[Any] = []
    for i, token in enumerate(old):
        if (j := places.get(token)) is not None:
            n = bisect_left(ends, j)
            ends[n : n + 1], chains[n : n + 1] = [j], [(i, j, chains[n - 1] if n else None)]
    found, link = [], chains[-1] if chains else None
    while link:
        found.append(link[:2])
        link = link[2]
    return found[::-1]


def _joined(blocks: Iterator[Block]) -> Sequence[Block]:
    """Neighbouring words that changed become one passage, with the space between them."""
    joined: list[tuple[bool, list[str], list[str]]] = []
    for equal, was, now in blocks:
        if not equal and len(joined) > 1 and joined[-1][:2] == (True, [" "]):
            joined.pop()
            was, now = [" ", *was], [" ", *now]
        if not joined or joined[-1][0] != equal:
            joined.append((equal, [], []))
        joined[-1][1].extend(was)
        joined[-1][2].extend(now)
    return joined
