"""A loopback HTTP server that records its visits and misbehaves on request.

    with WebServer() as site:
        site.page("/", "<a href=/next>")
        site.route("/next", lambda visit: Reset() if site.count("/next") == 1 else Answer("ok"))

A route matches the path with its query, else the path alone. Unknown paths are 404.
"""

import contextlib
import itertools
import socket
import socketserver
import ssl
import struct
import threading
import time
from dataclasses import dataclass
from http.client import HTTPMessage, responses
from http.server import BaseHTTPRequestHandler


@dataclass
class Answer:
    """`headers` is a mapping or a list of pairs, sent as Latin-1. No `content_type`, no header."""

    body: str | bytes = b""
    status: int = 200
    headers: object = None
    content_type: str | None = "text/html"
    delay: float = 0


@dataclass
class Reset:
    """Resets the connection without an answer."""

    delay: float = 0


@dataclass
class Drip:
    """Sends one byte every `gap` seconds for ever: of a chunked body, or of the headers."""

    gap: float = 0.05
    in_headers: bool = False


@dataclass
class Endless:
    """Sends a body without length or end, as fast as it is read."""

    content_type: str = "text/html"


@dataclass
class CutShort:
    """Promises more than `body`, then closes."""

    body: bytes = b"<p>the start"


@dataclass
class Raw:
    """Sends exactly these bytes, then closes."""

    data: bytes


@dataclass
class Visit:
    method: str
    path: str  # with the query
    headers: HTTPMessage  # names in any letter case; a missing one is None
    body: bytes
    start: float  # time.monotonic()
    end: float | None = None  # taken before the last bytes leave; None while open
    connection: int = 0  # equal for visits that shared a connection


class WebServer:
    """`host` is any 127.x address or ::1. `tls` is a `trustme.CA` or a server's `SSLContext`."""

    def __init__(self, host="127.0.0.1", tls=None, port=0):
        self.host = host
        self.visits = []
        self.most_open = 0
        self.connections = 0
        self._open = 0
        self._routes = {}
        self._fallback = lambda visit: Answer("not found", 404)
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._sockets = set()
        self._tls = tls
        if hasattr(tls, "issue_cert"):
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.issue_cert(host, "localhost").configure_cert(self._tls)
        self._server = _Server(self, (host, port))
        self.port = self._server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if self._stopped.is_set():
            return
        self._stopped.set()
        self._server.stop()
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def url(self, path="/"):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._tls else 'http'}://{host}:{self.port}{path}"

    def page(self, path, body, status=200, headers=None, content_type="text/html", delay=0):
        """Serves a fixed answer, and returns its URL."""
        return self.route(path, lambda visit: Answer(body, status, headers, content_type, delay))

    def route(self, path, function):
        """Serves whatever `function(visit)` returns, and returns the URL."""
        self._routes[path] = function
        return self.url(path)

    def fallback(self, function):
        """Serves every path without a route, /robots.txt too."""
        self._fallback = function

    def paths(self):
        return [visit.path for visit in list(self.visits)]

    def count(self, path):
        return self.paths().count(path)

    def shortest_gap(self):
        """The least time from the end of a visit to the start of the next; negative on overlap."""
        visits = sorted(self.visits, key=lambda visit: visit.start)
        now = time.monotonic()
        gaps = (after.start - (before.end or now) for before, after in itertools.pairwise(visits))
        return min(gaps, default=float("inf"))

    def _begin(self, visit):
        with self._lock:
            self.visits.append(visit)
            self._open += 1
            self.most_open = max(self.most_open, self._open)
        route = self._routes.get(visit.path) or self._routes.get(visit.path.partition("?")[0])
        return route or self._fallback

    def _end(self, visit):
        with self._lock:
            if visit.end is None:
                visit.end = time.monotonic()
                self._open -= 1


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 2048

    def __init__(self, site, address):
        self.site = site
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Handler)

    def serve_forever(self):
        # A blocking accept: hundreds of idle sites cost no CPU, and each stops at once.
        while not self.site._stopped.is_set():
            with contextlib.suppress(OSError):
                self.process_request(*self.get_request())
        self.socket.close()

    def stop(self):
        try:
            self.socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            with contextlib.suppress(OSError):
                socket.create_connection(self.server_address[:2], 1).close()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection, address, server):
        site = self.site = server.site
        with site._lock:
            site.connections += 1
            self.number = site.connections
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if site._tls:
                connection = site._tls.wrap_socket(connection, server_side=True)
            site._sockets.add(connection)
            super().__init__(connection, address, server)
        site._sockets.discard(connection)
        connection.close()

    def log_message(self, *_):
        pass

    def serve(self):
        start = time.monotonic()
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        path = self.requestline.split()[1]  # `self.path` loses doubled leading slashes
        visit = Visit(self.command, path, self.headers, body, start, connection=self.number)
        route = self.site._begin(visit)
        try:
            self.respond(visit, route(visit))
        finally:
            self.site._end(visit)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = serve

    def respond(self, visit, answer):
        send, stopped = self.connection.sendall, self.site._stopped
        if getattr(answer, "delay", 0):
            stopped.wait(answer.delay)
        if isinstance(answer, Answer):
            body = answer.body.encode() if isinstance(answer.body, str) else answer.body
            given = answer.headers or {}
            headers = list(given.items() if hasattr(given, "items") else given)
            names = {name.lower() for name, _ in headers}
            if answer.content_type and "content-type" not in names:
                headers.append(("Content-Type", answer.content_type))
            if not names & {"content-length", "transfer-encoding"}:
                headers.append(("Content-Length", len(body)))
            if visit.method == "HEAD" or answer.status in (204, 304):
                body = b""
            self.site._end(visit)
            send(_head(answer.status, headers) + body)
            return

        self.close_connection = True
        match answer:
            case Reset():
                self.site._end(visit)
                linger = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            case Drip(gap, in_headers):
                head = _head(200, [("Content-Type", "text/html"), ("Transfer-Encoding", "chunked")])
                send(b"HTTP/1.1 200 OK\r\nX-Slow: " if in_headers else head)
                while not stopped.wait(gap):
                    send(b"x" if in_headers else b"1\r\nx\r\n")
            case Endless(content_type):
                send(_head(200, [("Content-Type", content_type)]))
                while not stopped.is_set():
                    send(b"x" * 65536)
            case CutShort(body):
                self.site._end(visit)
                headers = [("Content-Type", "text/html"), ("Content-Length", len(body) + 1000)]
                send(_head(200, headers) + body)
            case Raw(data):
                self.site._end(visit)
                send(data)
            case _:
                raise TypeError(f"a route returned {answer!r}")


def _head(status, headers):
    lines = [f"HTTP/1.1 {status} {responses.get(status, 'Other')}"]
    lines += [f"{name}: {value}" for name, value in headers]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")
