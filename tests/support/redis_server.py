"""A real redis-server on a free loopback port."""

import os
import subprocess
import time
from pathlib import Path

import redis

from streamspider.local.programs import ensure_program
from tests.support.ports import free_port


class RedisServer:
    """`with RedisServer(folder, "--appendonly", "yes") as server:`; keeps nothing unless asked."""

    def __init__(self, folder, *extra_args):
        self.folder = Path(folder)
        self.port = free_port()
        self._program = ensure_program("redis-server")
        self._extra_args = [str(arg) for arg in extra_args]
        self.config = []  # lines of a configuration file, which a Sentinel must have
        self._process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    @property
    def pid(self):
        return self._process.pid

    def client(self, **options):
        return redis.Redis.from_url(self.url, **options)

    def cli(self, *args, input=None):
        """What the real redis-cli prints, without the last line break."""
        program = self._program.with_name(self._program.name.replace("-server", "-cli"))
        done = subprocess.run(
            [program, "-h", "127.0.0.1", "-p", str(self.port), *map(str, args)],
            input=input.encode() if isinstance(input, str) else input or b"",
            capture_output=True,
            check=True,
            timeout=60,
        )
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def start(self):
        """Starts the server, on the same port and files as before, and waits until it serves."""
        if self._process and self._process.poll() is None:
            return self
        self.folder.mkdir(parents=True, exist_ok=True)
        log = self.folder / "redis.log"
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        file = self.folder / "redis.conf"
        if self.config and not file.exists():
            file.write_text("\n".join(self.config))
        settings = [file] if self.config else ["--save", ""]
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._program, *settings, *address, *self._extra_args],
                cwd=self.folder,
                env=os.environ | {"LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 60
        while not self._serves():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.005)
        return self

    def stop(self):
        """Shuts down in good order."""
        self._process.terminate()
        self._process.wait(60)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _serves(self):
        try:
            with self.client(socket_timeout=5) as client:
                return client.ping()
        except redis.AuthenticationError:
            return True
        except (redis.ConnectionError, redis.TimeoutError):
            return False
