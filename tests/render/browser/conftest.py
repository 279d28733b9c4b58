import pytest

from tests.render.browser.drawing import Artist
from tests.support.browser import need_browser


@pytest.fixture(scope="module")
def artist():
    """One browser for a file's tests, so each also finds the tab as the one before left it."""
    need_browser()
    with Artist() as made:
        yield made
