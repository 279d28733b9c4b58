"""Tests wait on conditions, not on sleeps."""

import os
import time


def wait_for(condition, what=None, timeout=120):
    """The condition's first true value."""
    asked = time.monotonic()
    deadline = asked + timeout
    while not (value := condition()):
        now = time.monotonic()
        assert now < deadline, f"waited {timeout} s for {what or condition}"
        time.sleep(0.02 if now - asked < 0.01 else 0.1)  # a costly condition is asked less often
        asked = time.monotonic()
    return value


def check_promised_time(seconds, measure):
    """Holds a short time that the manual promises. `measure` does the thing and gives its time.

    Other tests can starve this one of CPU. So beside them it may try three times, but one try must
    keep the promise, and none may take three times as long.
    """
    tries = 3 if "PYTEST_XDIST_WORKER" in os.environ else 1
    taken = [measure()]
    while min(taken) >= seconds and len(taken) < tries:
        taken.append(measure())
    assert min(taken) < seconds and max(taken) < 3 * seconds, f"it took {taken} s, not {seconds}"
