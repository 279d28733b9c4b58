"""For tests that need Chromium."""

import os

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.render.browser import find_browser


def need_browser():
    """The browser's path. Without one the test skips, or fails if STREAMSPIDER_TEST_ALL is set."""
    try:
        return find_browser(WorkerOptions())
    except InputError as error:
        stop = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
        return stop(str(error))


@pytest.fixture(scope="session")
def chromium():
    return need_browser()
