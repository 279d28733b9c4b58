"""Imports what a worker needs while the JVM starts, then forks a worker whenever Flink wants one.

So the imports are paid once and their memory is shared, and a crashed worker is soon replaced.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import logging
import os
import signal
import socket
import sys
from contextlib import suppress

from streamspider.flink import compat, lifetime

_log = logging.getLogger("streamspider")

_PARTS = ("worker.leaser", "worker.crawler", "worker.recorder", "director.director")


def serve(listener: socket.socket) -> None:
    _log_to_stderr()
    _import_ahead()
    signal.signal(signal.SIGCHLD, _reap)
    while True:
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                try:
                    listener.close()
                    _be_worker(connection)
                except BaseException as error:
                    _log.info("the worker lost its JVM (%s)", type(error).__name__)
                finally:
                    lifetime.end_process()


def _log_to_stderr() -> None:
    # A stream of our own, since PyFlink reroutes sys.stderr through the JVM.
    stream = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler(stream)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    _log.propagate = False
    faulthandler.enable(stream)


def _import_ahead() -> None:
    gc.disable()
    compat.import_worker_modules()
    for name in ("flink.operators", *_PARTS):
        with suppress(Exception):  # the operator that needs it reports the error
            importlib.import_module(f"streamspider.{name}")
    gc.freeze()  # the workers' collections then skip, and do not copy, all of the above
    gc.enable()


def _be_worker(connection: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, (jvm_pipe,), _, _ = socket.recv_fds(connection, 1, 1)
    os.dup2(jvm_pipe, 0)
    os.close(jvm_pipe)
    with connection.makefile("rb") as request:
        sys.argv, environment = json.load(request)
    os.environ.update(environment)
    _log.info("worker process started")
    compat.run_worker()


def _reap(signal_number: int, frame: object) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if code := os.waitstatus_to_exitcode(ended[1]):
                how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
                with suppress(RuntimeError):  # a second signal came while this one was logged
                    _log.warning("worker process %d ended: %s", ended[0], how)
