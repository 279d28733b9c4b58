"""A TCP relay in front of Redis that can lose a reply after the command has run."""

import contextlib
import socket
import threading


class LossyRelay:
    """`lose(request, reply)` is asked for each reply; if it says yes, the connection is cut."""

    def __init__(self, port, lose, host="127.0.0.1"):
        self._target, self._lose = ("127.0.0.1", port), lose
        self._listener = socket.create_server((host, 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"redis://{host}:{self.port}/0"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, request = self._listener.accept()[0], bytearray()
                server = socket.create_connection(self._target)
                for pump in self._forward, self._answer:
                    threading.Thread(
                        target=pump, args=(client, server, request), daemon=True
                    ).start()

    @staticmethod
    def _forward(client, server, request):
        with contextlib.suppress(OSError):
            while data := client.recv(2**16):
                request += data
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _answer(self, client, server, request):
        with contextlib.suppress(OSError), client, server:
            while (reply := server.recv(2**16)) and not self._lose(bytes(request), reply):
                request.clear()
                client.sendall(reply)
            client.shutdown(socket.SHUT_RDWR)
