import subprocess
import sys

import pytest

from streamspider.errors import StreamspiderError
from streamspider.local.programs import ensure_program, find_program, install_conda
from tests.support.programs import share_downloads


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """An empty PATH and cache; the result puts a program that prints one line on PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)

    def add(name, line):
        program = tmp_path / "bin" / name
        program.write_text(f"#!/bin/sh\necho '{line}'\n")
        program.chmod(0o755)
        return program

    return add


@pytest.mark.parametrize(
    ("version", "suits"),
    [("1.8.0_402", False), ("11.0.2", True), ("17", True), ("21.0.5", True), ("25", False)],
)
def test_only_java_11_to_21_suits(machine, version, suits):
    java = machine("java", f'openjdk version "{version}" 2024-01-16')
    assert find_program("java") == (java if suits else None)


def test_the_release_file_spares_starting_java(machine, tmp_path):
    java = machine("java", "says nothing of its version")
    (tmp_path / "release").write_text('JAVA_VERSION="17.0.9"\n')
    assert ensure_program("java") == java


def test_valkey_stands_in_for_a_redis_that_is_too_old(machine):
    machine("redis-server", "Redis server v=6.2.14 sha=0")
    assert find_program("redis-server") is None
    valkey = machine("valkey-server", "Valkey server v=8.0.1 sha=0")
    assert find_program("redis-server") == valkey


def test_a_cache_that_cannot_be_written_gives_one_sentence(machine, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(StreamspiderError, match=r"XDG_CACHE_HOME.*, or put Java 11 to 21 on PATH$"):
        ensure_program("java")


def test_what_is_installed_is_found_without_the_installer():
    ensure_program("redis-server")
    code = (
        "import sys; from streamspider.local.programs import ensure_program;"
        "ensure_program('redis-server'); sys.exit('rattler' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("downloads", ["kept", pytest.param("anew", marks=pytest.mark.large)])
def test_two_installs_at_once_download_once_and_an_interrupted_one_is_redone(
    machine, tmp_path, downloads
):
    if downloads == "kept":
        share_downloads(tmp_path / "cache")
    code = "from streamspider.local.programs import *; ensure_program('redis-server')"
    both = [subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) for _ in "ab"]
    assert sum(b"Installing" in one.communicate()[1] for one in both) == 1
    server = find_program("redis-server")
    server.unlink()
    (server.parent.parent / ".complete").unlink()
    assert install_conda(["redis-server 7.2.*"], "redis-server") == server.parent.parent
    assert b"v=7.2." in subprocess.check_output([server, "--version"])
