import pytest

from tests.support.tasks import command


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(rig):
    """`cli("task", "pause", id)` runs that command on the rig, and checks its exit status."""

    def run(*arguments, status=0):
        done = command(*arguments, *rig.flags)
        assert done.status == status, done.err
        return done

    return run
