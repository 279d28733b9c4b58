"""A spider's file that travels with a task, as `submit --spider FILE.py` sends it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Self

MAX_CODE_BYTES = 2**20  # of all its files together


@dataclass(frozen=True)
class SpiderCode:
    file: str  # the one that defines the spider
    sources: Mapping[str, str]  # as `read_sources` gives them

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(**json.loads(text))

    @cached_property
    def text(self) -> str:
        return json.dumps({"file": self.file, "sources": self.sources}, sort_keys=True)

    @cached_property
    def digest(self) -> str:
        return blake2b(self.text.encode(), digest_size=16).hexdigest()
