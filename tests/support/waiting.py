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


def promised(seconds):
    """A time that the manual promises: exact under `pytest -n0`, looser beside other tests."""
    return seconds * (3 if "PYTEST_XDIST_WORKER" in os.environ else 1)
