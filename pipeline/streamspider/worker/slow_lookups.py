"""How many of each worker's leases only wait for DNS, and so do not count as open requests.

The crawl operator tells the source. Both are in one process, but no stream leads back.
"""

_MOST = 10_000
_by_worker: dict[str, int] = {}


def note(worker: str, count: int) -> None:
    if count:
        _by_worker[worker] = min(count, _MOST)
    else:
        _by_worker.pop(worker, None)


def of(worker: str) -> int:
    return _by_worker.get(worker, 0)
