"""Ports for servers that must be told theirs, and for addresses where nothing may answer.

They lie below the range from which the system serves port 0 and outgoing connections, and each
pytest-xdist worker has its own thousand. So nothing else in a test run takes one meanwhile.
"""

import os
import socket
from contextlib import suppress
from itertools import cycle, islice

_COUNT = 1000
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_FIRST = 12_000 + _WORKER % 20 * _COUNT
# Two test runs at once begin far apart, even if their process ids are close.
_ports = islice(cycle(range(_FIRST, _FIRST + _COUNT)), os.getpid() * 379 % _COUNT, None)


def free_port():
    for port in islice(_ports, _COUNT):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("", port))  # free on every loopback address
            return port
    raise RuntimeError(f"all {_COUNT} ports from {_FIRST} are taken")
