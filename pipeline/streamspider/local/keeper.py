"""Stops the embedded Redis for a process that died without doing so, whatever killed it.

A shell waits on a pipe from that process, so Python is started only if there is work for it.
"""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_SCRIPT = """
while read -r line; do [ "$line" = dismissed ] && exit; server=$line; done
exec "$0" -P -m streamspider.local.redis "$1" "${server:-0}"
"""


class Keeper:
    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, sys.executable, folder],
            bufsize=0,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of the terminal's signals
        )

    def watch(self, server_pid: int) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(b"%d\n" % server_pid)

    def dismiss(self) -> None:
        self._process.communicate(b"dismissed\n")
