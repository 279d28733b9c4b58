"""A worker in a process of its own, for tests that weigh it or kill it."""

import contextlib
import pickle
import re
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.crawling import direct
from tests.support.waiting import wait_for

_WORK = """
import pickle, sys, threading
from tests.support.crawling import work
work(pickle.load(sys.stdin.buffer), threading.Event())
"""


@contextlib.contextmanager
def director(rig, config):
    stop = threading.Event()
    thread = threading.Thread(target=direct, args=(config, stop), daemon=True)
    thread.start()
    try:
        wait_for(rig.client._backend.frontier.tasks.published_spiders)
        yield
    finally:
        stop.set()
        thread.join()


@contextlib.contextmanager
def worker(config):
    root = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", _WORK], stdin=subprocess.PIPE, cwd=root
    ) as process:
        try:
            process.stdin.write(pickle.dumps(config))
            process.stdin.close()
            yield process
        finally:
            process.kill()


def megabytes(process, field):
    """`VmRSS` is its memory now, and `VmHWM` its peak."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) // 1024
