import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tasks import command

URL = "http://127.3.0.1:9/"  # never fetched
REFUSED = {
    "submit": "nothing to crawl",
    "submit htp://a.test": "htp://a.test",
    "submit --seeds absent.txt": "cannot read absent.txt",
    "submit --seeds .": "cannot read .",
    "submit --seeds empty.txt": "empty.txt has no URL",
    "submit --keyword tea": "takes URLs",
    f"submit {URL} --delay nan": "--delay",
    f"submit {URL} --delay=-1": "--delay",
    f"submit {URL} --max-pages 1e99": "--max-pages",
    f"submit {URL} --max-depth 1.5": "--max-depth",
    f"submit {URL} --include '('": "not a regular expression",
    f"submit {URL} --header broken": "Name: value",
    f"submit {URL} --webhook 'http://[x'": "--webhook",
    f"submit {URL} --every 0s": "shorter than one second",
    f"submit {URL} --queue absent": "no queue",
    f"submit {URL} --id ''": "cannot be a task id",
    f"submit {URL} --spider shop.py": "cannot read shop.py",
    f"submit {URL} --id '\udcff'": "not UTF-8",
    f"submit '{URL}\udcff'": "not UTF-8",
    "task pause '\udcff'": "not UTF-8",
    "task pause absent": "no task",
    "task cancel default": "task",
    "task wait default": "task",
    "task wait a --timeout nan": "--timeout",
    "task show ''": "no task",
    "retry --task absent": "no task",
    "queue add 'a b'": "cannot be a queue name",
    "queue list absent": "no queue",
    "queue log --finished=-1": "--finished",
    "status --domains 99999999999999999999": "--domains",
    "why ://": "://",
    "export --task absent": "no task",
    "export --format xml": "--format",
    "export --items --format warc": "WARC",
    "export --output pages.pb.gz": "gzip",
    "prune --older-than 30": "not a duration",
    "prune --older-than=-1d": "not a duration",
    "site add absent.yaml": "cannot read",
    "site add empty.txt": "empty.txt line 1",
    "site show absent": "no site",
    "site show absent --version 3": "no version 3",
    "site archive absent": "no site",
    f"site suggest {URL} --delay inf": "--delay",
    f"try {URL} --spider absent.py": "cannot read",
    f"try {URL} --spider '~nobody-here/a.py'": "cannot read",
    f"try {URL} --spider absent": "no spider",
    f"try {URL} --stage absent": "no stage",
    "demo --port 70000": "--port",
}
QUICK = ["status", f"submit {URL}", "task pause a", "queue list", "site list", f"why {URL}"]


def run(*arguments, **options):
    program = [sys.executable, "-m", "streamspider", *arguments]
    return subprocess.run(program, stderr=subprocess.PIPE, text=True, **options)


def test_bad_input_gets_its_cause_on_stderr_and_status_2(rig, cli):
    Path("empty.txt").touch()
    for line, cause in REFUSED.items():
        done = command(*shlex.split(line), *rig.flags)
        assert (done.status, done.out, cause in done.err) == (2, "", True), (line, done.err)
    assert cli("status", "--json").json["tasks"] == []


def test_a_mistyped_data_folder_is_not_created():
    for line in ["status", "export", "task pause a", "prune --older-than 1d", "submit htp://a"]:
        done = command(*line.split(), "--data", "typo")
        assert (done.status, len(done.err.splitlines())) == (2, 1), line
    assert list(Path().iterdir()) == []


def test_a_folder_or_file_that_cannot_be_written_is_named(cli):
    Path("file").touch()
    done = command("submit", URL, "--data", "file/data")
    assert done.status and "file/data" in done.err
    assert "cannot write absent/a.csv" in cli("export", "--output", "absent/a.csv", status=1).err
    assert "too long" in cli("export", "--output", "a" * 300, status=1).err


def test_without_redis_each_command_fails_with_one_sentence_and_no_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        redis = f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        for line in QUICK:
            done = command(*line.split(), "--redis", redis, "--store", "sqlite:///pages.db")
            assert (done.status, len(done.err.splitlines())) == (1, 1), line
            assert "does not answer" in done.err and "hunter2" not in done.err
    assert command("status", "--redis", "localhost").status == 2


def test_status_shows_what_redis_knows_when_there_is_no_store(rig):
    rig.submit(URL, id="a")
    status = command("status", "--json", "--redis", rig.redis.url).json
    assert [task["id"] for task in status["tasks"]] == ["a"]
    assert "finished tasks are not shown" in status["warnings"][0]


def test_quick_commands_import_nothing_heavy(rig):
    script = f"""
import sys
from streamspider.cli import main
def loaded(*lines):
    for line in lines:
        assert main([*line.split(), *sys.argv[1:]]) == 0
    heavy = {{"pyflink", "sqlalchemy", "requests", "trafilatura", "google.protobuf"}}
    return heavy & set(sys.modules)
assert not loaded("submit {URL}", "task pause a", "queue list", "site list")
assert loaded("status", "export", "why {URL}") == {{"sqlalchemy"}}
"""
    rig.submit(URL, id="a")
    subprocess.run([sys.executable, "-c", script, *rig.flags], check=True)


@pytest.mark.parametrize("sink", ["closed pipe", "ascii"])
def test_an_awkward_stdout_gives_no_traceback(rig, sink):
    rig.submit(URL, id="茶")
    if sink == "ascii":
        ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
        done = run("queue", "log", *rig.flags, stdout=subprocess.PIPE, env=ascii_only)
        assert "\\u8336" in done.stdout
    else:
        reader, writer = os.pipe()
        os.close(reader)
        done = run("queue", "list", *rig.flags, stdout=writer)
        os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
