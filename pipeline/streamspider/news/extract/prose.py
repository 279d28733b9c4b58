"""Measures of running text, which tell an article from a list of teasers."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass
from itertools import islice

from turbohtml import Node

from streamspider.extract.main.text import PLAIN, SENTENCE_MARK, flatten_tables, weight

_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_HANGUL = re.compile(r"[\uac00-\ud7af]")
_LINE = re.compile(r"\S[^\n]*")
_SHORTEST_PARAGRAPH = 60
_SHORTEST_HEADLINE = 15
_MOST_LINES = 20_000


def is_paragraph(text: str) -> bool:
    """As opposed to a label, a date or a name."""
    return "。" in text or weight(text) > 130


def script_language(text: str) -> str | None:
    """Chinese, Japanese or Korean, if the script shows it."""
    if text.isascii():
        return None
    han, kana, hangul = (len(script.findall(text)) for script in (_HAN, _KANA, _HANGUL))
    if han + kana + hangul < 0.25 * len(text):
        return None
    return "ko" if hangul > han else "ja" if kana > 0.2 * han else "zh"


@dataclass(frozen=True, slots=True)
class Prose:
    """A run is a stretch of paragraphs with no linked headline among them."""

    runs: list[int]  # their weights, largest first
    headlines: int

    @property
    def longest(self) -> int:
        return self.runs[0] if self.runs else 0

    @property
    def teasers(self) -> bool:
        """Several runs of a like size, each under its link."""
        return len(self.runs) >= 3 and self.longest < 2.5 * self.runs[2]


def has_prose(root: Node) -> bool:
    """A quick look, which may miss some that `measure_prose` finds."""
    for paragraph in root.select("p")[:50]:
        if not paragraph.select_one("a, br"):
            line = " ".join(paragraph.text.split())
            if _is_prose(line, weight(line)) and not paragraph.closest("a, noscript"):
                return True
    return False


def _is_prose(line: str, size: int) -> bool:
    return size >= _SHORTEST_PARAGRAPH and (size > 200 or bool(SENTENCE_MARK.search(line)))


def measure_prose(root: Node) -> Prose:
    if root.select_one("table"):
        root = copy.deepcopy(root)
        flatten_tables(root)
    text, spans = root.to_annotated_text({"a": ["link"]}, PLAIN)
    linked = bytearray(len(text))
    for start, end, _ in spans:
        linked[start:end] = b"\1" * (end - start)
    runs, headlines = [0], 0
    for match in islice(_LINE.finditer(text), _MOST_LINES):
        line = match[0]
        size = weight(line)
        share = linked.count(1, *match.span()) / len(line)
        if share > 0.5:
            if size >= _SHORTEST_HEADLINE or len(line.split()) > 1:
                headlines += 1
                runs.append(0)
        elif _is_prose(line, size):
            runs[-1] += size
    return Prose(sorted(filter(None, runs), reverse=True), headlines)
