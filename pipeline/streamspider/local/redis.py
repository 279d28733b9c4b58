"""The embedded Redis of a data folder, shared by all commands that use the folder.

Three locks, which the system frees when their holders die, keep it in order: `turn` is held while
starting or stopping, `users` is shared by every command, and `alive` is held by the server itself.
"""

from __future__ import annotations

import fcntl
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from streamspider.errors import RedisUnavailableError, StreamspiderError
from streamspider.local.files import full_disk_warning, locked, open_lock, try_lock, writing_to
from streamspider.local.keeper import Keeper
from streamspider.local.logs import rotate
from streamspider.local.programs import ensure_program

_SOCKET = "redis.sock"
_MAX_SOCKET_PATH = 103  # bytes, on macOS; Linux allows 107
_PATIENCE = 20.0  # seconds without any answer; loading may take as long as it needs
# Paths are relative to the data folder, whose own path may be too long for a socket.
_SETTINGS = {
    "port": "0",
    "unixsocket": _SOCKET,
    "unixsocketperm": "600",
    "pidfile": "redis/pid",
    "logfile": "",
    "save": "",
    "appendonly": "yes",
    "appenddirname": "redis",
    "aof-load-truncated": "yes",
    "maxmemory-policy": "noeviction",
}


@contextmanager
def embedded_redis(folder: Path) -> Iterator[str]:
    """Keeps Redis running on the folder's socket, and gives its URL."""
    folder = folder.absolute()
    with ExitStack() as stack:
        with writing_to(folder):
            (folder / "redis").mkdir(mode=0o700, exist_ok=True)
            (folder / "logs").mkdir(mode=0o700, exist_ok=True)
            keeper = Keeper(folder)
            stack.callback(keeper.dismiss)
            server = _Server(folder, stack.enter_context(_short_path(folder)) / _SOCKET)
            users = stack.enter_context(open_lock(folder / "redis" / "users.lock"))
            stack.callback(server.leave, users)
            server.join(users, keeper)
        threading.Thread(
            target=server.revive, args=(users, keeper), name="embedded-redis", daemon=True
        ).start()
        yield f"unix://{quote(str(server.address))}"


def _own_turn(folder: Path) -> AbstractContextManager[None]:
    """No other command starts or stops the folder's Redis meanwhile."""
    return locked(folder / "redis" / "turn.lock")


@contextmanager
def _short_path(folder: Path) -> Iterator[Path]:
    if len(os.fsencode(folder / _SOCKET)) <= _MAX_SOCKET_PATH:
        yield folder
        return
    # Not TMPDIR, which may be long as well.
    with tempfile.TemporaryDirectory(prefix="streamspider-", dir="/tmp") as private:
        link = Path(private, "data")
        link.symlink_to(folder)
        yield link


class _Server:
    def __init__(self, folder: Path, address: Path, pid: int = 0) -> None:
        self.address, self._pid = address, pid
        self._folder = folder
        self._files = folder / "redis"
        self._log = folder / "logs" / "redis.log"
        self._left = threading.Event()

    def join(self, users: BinaryIO, keeper: Keeper) -> None:
        with _own_turn(self._folder):
            fcntl.flock(users, fcntl.LOCK_SH)
            self._ensure_running()
            self._note_pid(keeper)

    def revive(self, users: BinaryIO, keeper: Keeper) -> None:
        """Starts the server again if it is killed while in use."""
        while not self._left.wait(1):
            with suppress(OSError, StreamspiderError), _own_turn(self._folder):
                if not self._left.is_set() and not self._is_stranded(users):
                    if not self._alive():
                        self._ensure_running()
                    self._note_pid(keeper)

    def leave(self, users: BinaryIO) -> None:
        self._left.set()
        if self._is_stranded(users):
            self.terminate()
            return
        with suppress(OSError), _own_turn(self._folder), users:
            if try_lock(users):
                deadline = time.monotonic() + _PATIENCE
                while self._alive() and time.monotonic() < deadline:
                    self._ask(b"SHUTDOWN")  # again and again, since it may not listen yet
                    time.sleep(0.002)
                if self._alive():
                    self.terminate()

    def terminate(self) -> None:
        """For a server that its socket does not lead to."""
        import psutil

        with suppress(psutil.Error):
            if self._pid and re.match("redis|valkey", (server := psutil.Process(self._pid)).name()):
                server.terminate()
                server.wait(_PATIENCE)

    def _is_stranded(self, users: BinaryIO) -> bool:
        """Whether the folder was deleted or moved. One in its place has another server."""
        try:
            return not os.path.samestat(
                os.fstat(users.fileno()), os.stat(self._files / "users.lock")
            )
        except OSError:
            return True

    def _note_pid(self, keeper: Keeper) -> None:
        found = re.search(rb"process_id:(\d+)", self._ask(b"INFO server"))
        if found and int(found[1]) != self._pid:
            self._pid = int(found[1])
            keeper.watch(self._pid)

    def _ensure_running(self) -> None:
        started = False
        deadline = time.monotonic() + _PATIENCE
        # MISCONF means a full disk. The server runs, and the commands that it refuses say so.
        while not (answer := self._ask(b"PING")).startswith((b"+PONG", b"-MISCONF")):
            if answer.startswith((b"-LOADING", b"-BUSY")):
                deadline = time.monotonic() + _PATIENCE
                time.sleep(0.02)
            elif not self._alive():
                if started:
                    why = full_disk_warning(self._folder) or f"see {self._log}"
                    raise RedisUnavailableError(f"the embedded Redis did not start: {why}")
                self._start()
                started = True
            elif time.monotonic() > deadline:
                raise RedisUnavailableError(
                    f"the embedded Redis runs but does not answer on {self._folder / _SOCKET}: "
                    f"end the process whose id is in {self._files / 'pid'} and try again"
                )
            time.sleep(0.002)

    def _start(self) -> None:
        command = [str(ensure_program("redis-server"))]
        for name, value in _SETTINGS.items():
            command += [f"--{name}", value]
        rotate(self._log)
        with open_lock(self._files / "alive.lock") as alive, self._log.open("ab") as log:
            fcntl.flock(alive, fcntl.LOCK_EX)
            for path in self._files.glob("*.incr.aof"):
                _trim_zeros(path)
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | {"LC_ALL": "C"},  # Redis exits if the locale is not installed
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[alive.fileno()],
                start_new_session=True,  # out of reach of Ctrl-C
                umask=0o077,
            )
        threading.Thread(target=process.wait, name="redis-reaper", daemon=True).start()

    def _alive(self) -> bool:
        with open_lock(self._files / "alive.lock") as alive:
            return not try_lock(alive)

    def _ask(self, command: bytes) -> bytes:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(str(self.address))
            connection.sendall(command + b"\r\n")
            return connection.recv(4096).strip()
        return b""


def _trim_zeros(path: Path) -> None:
    """Redis forgives a last command that is cut short, but not the zeros a power cut can leave."""
    with path.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 4096))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        if end < size:
            file.truncate(end)


def _leave_for_the_dead(folder: Path, pid: int) -> None:
    with _short_path(folder) as short:
        server = _Server(folder, short / _SOCKET, pid)
        try:
            server.leave(open_lock(folder / "redis" / "users.lock"))
        except FileNotFoundError:
            server.terminate()


if __name__ == "__main__":  # run by a Keeper
    _leave_for_the_dead(Path(sys.argv[1]), int(sys.argv[2]))
