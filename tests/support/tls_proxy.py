"""Real nginx on loopback, which ends TLS in front of a server."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest
import trustme

from tests.support.ports import free_port
from tests.support.waiting import wait_for

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        {locations}
    }}
}}
"""


@contextlib.contextmanager
def tls_proxy(folder, locations):
    """Gives its URL. `folder` gets `ca.pem`, by which a client can trust it."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        report = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
        report("nginx is not installed")
    port, authority = free_port(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "nginx.conf").write_text(_CONFIG.format(port=port, locations=locations))
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])

    def is_listening():
        assert process.poll() is None, "nginx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_listening)
        yield f"https://127.0.0.1:{port}/"
    finally:
        process.kill()
        process.wait()
