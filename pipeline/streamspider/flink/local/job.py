"""The job on a mini-cluster, seen from the command that runs it."""

from __future__ import annotations

import importlib.util
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn

from streamspider.config.settings import JobConfig
from streamspider.errors import StreamspiderError
from streamspider.flink.local import scratch
from streamspider.flink.local.output import Show, receiving
from streamspider.local.files import cache_folder, writing_to
from streamspider.local.programs import ensure_program

_OPERATORS = frozenset({"RedisSource", "Crawl", "RedisSink", "RunDirector"})
_START_SECONDS = 300
_START_ATTEMPTS = 3
_STOP_SECONDS = 6


class LocalJob:
    """Starts the job in other processes, out of reach of Ctrl-C, and stops it on leaving.

    Hold the folder's `crawl_lock`, and call `check` now and then. It also brings `running` (the
    workers have started) and `web_url` (Flink's own UI) up to date. `show` gets the lines that
    spiders print and log, on another thread.
    """

    def __init__(self, config: JobConfig, folder: Path, show: Show = lambda *_: None) -> None:
        self._config, self._show = config, show
        self._folder = folder.absolute()
        self._logs = self._folder / "logs"
        self._opened: set[str] = set()
        self._restarts = 0
        self._failure = ""
        self.running = False
        self.web_url = ""

    def __enter__(self) -> LocalJob:
        java = ensure_program("java")
        with ExitStack() as stack:
            self._scratch = Path(
                stack.enter_context(
                    tempfile.TemporaryDirectory(prefix=scratch.PREFIX, ignore_cleanup_errors=True)
                )
            )
            self._events = stack.enter_context((self._scratch / "events").open("a+"))
            stack.enter_context(receiving(self._scratch, self._show))
            with writing_to(self._folder):
                self._logs.mkdir(mode=0o700, exist_ok=True)
                with (self._logs / "flink.log").open("ab") as log:
                    self._host = subprocess.Popen(
                        [
                            sys.executable,
                            "-P",
                            "-m",
                            "streamspider.flink.local.host",
                            java,
                            self._logs,
                        ],
                        env=_environment(self._scratch),
                        stdin=subprocess.PIPE,
                        stdout=log,
                        stderr=log,
                        start_new_session=True,
                    )
                stack.callback(self._stop)
                scratch.remember(self._folder, self._host.pid, self._scratch)
            self._send(pickle.dumps(self._config))  # by pipe, since it holds passwords
            self._deadline = time.monotonic() + _START_SECONDS
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def check(self) -> None:
        """Raises StreamspiderError if the job could not start, or has died."""
        ended = self._host.poll() is not None
        for line in self._events.readlines():
            self._note(*json.loads(line))
        if self._failure:
            raise StreamspiderError(self._failure)
        if ended:
            self._fail("the process that runs Flink ended")
        if not self.running and time.monotonic() > self._deadline:
            self._fail(f"no worker came up within {_START_SECONDS} seconds")

    def _note(self, event: str, detail: str) -> None:
        if event == "submitted":
            self.web_url = detail
        elif event == "opened":
            self._opened.add(detail)
            self.running = self._opened >= _OPERATORS
        elif event == "failed":
            self._fail(detail)
        elif event == "not opened" and not self.running:
            self._fail(detail, "crawl.log")
        elif event == "restarting" and not self.running:
            self._restarts += 1
            if self._restarts >= _START_ATTEMPTS:
                self._fail("its workers crash each time they start", "crawl.log")

    def _fail(self, reason: str, log: str = "flink.log") -> NoReturn:
        what = "the job has stopped" if self.running else "the job could not start"
        self._failure = self._failure or f"{what}: {reason} (see {self._logs / log})"
        raise StreamspiderError(self._failure)

    def _send(self, data: bytes) -> None:
        assert self._host.stdin
        with suppress(BrokenPipeError):  # `check` says why
            self._host.stdin.write(data)
            self._host.stdin.flush()

    def _stop(self) -> None:
        try:
            with suppress(subprocess.TimeoutExpired):
                self._host.communicate(b"\n", timeout=_STOP_SECONDS)
        finally:
            scratch.end_job(self._host.pid, self._scratch)
            self._host.kill()
            self._host.wait()
            with suppress(OSError):
                scratch.end_remembered(self._folder)


def _environment(scratch_folder: Path) -> dict[str, str]:
    # The settings of another Flink on this machine are not meant for this one.
    foreign = ("FLINK_", "PYFLINK_", "_PYFLINK_", "HADOOP_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    env[scratch.VARIABLE] = str(scratch_folder)
    env.setdefault("OPENBLAS_NUM_THREADS", "1")  # Beam imports NumPy, which starts a thread a core
    if _compiled_anew_each_time("apache_beam"):
        env["PYTHONPYCACHEPREFIX"] = str(cache_folder() / "bytecode")
        env.pop("PYTHONDONTWRITEBYTECODE", None)
    return env


def _compiled_anew_each_time(package: str) -> bool:
    spec = importlib.util.find_spec(package)
    if not spec or not spec.origin or not spec.cached or os.path.exists(spec.cached):
        return False
    return sys.dont_write_bytecode or not os.access(os.path.dirname(spec.origin), os.W_OK)
