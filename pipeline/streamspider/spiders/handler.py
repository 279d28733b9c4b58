"""What a worker needs of a spider, be it built in or a user's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from streamspider.errors import PageError
from streamspider.model import Entry, HttpResponse, Parsed, Request, Seed

if TYPE_CHECKING:
    import requests


class Retry(Exception):
    """Raise this in a stage to fetch the page again later. It costs one attempt."""


class Blocked(Exception):
    """Raise this in a stage when the site refuses the crawler, as with a captcha."""


class Handler:
    """One task's spider. A worker makes one per task, and calls it from one thread.

    Any method may raise `PageError` to fail the page with that message, or `UnavailableError`
    to be called again later. Any other exception fails the page with its traceback.
    """

    # Each stage, first one first, with all stages that can feed it, directly or not.
    stages: Mapping[str, tuple[str, ...]] = {"page": ()}
    # Whether submitted items with different metadata each get their own further requests.
    separate_seeds = False
    # Set by the worker: the sitemaps that the robots.txt of this URL's origin names.
    sitemaps_of: Callable[[str], Sequence[str]] = staticmethod(lambda url: ())

    def start(self, seed: Seed) -> Iterable[Request]:
        """The first requests for a submitted item."""
        if not seed.url:
            raise PageError("this spider takes URLs, not keywords")
        return [Request(seed.url, high=True)]

    def extra_headers(self, entry: Entry) -> Mapping[str, str]:
        """Headers to add just before the fetch."""
        return {}

    def session(self) -> requests.Session | None:
        """The spider's own session, if it must fetch through one."""
        return None

    def handle(self, entry: Entry, reply: HttpResponse, body: bytes) -> Parsed:
        """Called for status 200 to 299 and 304, with the body decompressed."""
        raise NotImplementedError
