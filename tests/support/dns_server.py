"""A loopback DNS server that knows some names, and leaves others unanswered on request."""

import contextlib
import socket
import struct
import threading
from ipaddress import ip_address

SILENT, SERVFAIL = "silent", "servfail"
_A, _SOA, _AAAA = 1, 6, 28
_HOUR = 3600


class DnsServer:
    """`names` maps a name to its addresses, SILENT or SERVFAIL. Any other does not exist.

    Every answer may be cached for an hour. `delays` holds seconds, by name.
    """

    def __init__(self):
        self.names, self.delays, self.asked = {}, {}, []
        self.down = False
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(0.2)
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._stopped = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()

    def _serve(self):
        with self._socket:
            while not self._stopped.is_set():
                with contextlib.suppress(TimeoutError):
                    self._answer(*self._socket.recvfrom(4096))

    def _answer(self, query, client):
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode().lower())
            at += length + 1
        name, kind = ".".join(labels), int.from_bytes(query[at + 1 : at + 3])
        self.asked.append(name)
        known = self.names.get(name)
        if self.down or known == SILENT:
            return
        code = 2 if known == SERVFAIL else 3 if known is None else 0
        packed = [] if code else [ip_address(one).packed for one in known]
        size = {_A: 4, _AAAA: 16}.get(kind)
        answers = [_record(kind, one) for one in packed if len(one) == size]
        authority = [] if answers else [_record(_SOA, b"\0\0" + struct.pack("!5I", *[_HOUR] * 5))]
        head = query[:2] + struct.pack("!5H", 0x8180 | code, 1, len(answers), len(authority), 0)
        reply = b"".join([head, query[12 : at + 5], *answers, *authority])
        if delay := self.delays.get(name):
            timer = threading.Timer(delay, self._send, [reply, client])
            timer.daemon = True
            timer.start()
        else:
            self._send(reply, client)

    def _send(self, reply, client):
        with contextlib.suppress(OSError):
            self._socket.sendto(reply, client)


def _record(kind, data):
    return b"\xc0\x0c" + struct.pack("!HHIH", kind, 1, _HOUR, len(data)) + data
