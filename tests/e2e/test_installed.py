"""A new machine: installed outside the checkout, no Java, no Redis, an empty cache."""

import shutil
import subprocess
import sys

import pytest

from tests.support.commands import Shell
from tests.support.shared import ROOT

pytestmark = [pytest.mark.flink, pytest.mark.large, pytest.mark.timeout(900)]


def uv(*words):
    subprocess.run(["uv", *words], check=True, cwd=ROOT)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder / "dist")
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_brings_java_and_redis_and_crawls(tmp_path, demo, source):
    venv, tools = tmp_path / "venv", tmp_path / "bin"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--no-config", "--python", venv, source(tmp_path))
    tools.mkdir()
    for name in ("sh", "bash"):
        (tools / name).symlink_to(shutil.which(name))
    env = {"PATH": str(tools), "JAVA_HOME": "", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    with Shell(tmp_path / "work", venv / "bin" / "streamspider", **env) as shell:
        crawl = shell.run("crawl", demo, "--delay", 0, timeout=600)
        print(crawl.stderr)
        assert "Installing openjdk" in crawl.stderr and "Installing redis-server" in crawl.stderr
        assert [row["status"] for row in shell.export()] == [200] * 9
        assert shell.processes() == []
