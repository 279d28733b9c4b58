"""The process from which a local job's workers are forked: `python -m ... SOCKET_DESCRIPTOR`."""

from __future__ import annotations

import os
import socket
import sys
from pathlib import Path

from streamspider.errors import StreamspiderError
from streamspider.flink import lifetime
from streamspider.flink.local import forkserver
from streamspider.flink.local.capture import capture_output
from streamspider.flink.local.scratch import VARIABLE, report


def _report_open(operator: str, error: Exception | None) -> None:
    if error is None:
        report("opened", operator)
    elif isinstance(error, StreamspiderError):
        report("not opened", str(error).partition("\n")[0])
    else:  # its text was not written for users, and might hold a password
        report("not opened", f"{operator} raised {type(error).__name__}")


if __name__ == "__main__":
    lifetime.preparations.append(lambda: capture_output(Path(os.environ[VARIABLE])))
    lifetime.open_listeners.append(_report_open)
    forkserver.serve(socket.socket(fileno=int(sys.argv[1])))
