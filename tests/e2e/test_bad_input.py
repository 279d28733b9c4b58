"""What goes wrong before a crawl: one sentence, no stack trace, no hang, nothing left running."""

import socket

import pytest

from tests.support.redis_server import RedisServer


def refusal(shell, *args, status=1, **env):
    command = shell.run(*args, status=status, timeout=60, **env)
    lines = command.stderr.splitlines()
    (sentence,) = [line for line in lines if not line.startswith(("Starting ", "[0:"))]
    assert sentence.startswith("streamspider: ")
    assert shell.processes() == []
    return sentence


@pytest.mark.parametrize("command", ["crawl", "run", "status"])
def test_no_redis(shell, site, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        extra = {"crawl": [site.url()], "run": ["--no-web"], "status": []}[command]
        sentence = refusal(shell, command, *extra, "--redis", f"redis://:hunter2@{address}")
    assert address in sentence and "hunter2" not in sentence


def test_a_wrong_java_that_cannot_be_replaced(shell, site, tmp_path):
    java = tmp_path / "jdk" / "bin" / "java"
    java.parent.mkdir(parents=True)
    java.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
    java.chmod(0o755)
    env = {"JAVA_HOME": str(tmp_path / "jdk"), "PATH": str(java.parent)}
    with RedisServer(tmp_path / "redis") as redis:
        arguments = ["crawl", site.url(), "--redis", redis.url]
        sentence = refusal(shell, *arguments, XDG_CACHE_HOME=str(java / "cache"), **env)
    assert "Java 11 to 21" in sentence


def test_a_folder_that_cannot_be_written(shell, site, tmp_path):
    (tmp_path / "file").touch()  # no permission would stop root
    sentence = refusal(shell, "crawl", site.url(), "--data", "file/data")
    assert "file/data" in sentence


def test_a_job_that_cannot_start(shell, site):
    sentence = refusal(shell, "crawl", site.url(), JAVA_TOOL_OPTIONS="-Xmx1m")
    assert "could not start" in sentence and "flink.log" in sentence
    assert site.visits == []


def test_a_ca_file_without_a_certificate(shell, site, tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    sentence = refusal(shell, "crawl", site.url(), "--ca-file", "ca.pem", status=2)
    assert "ca.pem holds no certificate" in sentence


def test_commands_that_need_no_jvm_do_not_import_flink(shell, site):
    url = site.page("/", "<title>home</title>")
    for words in (
        ["submit", url, "--id", "first"],
        ["status"],
        ["export"],
        ["why", url],
        ["task", "pause", "first"],
        ["queue", "list"],
        ["site", "list"],
        ["try", url],
    ):
        imports = shell.run(*words, PYTHONPROFILEIMPORTTIME="1").stderr
        assert "streamspider.cli" in imports
        assert not any(name in imports for name in ("pyflink", "apache_beam", "py4j")), words
