"""What `why` says of a URL in one task."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from streamspider.control.backend import Backend
from streamspider.store.referrers import urls_of

Finding = Literal[
    "fetched",
    "failed",
    "queued",
    "disallowed",
    "out of scope",
    "excluded",
    "trap",
    "too deep",
    "nofollow",
    "left out",
    "skipped",
    "cancelled",
    "not found",
    "not known",
]
MOST_OF_A_KIND = 20


@dataclass(frozen=True)
class Answer:
    verdict: Finding
    explanation: str
    task: str | None = None
    referrer: str | None = None  # the page that first linked to it
    rule: str | None = None  # that left it out, named as in `TaskStatus.left_out`


def time_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def referrer_url(backend: Backend, task: str, key: int | None) -> str | None:
    return None if key is None else urls_of(backend.store.database, [(task, key)]).get((task, key))
