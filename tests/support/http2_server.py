"""A loopback server that speaks HTTP/2, and answers each request with its path."""

import contextlib
import socket
import ssl
import threading

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import RequestReceived

GOAWAY = "goaway"


@contextlib.contextmanager
def http2_server(authority, refuse=lambda path: None, connections=1):
    """Yields the origin. `authority` is a `trustme.CA`.

    `refuse(path)` may give GOAWAY, or the error code with which to reset the stream. A client that
    offers only HTTP/1.1 is answered with the name of that protocol.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    context.set_alpn_protocols(["h2", "http/1.1"])

    def accept():
        with contextlib.suppress(OSError):
            for _ in range(connections):
                arguments = listener.accept()[0], context, refuse
                threading.Thread(target=_serve, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"https://127.0.0.1:{listener.getsockname()[1]}"


def _serve(accepted, context, refuse):
    with contextlib.suppress(OSError), context.wrap_socket(accepted, server_side=True) as client:
        if client.selected_alpn_protocol() != "h2":
            while client.recv(65536):
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nHTTP/1.1")
            return
        connection = H2Connection(H2Configuration(client_side=False))
        connection.initiate_connection()
        while data := client.recv(65536):
            for event in connection.receive_data(data):
                if not isinstance(event, RequestReceived):
                    continue
                path = dict(event.headers)[b":path"]
                refusal = refuse(path.decode())
                if refusal == GOAWAY:
                    connection.close_connection(last_stream_id=max(event.stream_id - 2, 0))
                    client.sendall(connection.data_to_send())
                    while client.recv(65536):
                        pass
                    return
                if refusal:
                    connection.reset_stream(event.stream_id, refusal)
                else:
                    headers = [(":status", "200"), ("content-type", "text/html")]
                    connection.send_headers(event.stream_id, headers)
                    connection.send_data(event.stream_id, path, end_stream=True)
            client.sendall(connection.data_to_send())
