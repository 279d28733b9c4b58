"""A loopback server that speaks only HTTP/2, and answers each request with its path."""

import contextlib
import socket
import ssl
import threading

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import RequestReceived


@contextlib.contextmanager
def http2_server(authority):
    """Yields the origin. It accepts one connection. `authority` is a `trustme.CA`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    context.set_alpn_protocols(["h2"])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=_serve, args=[listener, context], daemon=True).start()
        yield f"https://127.0.0.1:{listener.getsockname()[1]}"


def _serve(listener, context):
    with (
        contextlib.suppress(OSError),
        context.wrap_socket(listener.accept()[0], server_side=True) as client,
    ):
        connection = H2Connection(H2Configuration(client_side=False))
        connection.initiate_connection()
        while data := client.recv(65536):
            for event in connection.receive_data(data):
                if isinstance(event, RequestReceived):
                    headers = [(":status", "200"), ("content-type", "text/html")]
                    connection.send_headers(event.stream_id, headers)
                    path = dict(event.headers)[b":path"]
                    connection.send_data(event.stream_id, path, end_stream=True)
            client.sendall(connection.data_to_send())
