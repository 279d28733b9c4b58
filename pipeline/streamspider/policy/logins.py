"""When a spider logs in again, and when it has tried often enough."""

from __future__ import annotations

from typing import Literal, NamedTuple

from streamspider.model import Entry, HttpResponse

MAX_LOGINS = 3  # in a row that give no page; also those that one request may cause
_MAX_HANDOVERS = 8


class Login(NamedTuple):
    """One session of a task in one worker."""

    id: str
    at: float  # on Redis's clock
    is_first: bool
    fruitless: int  # logins in a row, this one too, that have given no page so far


def after_logout(entry: Entry, login: Login) -> Literal["repeat", "log in", "fail", "pause"]:
    """`login` is still in use, and has fetched the page on which a stage raised LoggedOut."""
    if entry.beginning and entry.beginning.sent_at < login.at:
        return "repeat"
    if login.fruitless >= MAX_LOGINS:
        return "pause"
    return "fail" if entry.logouts + 1 >= MAX_LOGINS and is_own(entry, login) else "log in"


def is_own(entry: Entry, login: Login) -> bool:
    return entry.beginning is None or entry.beginning.login == login.id


def is_outdated(entry: Entry, login: Login) -> bool:
    """Whether this redirect was the answer to a session that has expired since."""
    first = entry.beginning
    return bool(first and first.method == "GET" and not login.is_first and first.sent_at < login.at)


def may_mislead(entry: Entry, login: Login, redirect: HttpResponse) -> bool:
    """Whether it may be a login page that another worker was sent to.

    For a worker that is logged in, such a page leads to the home page, not to the one asked for.
    """
    first = entry.beginning
    return (
        first is not None
        and first.method == "GET"
        and first.login != login.id
        and redirect.status not in (301, 308)
        and entry.handovers < _MAX_HANDOVERS
    )
