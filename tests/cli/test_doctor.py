"""`doctor`, and the two commands that serve the dashboard, as a user runs them."""

import contextlib
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamspider.cli.main import main
from streamspider.config.settings import WebOptions
from tests.support.crawling import Rig
from tests.support.waiting import wait_for
from tests.support.webserver import Drip
from tests.web.serving import Dashboard, publish_gazette


@pytest.fixture
def doctor(capsys):
    """Gives the exit status, and each subject's level and text."""

    def ask(*flags):
        status = main(["doctor", *map(str, flags)])
        lines = (line.split(None, 2) for line in capsys.readouterr().out.splitlines())
        return status, {subject: f"{level}: {text}" for level, subject, text in lines}

    return ask


@contextlib.contextmanager
def started(folder, *arguments):
    """Gives a function that waits for a pattern in the command's output. Ends it with Ctrl-C."""
    log = folder / "output.txt"
    with log.open("w") as output:
        command = [sys.executable, "-m", "streamspider", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=output)

    def said(pattern):
        wait_for(
            lambda: re.search(pattern, log.read_text()) or process.poll() is not None, timeout=200
        )
        assert process.poll() is None, log.read_text()
        return re.search(pattern, log.read_text())[1]

    try:
        yield said
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(60)
    assert status == 130 and "Traceback" not in log.read_text()


def test_a_sound_set_up_has_no_problem(tmp_path, doctor):
    with Rig(tmp_path, "--appendonly", "yes") as rig:
        rig.start(workers=2)
        wait_for(lambda: len(rig.client.status().workers) == 2)
        status, lines = doctor(*rig.flags)
    assert status == 0 and lines["Workers"] == "ok: 2 live"
    assert re.match(r"ok: \d+\.\d+\.\d+ at 127.0.0.1", lines["Redis"])
    assert lines["Persistence"].startswith("ok") and "noeviction" in lines["Memory"]


def test_each_trouble_comes_with_its_next_step(rig, doctor):
    lines = doctor(*rig.flags)[1]
    assert re.match("warning.*appendonly yes", lines["Persistence"])
    assert lines["Workers"].startswith("warning")
    rig.submit("http://a.test/")
    status, lines = doctor(*rig.flags)
    assert status == 1 and re.match("problem.*streamspider run", lines["Workers"])
    rig.redis.cli("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert re.match("problem.*allkeys-lru: set it to noeviction", doctor(*rig.flags)[1]["Redis"])


def test_servers_that_are_down_are_all_named_without_passwords(tmp_path, doctor, site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"me:hunter2@127.0.0.1:{deaf.getsockname()[1]}"
        flags = ["--redis", f"redis://{nowhere}", "--store", f"mysql://{nowhere}/crawl"]
        status, lines = doctor(*flags, "--flink", nowhere)
    assert status == 1 and "hunter2" not in str(lines)
    assert all(lines[subject].startswith("problem") for subject in ("Redis", "Store", "Flink"))
    assert "not answer as Flink" in doctor("--data", tmp_path, "--flink", site.url())[1]["Flink"]
    assert doctor("--flink", "ftp://127.0.0.1") == (2, {})


def test_it_installs_and_creates_nothing(tmp_path, doctor, monkeypatch):
    doctor("--data", tmp_path / "data")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    status, lines = doctor("--data", tmp_path / "data")
    assert status == 1 and "no Java" in lines["Java"] and "no redis-server" in lines["Redis"]
    assert list(tmp_path.iterdir()) == []


def test_web_serves_a_data_folder_and_stops_cleanly_in_mid_preview(tmp_path, doctor, site):
    data, endless = tmp_path / "data", site.route("/robots.txt", lambda visit: Drip())
    with (
        ThreadPoolExecutor() as pool,
        started(tmp_path, "web", "--data", data, "--port", 0, "--allow-private") as said,
    ):
        web = Dashboard(said(r"dashboard is at (\S+)\n"))
        assert web.read("/api/status")["tasks"] == []
        assert doctor("--data", data)[1]["Persistence"].startswith("ok")
        pool.submit(web.post, "/api/rules/preview", json={"url": endless})
        wait_for(lambda: site.visits)


@pytest.mark.flink
def test_run_serves_the_dashboard_beside_a_job_that_doctor_finds(tmp_path, doctor, site):
    gazette = publish_gazette(site)
    data = tmp_path / "data"
    with contextlib.ExitStack() as stack:
        taken = ""
        with contextlib.suppress(OSError):  # another program has it, and may let it go
            stack.enter_context(socket.create_server(("127.0.0.1", WebOptions().port)))
            taken = "Port 8700 is taken. "
        said = stack.enter_context(started(tmp_path, "run", "--data", data, "--allow-private"))
        web = Dashboard(said(rf"{taken}The dashboard is at (\S+)\n"))
        options = {"spider": "news", "delay": 0}
        web.call("/api/tasks", id="t", items=[gazette.url()], options=options)
        flink = said(r"own UI is at (\S+)\. ")
        wait_for(lambda: web.read("/api/tasks/t")["items"] == 6, timeout=120)
        wait_for(lambda: doctor("--data", data, "--flink", flink)[0] == 0)
        lines = doctor("--data", data, "--flink", flink)[1]
        assert "is running" in lines["Job"] and lines["TaskManagers"].startswith("ok: 1, ")
