"""A cluster job refuses SQLite on several machines. One machine can only act the others."""

import json
from dataclasses import replace

import pytest

from streamspider.config.settings import JobConfig
from streamspider.errors import InputError
from streamspider.flink.submitted_files import SubmittedFiles
from streamspider.flink.taskmanagers import other_machines


@pytest.fixture
def config(tmp_path):
    return JobConfig(id="job", redis_url="", store_url=f"sqlite:///{tmp_path}/pages.db")


def test_a_worker_on_another_machine_refuses_even_the_same_path(config):
    files = SubmittedFiles.of(config)
    assert files.config_here(config) == config
    elsewhere = replace(files, sqlite=replace(files.sqlite, machine="another"))
    with pytest.raises(InputError, match=r"SQLite is a file on one machine.*MySQL or PostgreSQL"):
        elsewhere.config_here(config)


def test_a_worker_that_lacks_the_file_does_not_create_one(config, tmp_path):
    files = SubmittedFiles.of(config)
    (tmp_path / "pages.db").unlink()
    with pytest.raises(InputError, match=r"pages\.db is missing"):
        files.config_here(config)
    assert not (tmp_path / "pages.db").exists()


def test_taskmanagers_on_other_machines_are_named(site):
    assert other_machines(site.url("")) == []  # no answer tells nothing
    hosts = ["localhost", "127.0.0.1", "[::1]", "198.51.100.7"]  # only compared, never contacted
    paths = [{"path": f"pekko.tcp://flink@{host}:6130/user/rpc/taskmanager_0"} for host in hosts]
    site.page("/taskmanagers", json.dumps({"taskmanagers": paths}))
    assert other_machines(site.url("")) == ["198.51.100.7"]
