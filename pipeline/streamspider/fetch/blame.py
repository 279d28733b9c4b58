"""Tell a site's failure from our own, which must cost the URL no attempt."""

from __future__ import annotations

import contextlib
import errno
import os
import resource

from streamspider.model import Fault, HttpRequest

NO_DESCRIPTOR = (Fault.OURS, "the worker has no free file descriptor; raise `ulimit -n`")
LOCAL_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
PROXY_LOGIN = (Fault.OURS, "it refuses the user name or password")
PROXY_QUOTA = (Fault.OURS, "its quota is used up")
PROXY_DOWN = (Fault.OURS, "it cannot be reached")
PROXY_HANDSHAKE = (Fault.OURS, "its handshake failed")
PROXY_FAULTS = (PROXY_LOGIN, PROXY_QUOTA, PROXY_DOWN, PROXY_HANDSHAKE)
# A shorter absence is the ordinary work between two polls.
SHORTEST_STALL = 0.25
MAX_IDLE_CONNECTIONS = 2048  # with TLS, each takes about 100 kB
# After a longer one, another worker may have been given the domain, so nothing more is sent.
LONGEST_STALL = 5.0
STALLED = (Fault.OURS, "the worker was too busy to finish the request in time")


def timed_out(call: HttpRequest, lost: float) -> tuple[Fault, str]:
    """`lost` is the time for which the exchange waited on a stalled worker."""
    if lost > call.timeout / 10:
        return STALLED
    return Fault.TIMEOUT, f"no complete answer within {call.timeout:g} s"


def tunnel_refused(status: int) -> tuple[Fault, str]:
    """What an HTTP proxy's answer to CONNECT means."""
    if status in (401, 407):
        return PROXY_LOGIN
    if status in (402, 429):
        return PROXY_QUOTA
    return Fault.CONNECTION, f"the proxy did not connect to the site (HTTP {status})"


def out_of_descriptors() -> bool:
    """A resolver reports exhaustion as an unknown host, so look for ourselves."""
    try:
        for descriptor in os.pipe():
            os.close(descriptor)
    except OSError:
        return True
    return False


def spare_connections(concurrency: int) -> int:
    """Raises the soft descriptor limit, and says how many connections may stay open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        soft = 65536
    for wanted in (65536, 10240):  # macOS refuses more than the second
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if wanted > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                soft = wanted
    # Half is left to the rest of the worker, which may hold further fetchers.
    return max(8, min(MAX_IDLE_CONNECTIONS, soft // 2 - concurrency))
