"""A new machine: installed outside the checkout, no Java, no Redis, an empty cache."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support.commands import Shell
from tests.support.programs import share_downloads
from tests.support.shared import ROOT

pytestmark = [pytest.mark.flink, pytest.mark.timeout(900)]


def uv(*words):
    subprocess.run([os.environ.get("UV", "uv"), *words], check=True, cwd=ROOT)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder / "dist")
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.large
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_brings_java_and_redis_and_crawls(tmp_path, demo, source):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--no-config", "--python", venv, source(tmp_path))
    check_first_crawl(tmp_path, venv, demo)


def test_the_wheel_holds_every_file_and_crawls_with_borrowed_dependencies(tmp_path, demo):
    built, venv, source = wheel(tmp_path), tmp_path / "venv", ROOT / "pipeline"
    files = {str(path.relative_to(source)) for path in source.rglob("*.*") if path.is_file()}
    with zipfile.ZipFile(built) as archive:
        assert {name for name in files if "__pycache__" not in name} <= set(archive.namelist())
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--no-config", "--no-deps", "--python", venv, built)
    # Python reads no .pth files in a borrowed folder, so the checkout stays out of reach.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    share_downloads(tmp_path / "cache")
    check_first_crawl(tmp_path, venv, demo)


def check_first_crawl(tmp_path, venv, demo):
    tools = tmp_path / "bin"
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
