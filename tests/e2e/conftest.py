import pytest

from tests.support.commands import Shell
from tests.support.waiting import wait_for


@pytest.fixture
def shell(tmp_path):
    with Shell(tmp_path) as made:
        yield made


@pytest.fixture
def demo(tmp_path):
    """The address of `streamspider demo`."""
    with Shell(tmp_path / "demo") as shell:
        command = shell.start("demo", "--port", 0)
        yield wait_for(lambda: command.stdout.strip(), "the demo site", 60)
