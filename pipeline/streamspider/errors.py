"""Errors whose message is written for the user: it names the cause and the next step."""


class StreamspiderError(Exception):
    """Something failed. The command line prints the message and exits with 1."""


class InputError(StreamspiderError, ValueError):
    """The user's input is wrong. The command line exits with 2."""


class UnknownNameError(InputError):
    """No task, queue or site has this name."""


class UnavailableError(StreamspiderError):
    """A server does not answer now. Workers wait and try again."""


class RedisUnavailableError(UnavailableError):
    """Redis is down, loading, busy or read-only."""


class RedisFullError(UnavailableError):
    """Redis has no room for more entries."""


class StoreUnavailableError(UnavailableError):
    """The SQL store is down, locked or full."""


class PageError(Exception):
    """This page is refused for good. The message is stored as its error."""
