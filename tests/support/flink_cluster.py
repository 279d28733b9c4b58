"""A real standalone Flink cluster, started from flink-conf/ on free loopback ports."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests
import yaml

from streamspider.local.programs import ensure_program
from tests.support.ports import free_port
from tests.support.shared import ROOT
from tests.support.waiting import wait_for

FLINK_BIN = Path(importlib.util.find_spec("pyflink").origin).with_name("bin")
APPLICATION = ROOT / "jobs" / "crawl-application.sh"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def python_workers(ancestor):
    """The ids of the Python workers below a TaskManager, or below a command with a local job."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(ancestor).children(recursive=True):
            with suppress(psutil.Error):
                words = process.cmdline()
                forked = (
                    "streamspider.flink.local.workers" in words
                    and process.parent().cmdline() == words
                )
                if forked or "pyflink.fn_execution.beam.beam_boot" in words:
                    found.append(process.pid)
    return found


class FlinkCluster:
    """`with FlinkCluster(folder) as cluster:`. `settings` override those of config.yaml.

    With `application`, its flags and variables, the JobManager is jobs/crawl-application.sh.
    """

    def __init__(self, folder, taskmanagers=2, settings=None, application=None):
        self.folder = Path(folder)
        self.logs = self.folder / "logs"
        self.url = f"http://127.0.0.1:{free_port()}"
        self.taskmanagers = []
        self._count = taskmanagers
        self._settings = settings or {}
        self._application = application
        self._processes = []

    def __enter__(self):
        try:
            self._configure()
            self._start_jobmanager()
            for _ in range(self._count):
                self.taskmanagers.append(self._start("taskmanager", _script("taskmanager")))
            wait_for(lambda: len(self._registered()) == self._count, "the cluster to start", 240)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, 9)  # its own group, with its workers
            process.wait()

    def flink(self, *args, env=None):
        """Runs the real `flink` command, and gives the finished process."""
        return subprocess.run(
            [FLINK_BIN / "flink", *map(str, args)],
            env=self._env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )

    def run(self, script, *args, flink_args=(), env=None):
        """Submits a script with `flink run -d`, and gives the job's id."""
        done = self.flink("run", "-d", *flink_args, "-py", script, *args, env=env)
        submitted = re.search(r"JobID (\w{32})", done.stdout)
        assert done.returncode == 0 and submitted, done.stdout + done.stderr
        return submitted[1]

    def cancel(self, job):
        self.rest(f"/jobs/{job}?mode=cancel", "PATCH")
        wait_for(lambda: self.rest(f"/jobs/{job}")["state"] == "CANCELED", "the job to cancel")

    def start_taskmanager(self, machine=(), host=None):
        """Adds a TaskManager, waits until it has joined, and gives its index."""
        before = self._registered()
        names = ("taskmanager.host", "taskmanager.bind-host") if host else ()
        words = [*machine, *_script("taskmanager"), *(f"-D{name}={host}" for name in names)]
        self.taskmanagers.append(self._start("taskmanager", words))
        wait_for(lambda: self._registered() - before, "the TaskManager to join", 240)
        return len(self.taskmanagers) - 1

    def restart_jobmanager(self):
        """`kill -9` of the JVM alone, and then the same command again."""
        self._jobmanager.kill()
        self._jobmanager.wait()
        self._start_jobmanager()

    @contextmanager
    def supervised(self):
        """Inside, a TaskManager that ends is started again, as a service manager would."""
        done = threading.Event()

        def supervise():
            while not done.wait(1):
                for index, process in enumerate(self.taskmanagers):
                    if process.poll() is not None:
                        self.taskmanagers[index] = self._start("taskmanager", process.args)

        (thread := threading.Thread(target=supervise)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def kill_taskmanager(self, index):
        """`kill -9` of the JVM alone."""
        self.taskmanagers[index].kill()
        self.taskmanagers[index].wait()

    def python_workers(self, index=None):
        chosen = self.taskmanagers if index is None else [self.taskmanagers[index]]
        return [pid for jvm in chosen if jvm.poll() is None for pid in python_workers(jvm.pid)]

    def rest(self, path, method="GET", json=None):
        with requests.Session() as session:
            session.trust_env = False
            response = session.request(method, self.url + path, json=json, timeout=30)
        response.raise_for_status()
        return response.json()

    def completed_checkpoints(self, job):
        return self.rest(f"/jobs/{job}/checkpoints")["counts"]["completed"]

    def _registered(self):
        assert self._jobmanager.poll() is None, f"the JobManager ended: see {self.logs}"
        with suppress(requests.RequestException):
            return {each["id"] for each in self.rest("/taskmanagers")["taskmanagers"]}
        return set()

    def _configure(self):
        conf, temporary = self.folder / "conf", self.folder / "tmp"
        shutil.copytree(ROOT / "flink-conf", conf)
        self.logs.mkdir()
        temporary.mkdir()
        settings = yaml.safe_load((conf / "config.yaml").read_text()) | {
            "rest.port": int(self.url.rpartition(":")[2]),
            "jobmanager.rpc.port": free_port(),
            "blob.server.port": 0,
            "taskmanager.rpc.port": 0,
            "taskmanager.data.bind-port": 0,
            "metrics.internal.query-service.port": 0,
            "io.tmp.dirs": str(temporary),
        }
        (conf / "config.yaml").write_text(yaml.safe_dump(settings | self._settings, width=10**6))
        java = ensure_program("java")
        self._env = os.environ | {
            "FLINK_CONF_DIR": str(conf),
            "FLINK_LOG_DIR": str(self.logs),
            "FLINK_PID_DIR": str(temporary),
            "JAVA_HOME": str(java.resolve().parent.parent),
            "JVM_ARGS": f"{QUICK_START} -Djava.io.tmpdir={temporary}",
            # As under `uv run`: `flink run` starts the first `python` on PATH.
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }

    def _start_jobmanager(self):
        if self._application is None:
            self._jobmanager = self._start("jobmanager", _script("jobmanager"))
        else:
            flags, env = self._application
            self._jobmanager = self._start("jobmanager", [APPLICATION, *flags], env)

    def _start(self, role, words, env=None):
        name = f"{role}{len(self._processes)}"
        with (self.logs / f"{name}.out").open("wb") as output:
            process = subprocess.Popen(
                list(map(str, words)),
                env=self._env | {"FLINK_IDENT_STRING": name} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        self._processes.append(process)
        return process


def _script(role):
    return [FLINK_BIN / f"{role}.sh", "start-foreground"]
