import os
import shutil
import socket
import tempfile

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.render.browser import check_browser, find_browser, pool
from tests.support.browser import need_browser


def program(path, code=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{code}\n")
    path.chmod(0o755)
    return str(path)


def test_the_cheapest_browser_is_found_first_and_none_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr("streamspider.render.browser.finding._MAC_APPS", ())
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"^rendering needs Chromium.*playwright install"):
        find_browser(WorkerOptions())
    for name in (
        "chromium-1200/chrome-linux64/chrome",
        "chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell",
        "google-chrome",
        "chromium-headless-shell",
    ):
        assert program(tmp_path / name) == find_browser(WorkerOptions())
    assert find_browser(WorkerOptions(browser=" google-chrome ")) == str(tmp_path / "google-chrome")


@pytest.mark.parametrize("named", ["/no/such/browser", "127.0.0.1:9222", "http://", "ws://a:b"])
def test_a_wrong_browser_is_named_with_an_example(named):
    with pytest.raises(InputError, match=r"--browser .* http://127\.0\.0\.1:9222"):
        find_browser(WorkerOptions(browser=named))


@pytest.mark.parametrize(
    ("code", "cause"),
    [("echo libnss3.so is missing >&2", "libnss3.so is missing"), ("", "not answer as Chromium")],
)
def test_a_program_that_does_not_start_says_why(tmp_path, monkeypatch, code, cause):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InputError, match=cause):
        check_browser(WorkerOptions(browser=program(tmp_path / "my browser", code)))
    assert [path.name for path in tmp_path.iterdir()] == ["my browser"]


@pytest.mark.parametrize("scheme", ["http", "WS"])
def test_an_address_without_a_browser_is_named_without_its_secrets(scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no browser answers at {scheme.lower()}://{host}: "):
            check_browser(WorkerOptions(browser=f"{scheme}://me:secret@{host}/?token=secret"))


def test_a_sandbox_that_cannot_run_is_tried_and_then_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(pool.os, "geteuid", lambda: 1000)
    code = f"""case "$*" in *--no-sandbox*) exec "{need_browser()}" "$@";; esac
        echo 'No usable sandbox!' >&2"""
    name, warnings = check_browser(WorkerOptions(browser=program(tmp_path / "browser", code)))
    assert "Chrome/" in name
    assert "without its sandbox" in warnings[0] and "user namespaces" in warnings[0]


@pytest.mark.skipif(os.geteuid() != 0, reason="it is as root that Chromium surely has no sandbox")
def test_chromiums_own_complaint_about_its_sandbox_is_heard(monkeypatch):
    monkeypatch.setattr(pool.os, "geteuid", lambda: 1000)
    _, warnings = check_browser(WorkerOptions(browser=shutil.which("chromium") or need_browser()))
    assert "without its sandbox" in warnings[0]
