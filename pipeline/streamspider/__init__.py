"""A polite, distributed web crawler that runs as a PyFlink job.

The names below, and `streamspider.flink`, are the public API. All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamspider.errors import Blocked, InputError, Retry, StreamspiderError, UnavailableError
from streamspider.model import Event, Page, Request, Seed, TaskStatus

if TYPE_CHECKING:
    from streamspider.client import Client
    from streamspider.control.status import QueueStatus, Status
    from streamspider.spiders.api import Spider
    from streamspider.spiders.response import Response
    from streamspider.store.results import Item

__all__ = [
    "Blocked",
    "Client",
    "Event",
    "InputError",
    "Item",
    "Page",
    "QueueStatus",
    "Request",
    "Response",
    "Retry",
    "Seed",
    "Spider",
    "Status",
    "StreamspiderError",
    "TaskStatus",
    "UnavailableError",
]

# Imported on first use, so that quick commands stay quick.
_LAZY = {
    "Client": "client",
    "Item": "store.results",
    "QueueStatus": "control.status",
    "Status": "control.status",
    "Spider": "spiders.api",
    "Response": "spiders.response",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
