"""Errors whose message is written for the user: it names the cause and the next step."""

import traceback

_MAX_TRACEBACK = 20_000


class StreamspiderError(Exception):
    """Something failed. The command line prints the message and exits with 1."""


class InputError(StreamspiderError, ValueError):
    """The user's input is wrong. The command line exits with 2."""


class UnknownNameError(InputError):
    """No task, queue or site has this name."""


class ConflictError(InputError):
    """Saving would overwrite what the user has not seen."""


class UnavailableError(StreamspiderError):
    """A server does not answer now. Workers wait and try again."""


class RedisUnavailableError(UnavailableError):
    """Redis is down, loading, busy or read-only."""


class RedisFullError(UnavailableError):
    """Redis has no room for more entries."""


class StoreUnavailableError(UnavailableError):
    """The SQL store is down, locked or full."""


class StoreLostError(StoreUnavailableError):
    """The store is not the one that the crawl wrote to, or lacks what was written."""


class LogGapError(StreamspiderError):
    """The page log cannot be followed from this place without missing or repeating pages."""


class PageError(Exception):
    """This page is refused for good. The message is stored as its error."""


class Retry(Exception):
    """Raise this in a stage to fetch the page again later. It costs one attempt."""


class Blocked(Exception):
    """Raise this in a stage when the site refuses the crawler, as with a captcha."""


class LoggedOut(Exception):
    """Raise this in a stage that meets the login page: the session is made again."""


def describe(error: BaseException) -> str:
    """For an unforeseen error: its cause on one line, by which failures are grouped, then more."""
    cause = traceback.format_exception_only(error)[-1].strip().partition("\n")[0][:300]
    return f"{cause}\n{''.join(traceback.format_exception(error))[-_MAX_TRACEBACK:]}"


def the_extra(name: str) -> str:
    """How to get an optional part. The project is installed from its checkout, not by name."""
    command = f"uv tool install --python 3.11 '.[{name}]'"
    return f"the extra {name}, so run this in the checkout: {command}"
