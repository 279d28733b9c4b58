"""Real proxy programs on loopback."""

import os
import shutil
import socket
import subprocess
import time

import pytest

from tests.support.ports import free_port

USER, PASSWORD = "crawler", "s3cretword"


class Proxy:
    """`kind` is "http" (tinyproxy) or "socks5" (microsocks). It can be stopped and restarted.

    An "http" one can send everything on through `upstream`, a "socks5" one.
    """

    def __init__(self, kind, folder, upstream=None):
        self.kind, self.port = kind, free_port()
        name = {"http": "tinyproxy", "socks5": "microsocks"}[kind]
        if not shutil.which(name):
            report = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
            report(f"{name} is not installed")
        if kind == "http":
            config = folder / f"tinyproxy-{self.port}.conf"
            config.write_text(
                f"Port {self.port}\nListen 127.0.0.1\nTimeout 30\nBasicAuth {USER} {PASSWORD}\n"
                f'ViaProxyName "proxy-{self.port}"\n'
                + (f"Upstream socks5 {upstream.url().partition('//')[2]}\n" if upstream else "")
            )
            self._command = [name, "-d", "-c", str(config)]
        else:
            self._command = [name, "-i", "127.0.0.1", "-p", str(self.port)]
            self._command += ["-u", USER, "-P", PASSWORD]

    def url(self, password=PASSWORD):
        return f"{self.kind}://{USER}:{password}@127.0.0.1:{self.port}"

    def start(self):
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        deadline = time.monotonic() + 10
        while True:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except OSError:
                assert self.process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)

    def stop(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
