import json
import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest

from streamspider.errors import StoreUnavailableError
from streamspider.frontier import Frontier
from streamspider.store.results import Results
from streamspider.store.sqlite_file import SqliteFile
from streamspider.store.store import Store
from tests.store.samples import NOW, record
from tests.support.commands import PROGRAM
from tests.support.machine import AS_PLAIN_USER, fill, small_disk

OLD = NOW - timedelta(days=60)
CUTOFF = NOW - timedelta(days=30)
NOISE = random.Random(1).randbytes(100_000)


@pytest.fixture
def marks(rig):
    with closing(Frontier(rig.redis.url)) as frontier:
        yield frontier.notes


@pytest.mark.parametrize("megabytes", [16, 160])
@pytest.mark.parametrize("job_runs", [True, False])
def test_prune_frees_a_full_disk(tmp_path, marks, megabytes, job_runs):
    with small_disk(tmp_path / "disk", megabytes) as disk:
        url, stored = f"sqlite:///{disk}/pages.db", 0
        with Store(url, marks) as job, Store(url) as store:
            with pytest.raises(StoreUnavailableError, match=r"is full.*streamspider prune"):
                while True:
                    keys = range(stored, stored + 10)
                    job.write(
                        [record(k, fetched_at=OLD if k % 10 else NOW, body=NOISE) for k in keys]
                    )
                    stored += 10
            if not job_runs:
                job.close()
            fill(disk)
            assert store.prune(CUTOFF)["pages"] == stored * 0.9
            assert len(list(Results(store).pages())) == stored // 10
            assert (disk / "pages.db").stat().st_size < stored * len(NOISE) / 5 + 2**20
            job.write([record(stored, body=NOISE)])


def test_a_job_keeps_a_reserve_and_stores_nothing_while_prune_spends_it(tmp_path, marks):
    reserve = tmp_path / "pages.db-reserve"
    with Store(f"sqlite:///{tmp_path}/pages.db", marks) as job:
        for key in range(3):
            job.write([record(key, body=NOISE)])
        assert reserve.stat().st_size > 4 * 2**20
        with SqliteFile(str(tmp_path / "pages.db")).spending_reserve():
            assert reserve.stat().st_size == 0
            with pytest.raises(StoreUnavailableError, match="is full"):
                job.write([record(3)])
        job.write([record(3)])
    assert reserve.stat().st_size == 4 * 2**20


@pytest.mark.parametrize("form", ["closed", "with its log", "with its log alone", "version 1"])
def test_a_read_only_folder_can_be_exported_but_not_pruned(tmp_path, form):
    live, data = tmp_path / "live", tmp_path / "read only #1"
    with Store(f"sqlite:///{live}/pages.db") as store:
        store.write([record(key) for key in range(3)])
        if "log" not in form:
            store.close()
        if form == "version 1":
            with closing(sqlite3.connect(live / "pages.db")) as old, old:
                old.execute("UPDATE streamspider_schema SET version = 1")
        shutil.copytree(live, data)
    if form == "with its log alone":
        (data / "pages.db-shm").unlink()
    for path in [*data.iterdir(), data]:
        path.chmod(0o555)
    before = {path: path.read_bytes() for path in data.iterdir()}

    def run(*words):
        command = [*AS_PLAIN_USER, PROGRAM, *words, "--data", data]
        return subprocess.run(command, capture_output=True, text=True)

    try:
        exported = run("export")
        assert len([*map(json.loads, exported.stdout.splitlines())]) == 3, exported.stderr
        if form == "version 1":
            assert "make it and its folder writable" in run("prune", "--older-than", "1s").stderr
        assert {path: path.read_bytes() for path in data.iterdir()} == before
    finally:
        os.chmod(data, 0o755)
