"""A polite, distributed web crawler that runs as a PyFlink job.

The names below, and `streamspider.flink`, are the public API. All else may change.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from streamspider.errors import (
    Blocked,
    InputError,
    LogGapError,
    LoggedOut,
    Retry,
    StreamspiderError,
    UnavailableError,
    UnknownNameError,
)
from streamspider.model import (
    Change,
    DomainStatus,
    Event,
    LeftOut,
    Page,
    Refused,
    Rejected,
    Render,
    Reply,
    Request,
    Seed,
    SiteStatus,
    StageStatus,
    TaskHealth,
    TaskStatus,
    TaskWarning,
    WorkerStatus,
)

if TYPE_CHECKING:
    from streamspider.cli.job import submit_to_cluster
    from streamspider.client import Client
    from streamspider.config.settings import SubmitOptions
    from streamspider.control.status import QueueStatus, ScheduleStatus, Status
    from streamspider.control.why import Answer
    from streamspider.extract.page import Content
    from streamspider.inline.api import crawl
    from streamspider.inline.results import CrawlResults, CrawlWarning
    from streamspider.spiders.api import Spider
    from streamspider.spiders.response import Response
    from streamspider.spiders.selectors.selection import Element, Selection
    from streamspider.store.results import FailureGroup, Item
    from streamspider.store.watches.reading import Watch

__all__ = [
    "Answer",
    "Blocked",
    "Change",
    "Client",
    "Content",
    "CrawlResults",
    "CrawlWarning",
    "DomainStatus",
    "Element",
    "Event",
    "FailureGroup",
    "InputError",
    "Item",
    "LeftOut",
    "LogGapError",
    "LoggedOut",
    "Page",
    "QueueStatus",
    "Refused",
    "Rejected",
    "Render",
    "Reply",
    "Request",
    "Response",
    "Retry",
    "ScheduleStatus",
    "Seed",
    "Selection",
    "SiteStatus",
    "Spider",
    "StageStatus",
    "Status",
    "StreamspiderError",
    "SubmitOptions",
    "TaskHealth",
    "TaskStatus",
    "TaskWarning",
    "UnavailableError",
    "UnknownNameError",
    "Watch",
    "WorkerStatus",
    "crawl",
    "submit_to_cluster",
]

# Imported on first use, so that quick commands stay quick.
_LAZY = {
    "cli.job": ["submit_to_cluster"],
    "client": ["Client"],
    "config.settings": ["SubmitOptions"],
    "control.status": ["QueueStatus", "ScheduleStatus", "Status"],
    "control.why": ["Answer"],
    "extract.page": ["Content"],
    "inline.api": ["crawl"],
    "inline.results": ["CrawlResults", "CrawlWarning"],
    "spiders.api": ["Spider"],
    "spiders.response": ["Response"],
    "spiders.selectors.selection": ["Element", "Selection"],
    "store.results": ["FailureGroup", "Item"],
    "store.watches.reading": ["Watch"],
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return resolve_name(f"{__name__}.{module}:{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
