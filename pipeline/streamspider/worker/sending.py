"""Sends one request of a visit."""

from __future__ import annotations

from dataclasses import replace

from streamspider.model import Failure, Fault, HttpRequest, Outcome
from streamspider.policy.problems import is_free_to_repeat
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.steps import Result, Steps


class EndOfVisit(Exception):
    """The entry in hand has this outcome or else goes back, and so do all after it."""

    def __init__(self, outcome: Outcome | None = None) -> None:
        self.outcome = outcome


def send(domain: LeasedDomain, request: HttpRequest) -> Steps[Result]:
    result = yield replace(request, foreign=True) if domain.is_foreign else request
    assert result
    domain.received(request.url, result)
    if isinstance(result, Failure) and is_free_to_repeat(request, result):
        if result.fault == Fault.OURS:
            domain.own_fault(result.message)
        raise EndOfVisit  # costs the entry no attempt
    return result
