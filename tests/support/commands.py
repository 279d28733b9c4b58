"""The real `streamspider` command, run as a user would run it.

with Shell(tmp_path) as shell:
    crawl = shell.start("crawl", url)
    assert crawl.wait() == 0
    pages = shell.export()
"""

import json
import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.flink_cluster import is_alive, python_workers
from tests.support.waiting import wait_for

PROGRAM = Path(sys.executable).with_name("streamspider")
_MARK = "TEST_SHELL"


class Command:
    """A command in a process group of its own, like a terminal's foreground job."""

    def __init__(self, words, folder, env):
        name = secrets.token_hex(4)
        self._out, self._err = folder / f"{name}.out", folder / f"{name}.err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                list(map(str, words)),
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def status(self):
        return self.process.poll()

    def wait(self, timeout=240):
        return self.process.wait(timeout)

    def wait_for_text(self, text):
        wait_for(lambda: self.status is not None or text in self.stderr, repr(text))
        assert text in self.stderr, self.stderr

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def workers(self):
        return [psutil.Process(pid) for pid in python_workers(self.process.pid)]


class Shell:
    """A working folder and its environment. Leaving it kills whatever it started."""

    def __init__(self, folder, program=PROGRAM, **env):
        self.folder, self.program = Path(folder), program
        self.folder.mkdir(exist_ok=True)
        self.data = self.folder / "crawl-data"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("STREAMSPIDER_")}
        self.env = inherited | {_MARK: secrets.token_hex(8)} | env
        self._commands = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill_everything()

    def start(self, *args, **env):
        self._commands.append(Command([self.program, *args], self.folder, self.env | env))
        return self._commands[-1]

    def run(self, *args, status=0, timeout=240, **env):
        command = self.start(*args, **env)
        assert command.wait(timeout) == status, command.stderr
        return command

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def task(self, id):
        return next(task for task in self.status()["tasks"] if task["id"] == id)

    def submit(self, *args):
        return self.run("submit", "--direct", *args).stdout.strip()

    def finish(self, id):
        self.run("task", "wait", id)
        return self.task(id)

    def export(self, *args):
        return [json.loads(line) for line in self.run("export", *args).stdout.splitlines()]

    def processes(self):
        """All that descend from its commands, orphans too. Redis overwrites its environment."""
        found = []
        for process in map(_process, psutil.pids()):
            with suppress(psutil.Error):
                if process and is_alive(process) and self._started(process):
                    found.append(process)
        return found

    def kill_everything(self):
        while left := self.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            wait_for(lambda: not any(map(is_alive, left)), "killed processes to end")
        for command in self._commands:
            command.wait()

    def _started(self, process):
        marked = process.environ().get(_MARK) == self.env[_MARK]
        folder = Path(process.cwd())
        embedded = folder.parent == self.folder and (folder / "redis" / "alive.lock").exists()
        return marked or embedded


def _process(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid)
