"""Test data that is kept outside the project, in a folder beside it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """The path of outside test data.

    Without it the calling test skips, or fails if STREAMSPIDER_TEST_ALL is set. The value
    `programs` insists only on the programs that tests need.
    """
    path = SHARED / relative
    if not path.exists():
        expected = os.environ.get("STREAMSPIDER_TEST_ALL", "") not in ("", "programs")
        stop = pytest.fail if expected else pytest.skip
        stop(f"needs the outside test data ../shared/{relative}")
    return path
