import pytest

from tests.support.apps import browser_program


@pytest.fixture
def drawing(rig):
    """The rig, for tasks that render all pages. It starts a job unless the test has."""
    browser_program()
    submit = rig.submit
    rig.submit = lambda *urls, **options: submit(*urls, **{"render": "always", **options})
    return rig
