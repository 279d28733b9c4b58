"""The process that runs a local job: `python -m ... JAVA LOG_FOLDER`, started by LocalJob.

    command > host > JVM
                   > fork server > workers

It reads the job's configuration from standard input. Anything further there, or the end of the
input because the command was killed, stops the job.
"""

from __future__ import annotations

import fcntl
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

import psutil

from streamspider.errors import StreamspiderError
from streamspider.flink.lifetime import CLOSE_SECONDS
from streamspider.flink.local import scratch
from streamspider.flink.local.class_archive import ClassArchive
from streamspider.flink.local.jvm import Jvm
from streamspider.local.logs import LogPipe

_STARTING_POLL_SECONDS = 0.5  # less than the restart delay, so that every restart is seen
_POLL_SECONDS = 2.0


class _Host:
    def __init__(self, java: Path, logs: Path) -> None:
        self._scratch = Path(os.environ[scratch.VARIABLE])
        # systemd's cleaner of old temporary files spares a locked folder.
        fcntl.flock(os.open(self._scratch, os.O_RDONLY), fcntl.LOCK_SH)
        self._flink_log = LogPipe(logs / "flink.log")
        self._crawl_log = LogPipe(logs / "crawl.log")
        self._archive = ClassArchive(java, self._scratch)
        self._jvm = Jvm(java, self._scratch, self._archive.flags, self._flink_log.descriptor)
        with socket.socket(socket.AF_UNIX) as listener:
            with chdir(self._scratch):  # the whole path may be too long for a socket
                listener.bind("workers.sock")
            listener.listen(socket.SOMAXCONN)
            self._fork_server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "streamspider.flink.local.workers",
                    str(listener.fileno()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=self._crawl_log.descriptor,
                stderr=self._crawl_log.descriptor,
                pass_fds=[listener.fileno()],
            )

    def run(self, config: Any) -> None:
        try:
            self._run(config)
        except StreamspiderError as error:
            scratch.report("failed", str(error))
        except Exception:
            traceback.print_exc()
            scratch.report("failed", "Flink refused it")
        self._jvm.process.kill()

    def _run(self, config: Any) -> None:
        from streamspider.flink.local.minicluster import MiniCluster

        cluster = MiniCluster(self._jvm.gateway_port(), config)
        scratch.report("submitted", cluster.web_url)
        print(f"Flink's web UI is at {cluster.web_url}", flush=True)
        self._archive.build_later()
        before, started = "", False
        while (state := cluster.state()) not in ("GONE", "FAILED", "CANCELED", "FINISHED"):
            if self._fork_server.poll() is not None:
                raise StreamspiderError("the process that starts workers ended, as crawl.log shows")
            if state == "RESTARTING" and before != state:
                scratch.report("restarting")
            before = state
            started = started or scratch.reported("opened")
            time.sleep(_POLL_SECONDS if started else _STARTING_POLL_SECONDS)
        raise StreamspiderError("Flink ended, or was killed")

    def stop(self) -> None:
        # Flink holds nothing to save. Workers see it go, finish their step and close their parts.
        self._jvm.process.kill()
        self._archive.abandon()
        self._jvm.process.wait()
        deadline = time.monotonic() + CLOSE_SECONDS + 0.5
        with suppress(psutil.Error):
            while psutil.Process(self._fork_server.pid).children() and time.monotonic() < deadline:
                time.sleep(0.01)
        self._fork_server.kill()
        self._fork_server.wait()
        self._flink_log.close()
        self._crawl_log.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def main() -> None:
    try:
        host = _Host(Path(sys.argv[1]), Path(sys.argv[2]))
        try:
            config = pickle.load(sys.stdin.buffer)
            threading.Thread(target=host.run, args=(config,), daemon=True).start()
            sys.stdin.buffer.read(1)
        finally:
            host.stop()
    except Exception:
        traceback.print_exc()
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)  # our own group: whatever is left of the job


if __name__ == "__main__":
    main()
