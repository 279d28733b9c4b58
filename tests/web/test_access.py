import http.client
import socket
from urllib.parse import urlsplit

import pytest

from streamspider.cli.main import main
from streamspider.config.settings import WebOptions
from streamspider.web.gate import MAX_BODY_BYTES
from streamspider.web.login import MOST_WRONG_TOKENS
from streamspider.web.server import listen
from tests.web.serving import dashboard

TASK = {"items": ["http://a.test/"]}
JSON = {"Content-Type": "application/json"}


def test_other_pages_can_neither_drive_nor_read_it(rig, web):
    port = urlsplit(web.url).port
    for headers in [
        {"Host": f"rebound.test:{port}"},
        {"Host": f"rebound.test:{port}", "Origin": f"http://rebound.test:{port}"},
        {"Host": "127.0.0.1.rebound.test"},
        {"Host": "localhost.rebound.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        answers = [
            web.get("/api/status", headers=headers),
            web.post("/api/tasks", json=TASK, headers=headers),
            web.delete("/api/sites/daily", headers=headers),
            web.options("/api/tasks", headers=headers),
        ]
        assert [answer.status_code for answer in answers] == [403] * 4, headers
    for kind in "text/plain", "application/x-www-form-urlencoded", None:
        body = b'{"items": ["http://a.test/"]}'
        assert web.post("/api/tasks", data=body, headers={"Content-Type": kind}).status_code == 415
    assert rig.client.tasks() == []
    for host in f"localhost:{port}", "[::1]:9000":
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert web.post("/api/tasks", json=TASK, headers=headers).ok
    assert web.get("/", headers={"Sec-Fetch-Site": "cross-site"}).ok


def test_every_answer_forbids_framing_and_outside_code(web):
    for path in "/", "/static/main.js", "/api/status", "/api/export", "/missing":
        headers = web.get(path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and headers["X-Content-Type-Options"] == "nosniff"


def test_bodies_are_bounded_and_must_be_json(web):
    announced = http.client.HTTPConnection(urlsplit(web.url).netloc, timeout=10)
    announced.request("POST", "/api/tasks", headers=JSON | {"Content-Length": str(2**40)})
    assert announced.getresponse().status == 413
    announced.close()
    chunks = iter([b" " * MAX_BODY_BYTES, b"{}"])
    assert web.post("/api/tasks", data=chunks, headers=JSON).status_code == 413
    for body in b"{", b"[" * 100_000, b'{"items": ["\\ud800"]}', b"\xff", b"[]", b"":
        assert web.post("/api/tasks", data=body, headers=JSON).status_code == 400


def test_a_token_guards_every_operation(rig):
    with dashboard(rig, token="open-sesame") as web:
        described = web.get("/openapi.json", headers={"Authorization": "Bearer open-sesame"}).json()
        del described["paths"]["/api/login"]
        for path, operations in described["paths"].items():
            for method in operations:
                assert web.request(method, path, json={}).status_code == 401, path
        assert web.get("/static/%2e%2e/api/status").status_code == 404
        for wrong in "open-sesam", "sésame", "":
            assert (
                web.get("/metrics", headers={"Authorization": f"Bearer {wrong}"}).status_code == 401
            )
            assert web.post("/api/login", json={"token": wrong}).status_code == 401

        cookie = web.post("/api/login", json={"token": "open-sesame"}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "sesame" not in cookie
        assert web.get("/api/status").ok
        assert web.get("/api/status", headers={"Origin": "http://other.test"}).status_code == 403
        web.call("/api/logout")
        assert web.get("/api/status").status_code == 401

        behind_proxy = {"Host": "crawler.test", "Authorization": "Bearer open-sesame"}
        assert web.get("/metrics", headers=behind_proxy).ok
        for _ in range(MOST_WRONG_TOKENS):
            web.post("/api/login", json={"token": "guess"})
        assert web.post("/api/login", json={"token": "open-sesame"}).status_code == 429


@pytest.mark.parametrize("command", ["web", "run"])
def test_any_address_but_loopback_needs_a_token(command, tmp_path, capsys):
    assert main([command, "--data", str(tmp_path / "new"), "--host", "0.0.0.0"]) == 2
    assert "needs a token" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_a_taken_port_is_an_error_unless_any_will_do(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        for command in "web", "run":
            assert main([command, "--data", str(tmp_path), "--port", str(port)]) == 1
            assert "the port is taken" in capsys.readouterr().err
        with listen(WebOptions(port=port), or_any_port=True) as listener:
            assert listener.getsockname()[1] != port
