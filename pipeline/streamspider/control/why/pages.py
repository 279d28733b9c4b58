"""Answers for the tasks that have requested a URL."""

from __future__ import annotations

from itertools import product
from urllib.parse import urlsplit

from streamspider.control.backend import Backend
from streamspider.control.why.answer import MOST_OF_A_KIND, Answer, Finding, time_text
from streamspider.model import Page
from streamspider.parse.urls import without_credentials
from streamspider.policy.robots import DISALLOWED
from streamspider.store.results import Results
from streamspider.store.watches.known import KnownPages

_SHOWN_REFUSALS = 3


def stored_pages(backend: Backend, url: str) -> list[tuple[Page, bool]]:
    """Newest first, each with whether only its watch has it."""
    url = without_credentials(url)
    pages = Results(backend.store).pages_of_url(url, MOST_OF_A_KIND)
    stored = {page.task for page in pages}
    watched = KnownPages(backend.store.database).answered_at(url)
    return [
        *((page, True) for page in watched if page.task not in stored),
        *((page, False) for page in pages),
    ]


def stored_spelling(backend: Backend, url: str) -> str | None:
    """A stored page's URL that differs only in its scheme, `www.`, a last slash or `index.html`."""
    parts, results = urlsplit(without_credentials(url)), Results(backend.store)
    host, path = parts.netloc.removeprefix("www."), parts.path.removesuffix("/index.html")
    for scheme, www, end in product(("https", "http"), ("", "www."), ("", "/", "/index.html")):
        other = parts._replace(scheme=scheme, netloc=www + host, path=path.rstrip("/") + end)
        if other != parts and results.pages_of_url(other.geturl(), 1):
            return other.geturl()
    return None


def page_answer(backend: Backend, page: Page, is_watched: bool) -> Answer:
    verdict, explanation = _of_watched(page) if is_watched else _of_stored(backend, page)
    rule = "robots" if verdict == "disallowed" else None
    return Answer(verdict, explanation, page.task, page.referrer, rule)


def _of_stored(backend: Backend, page: Page) -> tuple[Finding, str]:
    when = time_text(page.fetched_at)
    if page.error == DISALLOWED:
        return "disallowed", f"its site's robots.txt forbade it at {when}"
    if page.error:
        tries = f", after {page.attempts} tries" if page.attempts > 1 else ""
        return "failed", f"{page.error.splitlines()[0]}, at {when}{tries}{_drawn(page)}"
    more = f"; it redirects to {page.redirect_to}" if page.redirect_to else _no_item(backend, page)
    copy = f"; it is a copy of {page.duplicate_of}" if page.duplicate_of else ""
    return "fetched", f"status {page.status} at {when}{more}{copy}{_drawn(page)}"


def _of_watched(page: Page) -> tuple[Finding, str]:
    more = f"; it redirects to {page.redirect_to}" if page.redirect_to else ""
    if page.warning:
        more = f"; it was left for a later look, since {page.warning}"
    return "fetched", f"its watch has it as it was at {time_text(page.fetched_at)}{more}"


def _no_item(backend: Backend, page: Page) -> str:
    if page.no_item:
        return f"; it gave no item: {page.no_item}"
    if Results(backend.store).has_items(page):
        return ""
    task = backend.frontier.tasks.get(page.task) or backend.store.task(page.task)
    return (
        "; no item of it is stored, and why is not known" if task and task.spider != "pages" else ""
    )


def _drawn(page: Page) -> str:
    if page.subrequests is None:
        return ""
    refused = "".join(
        f"; refused {url[:200]}: {why}" for url, why in page.refused[:_SHOWN_REFUSALS]
    )
    if (more := len(page.refused) - _SHOWN_REFUSALS) > 0:
        refused += f"; and {more:,} more"
    warning = f"; warning: {page.warning}" if page.warning else ""
    return f"; rendered with {page.subrequests:,} subrequests{warning}{refused}"
