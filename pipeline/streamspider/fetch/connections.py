"""How many connections a worker may keep open, given its limit on file descriptors."""

from __future__ import annotations

import contextlib
import resource

MAX_IDLE_CONNECTIONS = 2048  # with TLS, each takes about 100 kB
_OTHER_DESCRIPTORS = 100  # Redis, the store, the JVM, logs and the spider's own files
_DESCRIPTORS_PER_REQUEST = 3  # IPv6 and IPv4 are tried at once, and a file may hold the body


def spare_connections(concurrency: int) -> int:
    """How many connections may stay open beside those in use."""
    # Half is left to the rest of the worker, which may hold further fetchers.
    return max(8, min(MAX_IDLE_CONNECTIONS, descriptor_limit() // 2 - concurrency))


def usable_concurrency(wanted: int) -> int:
    room = (descriptor_limit() - _OTHER_DESCRIPTORS) // _DESCRIPTORS_PER_REQUEST
    return max(1, min(wanted, room))


def descriptor_warning(wanted: int) -> str | None:
    if (usable := usable_concurrency(wanted)) == wanted:
        return None
    needed = _OTHER_DESCRIPTORS + wanted * _DESCRIPTORS_PER_REQUEST
    return (
        f"the limit of {descriptor_limit()} open files lets a worker keep {usable} requests open,"
        f" not {wanted}: raise `ulimit -n` to {needed} or more"
    )


def descriptor_limit() -> int:
    """Raises the soft limit as far as it goes, and returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        soft = 65536
    for wanted in (65536, 10240):  # macOS refuses more than the second
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if wanted > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                soft = wanted
    return soft
