"""How many connections a fetcher may keep open."""

from __future__ import annotations

import contextlib
import resource

MAX_IDLE_CONNECTIONS = 2048  # with TLS, each takes about 100 kB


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
