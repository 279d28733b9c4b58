"""Ask a proxy itself whether it is alive, without naming any site."""

from __future__ import annotations

import base64
import re
import socket
import ssl
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from streamspider.fetch.proxy.addresses import proxy_name

PROBE_TIMEOUT = 4.0


@dataclass(frozen=True, slots=True)
class Probe:
    problem: str = ""
    status: int = 0  # of an HTTP proxy's answer


def probe(proxy: str, ca_file: str) -> Probe:
    """Blocks for a few seconds at most. Any answer in the proxy's protocol is a sign of life."""
    parts = urlsplit(proxy)
    is_socks = parts.scheme.startswith("socks")
    if is_socks:
        question = b"\x05\x02\x00\x02"  # version 5; we offer no login, or a password
    else:
        lines = ["OPTIONS * HTTP/1.1", f"Host: {proxy_name(proxy)}", "Max-Forwards: 0"]
        if parts.username:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
        question = "\r\n".join([*lines, "Connection: close", "", ""]).encode()
    try:
        with _connect(parts.hostname or "", parts.port or 0, parts.scheme, ca_file) as connection:
            connection.sendall(question)
            with connection.makefile("rb") as stream:
                answer = stream.read(2 if is_socks else 12)
    except TimeoutError:
        return Probe("it does not answer")
    except ssl.SSLError:
        return Probe("TLS to it failed; if it is a plain proxy, write http://")
    except (OSError, ValueError) as error:
        return Probe(f"it cannot be reached ({getattr(error, 'strerror', None) or 'bad name'})")
    if is_socks:
        return Probe("" if answer.startswith(b"\x05") else "it does not answer as a SOCKS5 proxy")
    if status := re.fullmatch(rb"HTTP/1\.\d (\d{3})", answer):
        return Probe(status=int(status[1]))
    return Probe("it does not answer as an HTTP proxy")


def _connect(host: str, port: int, scheme: str, ca_file: str) -> socket.socket:
    connection = socket.create_connection((host, port), PROBE_TIMEOUT)
    if scheme != "https":
        return connection
    return ssl.create_default_context(cafile=ca_file).wrap_socket(connection, server_hostname=host)
