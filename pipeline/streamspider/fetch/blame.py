"""Tell a site's failure from our own, which must cost the URL no attempt."""

from __future__ import annotations

import errno
import os

from streamspider.model import Fault, HttpRequest

NO_DESCRIPTOR = (Fault.OURS, "the worker has no free file descriptor; raise `ulimit -n`")
LOCAL_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
PROXY_LOGIN = (Fault.OURS, "it refuses the user name or password")
PROXY_QUOTA = (Fault.OURS, "its quota is used up")
PROXY_DOWN = (Fault.OURS, "it cannot be reached")
PROXY_HANDSHAKE = (Fault.OURS, "its handshake failed")
PROXY_FAULTS = (PROXY_LOGIN, PROXY_QUOTA, PROXY_DOWN, PROXY_HANDSHAKE)
# A stall is a time in which the worker attends to no socket, because it is busy or frozen.
SHORTEST_STALL = 0.25  # anything shorter is the ordinary work between two polls
# After a longer stall another worker may have been given the domain, so nothing more is sent.
LONGEST_STALL = 5.0
STALLED = (Fault.OURS, "the worker was too busy to finish the request in time")
# On a busy worker, a body that comes at least this fast is taken to wait for us, not its site.
_BRISK_BYTES_PER_S = 100_000


def time_owed(received: int, busy: float) -> float:
    """Seconds to add to the timeout of a download, during which the worker was `busy` so long."""
    return min(busy, received / _BRISK_BYTES_PER_S)


def timed_out(request: HttpRequest, lost: float) -> tuple[Fault, str]:
    """`lost` is the time for which the exchange waited on a stalled worker."""
    if lost > request.timeout / 10:
        return STALLED
    return Fault.TIMEOUT, f"no complete answer within {request.timeout:g} s"


def tunnel_refused(status: int) -> tuple[Fault, str]:
    """What an HTTP proxy's answer to CONNECT means."""
    if status in (401, 407):
        return PROXY_LOGIN
    if status in (402, 429):
        return PROXY_QUOTA
    return Fault.CONNECTION, f"the proxy did not connect to the site (HTTP {status})"


def out_of_descriptors() -> bool:
    """Tries to open some: a DNS resolver that has none reports only an unknown host."""
    try:
        for descriptor in os.pipe():
            os.close(descriptor)
    except OSError:
        return True
    return False
