"""Tests wait on conditions, not on sleeps."""

import time


def wait_for(condition, what=None, timeout=120):
    """The condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < timeout, f"waited {timeout} s for {what or condition}"
        time.sleep(0.02 if waited < 5 else 0.1)  # a long wait leaves the CPU to what it waits for
    return value
