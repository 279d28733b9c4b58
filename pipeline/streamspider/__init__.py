"""A polite, distributed web crawler that runs as a PyFlink job.

The names below, and `streamspider.flink`, are the public API. All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamspider.errors import InputError, StreamspiderError
from streamspider.model import Event, Request, Seed, TaskStatus
from streamspider.spiders.handler import Blocked, Retry

if TYPE_CHECKING:
    from streamspider.client import Client
    from streamspider.spiders.api import Spider
    from streamspider.spiders.response import Response

__all__ = [
    "Blocked",
    "Client",
    "Event",
    "InputError",
    "Request",
    "Response",
    "Retry",
    "Seed",
    "Spider",
    "StreamspiderError",
    "TaskStatus",
]

# Imported on first use, so that quick commands stay quick.
_LAZY = {"Client": "client", "Spider": "spiders.api", "Response": "spiders.response"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
