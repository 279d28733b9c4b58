"""The test web: generated news sites that judge their crawler."""

import json
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

from tests.support.ports import free_port

FAULTS = ("missing", "repeats", "disallowed", "before_robots", "not_found", "offsite")


class GeneratedWeb:
    """`with GeneratedWeb(folder, sites=5, crawl_delay=0.5) as web:`; options are its flags."""

    def __init__(self, folder, **options):
        self.port = free_port()
        self.seeds = folder / f"seeds-{self.port}.txt"
        self._command = [sys.executable, "-B", Path(__file__).with_name("server.py")]
        for name, value in {"port": self.port, "seeds": self.seeds, **options}.items():
            self._command += [f"--{name.replace('_', '-')}", str(value)]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.PIPE)
        if not self._process.stdout.readline().startswith(b"ready"):
            self.__exit__()
            raise RuntimeError("the test web did not start")
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.communicate()

    def report(self):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET", "/report")
            return json.load(connection.getresponse())
        finally:
            connection.close()

    def faults(self):
        """Empty after a correct crawl."""
        report = self.report()
        return {name: report[name] for name in FAULTS if report[name]}
