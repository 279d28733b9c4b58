import pytest

from streamspider.model import Entry, Request
from streamspider.parse.robots import Robots
from streamspider.policy.decisions import after_problem, before_request
from streamspider.policy.health import HEALTHY, RUN, Health
from streamspider.policy.problems import Problem

PAGE = Request("http://a.test/page")
OPEN, CLOSED, SLOW = (
    Robots.parse(b"User-agent: *\n" + rule, "bot")
    for rule in (b"", b"Disallow: /", b"Crawl-delay: 601")
)
FAILING = {"failures": RUN, "reason": "HTTP 502"}


@pytest.mark.parametrize(
    ("entry", "robots", "health", "action", "reason"),
    [
        (Entry(PAGE), OPEN, HEALTHY, "fetch", ""),
        (Entry(PAGE), None, HEALTHY, "read robots.txt", "not read yet"),
        (Entry(PAGE), CLOSED, HEALTHY, "skip", "disallowed by robots.txt"),
        (Entry(PAGE, seed=True), CLOSED, HEALTHY, "fail", "disallowed by robots.txt"),
        (Entry(PAGE), SLOW, HEALTHY, "fail", "Crawl-delay of 601 s"),
        (Entry(PAGE, kills=2), OPEN, HEALTHY, "fail", "crashed or hung"),
        (Entry(PAGE), OPEN, Health(**FAILING, retry_at=105), "wait", "HTTP 502"),
        (Entry(PAGE), OPEN, Health(**FAILING, retry_at=99), "fetch", ""),
        (Entry(PAGE), OPEN, Health(**FAILING, ask_home_page=True), "ask home page", "HTTP 502"),
        (Entry(PAGE), None, Health(**FAILING, retry_at=105, given_up=True), "fail", "is down"),
    ],
)
def test_each_entry_gets_an_action_and_its_reason(entry, robots, health, action, reason):
    decision = before_request(entry, robots, health, now=100)
    assert decision.action == action
    assert reason in decision.reason
    assert decision.seconds == (5 if action == "wait" else 0)


@pytest.mark.parametrize(
    ("problem", "waits"),
    [
        (Problem("HTTP 404"), []),
        (Problem("HTTP 500", may_pass=True), [2, 4, 8]),
        (Problem("HTTP 429", may_pass=True, cause="limited"), [2, 4, 8, 16, 32, 60]),
    ],
)
def test_retries_come_further_apart_and_then_the_page_fails(problem, waits):
    *retries, last = (after_problem(problem, tried, 3, 60) for tried in range(len(waits) + 1))
    assert [(one.action, one.seconds) for one in retries] == [("retry", wait) for wait in waits]
    assert (last.action, last.reason) == ("fail", problem.error)
