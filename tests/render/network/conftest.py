import pytest

from tests.support.browser import need_browser


@pytest.fixture
def drawing(rig):
    """The rig, for tasks that render all pages. Its `pages` come with their bodies."""
    need_browser()
    submit = rig.submit
    rig.submit = lambda *urls, **options: submit(*urls, **{"render": "always", **options})
    rig.pages = lambda task: {
        page.url: page for page in rig.client.pages(getattr(task, "id", task), bodies=True)
    }
    return rig
