"""A local job's temporary folder, through which its processes report and are found again."""

from __future__ import annotations

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil

PREFIX = "streamspider-job-"
VARIABLE = "_STREAMSPIDER_SCRATCH"  # names the folder, in every process of the job
_RECORD = "job.json"


def report(event: str, detail: str = "") -> None:
    """Tells the command that started this job."""
    with suppress(OSError), Path(os.environ[VARIABLE], "events").open("a") as events:
        events.write(json.dumps([event, detail[:1000]]) + "\n")


def reported(event: str) -> bool:
    lines = Path(os.environ[VARIABLE], "events").read_text().splitlines()
    return any(json.loads(line)[0] == event for line in lines)


def remember(folder: Path, group: int, scratch: Path) -> None:
    (folder / _RECORD).write_text(json.dumps([group, str(scratch)]))


def end_remembered(folder: Path) -> None:
    """Ends what is left of the job that last ran on this data folder."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        group, scratch = json.loads((folder / _RECORD).read_bytes())
        end_job(group, Path(scratch))
    (folder / _RECORD).unlink(missing_ok=True)


def end_job(group: int, scratch: Path) -> None:
    deadline = time.monotonic() + 10
    while (left := members(group, scratch)) and time.monotonic() < deadline:
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        while any(map(_lives, left)) and time.monotonic() < deadline:
            time.sleep(0.005)
    if scratch.name.startswith(PREFIX):
        shutil.rmtree(scratch, ignore_errors=True)


def members(group: int, scratch: Path) -> list[psutil.Process]:
    """The job's processes. Ids are reused, so each must also name the job's folder."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group:
                process = psutil.Process(pid)
                if process.environ().get(VARIABLE) == str(scratch):
                    found.append(process)
    return found


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
