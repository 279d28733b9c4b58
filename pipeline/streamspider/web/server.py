"""Listens, and serves the dashboard on a thread of its own."""

from __future__ import annotations

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

from streamspider.config.settings import WebOptions, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.errors import InputError, StreamspiderError

_GRACE_S = 1


def listen(options: WebOptions, *, or_any_port: bool = False) -> socket.socket:
    """Binding comes first, so that a wrong flag is refused before anything else starts."""
    if not all("!" <= character <= "~" for character in options.token):
        raise InputError("--token: use ASCII letters, digits and punctuation, without spaces")
    try:
        found = socket.getaddrinfo(options.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise InputError(f"--host: {options.host!r} is no address of this machine") from None
    family, *_, (host, *_) = min(found, key=lambda one: one[0])  # IPv4 if there is a choice
    if not options.token and not ip_address(host).is_loopback:
        raise InputError(
            f"other machines can reach {options.host}, so the dashboard needs a token there: "
            "set STREAMSPIDER_TOKEN or --token to a long random text"
        )
    try:
        listener = socket.create_server((host, options.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and or_any_port:
            return listen(WebOptions(host=options.host, port=0, token=options.token))
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise StreamspiderError(
            f"cannot listen on {options.host} port {options.port} ({reason}): "
            "choose another --port or --host"
        ) from None
    # Connections inherit it. Without it, a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def serving(
    listener: socket.socket, backend: Backend, worker: WorkerOptions, token: str
) -> Iterator[None]:
    import uvicorn  # these are slow to import

    from streamspider.web.app import create_app
    from streamspider.web.context import Context

    context = Context(backend, worker)
    config = uvicorn.Config(
        create_app(context, token),
        log_config=None,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    with context.client, context.rates:
        thread.start()
        try:
            yield
        finally:
            # It would print a traceback for each preview or download that is cut short.
            log = logging.getLogger("uvicorn.error")
            log.disabled = True
            server.should_exit = True
            thread.join(_GRACE_S + 2)
            log.disabled = False
