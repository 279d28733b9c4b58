"""Reads a finished request: a page through its spider, or an origin's robots.txt."""

from __future__ import annotations

from dataclasses import replace

from streamspider.errors import PageError, UnavailableError
from streamspider.model import Entry, Failure, HttpResponse, Parsed, Request
from streamspider.parse.compression import decode_body
from streamspider.parse.robots import MAX_ROBOTS_BYTES
from streamspider.parse.urls import redirect_target
from streamspider.policy.redirects import MAX_REDIRECTS, is_redirect
from streamspider.policy.retries import Setback, setback_of
from streamspider.spiders.handler import Blocked, Retry
from streamspider.worker.context import TaskContext
from streamspider.worker.outcome import describe


def page_answer(
    result: HttpResponse | Failure, entry: Entry, task: TaskContext
) -> Parsed | Setback:
    if setback := setback_of(result):
        return setback
    assert isinstance(result, HttpResponse)
    if result.withheld:
        return Parsed()
    try:
        return task.handler.handle(entry, result, _body(result, task.options.max_body))
    except (UnavailableError, KeyboardInterrupt):
        raise
    except PageError as error:
        return Setback(str(error))
    except Retry as error:
        return Setback(f"the spider asked for a retry: {error}".removesuffix(": "), retry=True)
    except Blocked as error:
        return Setback(f"blocked: {error}".removesuffix(": "), True, "limited", slow_down=True)
    except BaseException as error:  # parsers written in Rust raise outside Exception
        return Setback(describe(error))


def robots_answer(
    result: HttpResponse | Failure, url: str, origin: str, chain: tuple[str, ...]
) -> bytes | Entry | Setback:
    """The rules; or the next hop, which is queued so that its own domain's delay holds.

    As in RFC 9309, a missing or refused file allows everything, and an unreachable one nothing yet.
    """
    if isinstance(result, HttpResponse) and is_redirect(result):
        target, chain = redirect_target(result.header("location"), url), (*chain, url)
        if not target or len(chain) > MAX_REDIRECTS or chain.count(target) > 1:
            return b""
        return Entry(Request(target, high=True), chain=chain, robots_for=origin)
    setback = setback_of(result)
    if isinstance(result, HttpResponse):
        if setback is None:
            try:
                return _body(result, MAX_ROBOTS_BYTES, truncate=True)
            except PageError as error:
                setback = Setback(str(error))
        elif result.status < 500 and result.status not in (408, 429):
            return b""
        setback = replace(setback, retry=True)
    assert setback
    return replace(setback, error=f"robots.txt is unreachable: {setback.error}")


def _body(reply: HttpResponse, limit: int, truncate: bool = False) -> bytes:
    return decode_body(reply.raw, reply.content_encoding, limit, truncate)
