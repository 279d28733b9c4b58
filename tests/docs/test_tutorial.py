"""The tutorial's own files and commands, in their order, must print what the page shows."""

import os
import re

import pytest

from tests.support.commands import PROGRAM, Shell
from tests.support.shared import ROOT
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.flink, pytest.mark.timeout(900)]

# A fenced block, with the name of its file if the sentence before it ends in "as `NAME`:".
BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
VARYING = re.compile(
    r"crawl-[\d-]+-\w{8}|\d{8}T\d{6}Z|\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d|127\.0\.0\.1:\d+"
)
SERVERS = ("streamspider demo", "streamspider run")


def shows(shown, printed):
    """Whether they agree but for ids, times and ports. A line `...` stands for any lines."""
    parts = VARYING.sub("*", shown).split("...\n")
    printed = VARYING.sub("*", printed.lstrip("\ufeff"))
    return bool(re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), printed))


class Reader:
    """Someone who follows the page. Servers get free ports, as other tests run beside this one."""

    def __init__(self, shell):
        self.shell, self.demo, self.servers, self.steps = shell, "", [], 0

    def save(self, name, text):
        path = self.shell.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.localised(text))

    def type(self, line, shown):
        if line.startswith(SERVERS):
            server = self.shell.start("-c", f"exec {line} --port 0 2>&1")
            self.servers.append(server)
            wait_for(lambda: server.status is not None or "Ctrl-C." in server.stdout, line, 240)
            printed = server.stdout
            self.demo = self.demo or printed.split()[0]
        else:
            script = f"set -o pipefail; exec 2>&1; {self.localised(line)}"
            command = self.shell.start("-c", script)
            assert command.wait() == 0, f"$ {line}\n{command.stdout}"
            printed = command.stdout
        assert shows(shown, printed), f"$ {line}\n{printed}"
        self.steps += 1

    def localised(self, text):
        return text.replace("http://127.0.0.1:8765/", self.demo)


def test_each_step_prints_what_the_tutorial_shows(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    with Shell(tmp_path, "bash", PATH=path) as shell:
        reader = Reader(shell)
        for name, language, text in BLOCK.findall(page):
            if language == "console":
                for line, shown in STEP.findall(text):
                    reader.type(line, shown)
            else:
                reader.save(name, text)
        assert reader.steps == page.count("\n$ ") > 10
        assert len((tmp_path / "articles.jsonl").read_text().splitlines()) == 6

        for server in reader.servers:
            server.ctrl_c()
            server.wait()
        assert shell.processes() == []
