"""The store after a year, and what it takes to write to it.

python -m benchmarks.stores COMMIT    # `prune` beside that of an earlier commit
"""

from __future__ import annotations

import argparse
import gzip
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import mean, median

from sqlalchemy import Connection, Table, func, select, text, update

from benchmarks.measure import Figures, RejectedRun, Rows, scratch
from streamspider.model import Likeness, Page, Record
from streamspider.store import tables
from streamspider.store.results import Results
from streamspider.store.retention import Retention
from streamspider.store.store import Store
from streamspider.store.values import in_groups, short_hash
from tests.support import sql_servers
from tests.support.rounds import EVERY, write_rounds
from tests.support.shared import ROOT, SHARED

ROUNDS = 35_000  # a year of one each quarter of an hour
SITES = {"sqlite": 27, "mysql": 2, "postgresql": 2}  # 1.4 GB; the servers are slow to fill
BODIES, BODY_BYTES = 42_000, 30_000  # 1.4 GB too
RETAIN_S = 3.0
BATCH, WRITE_S = 50, 4.0  # a worker commits about so many pages at a time


def old_store(size: float) -> Rows:
    """A year of rounds: reading one site's, `prune` of the older half, and retention."""
    for kind in sql_servers.KINDS:
        with _database(kind) as url, Store(url) as store:
            _fill_with_rounds(store, size)
            yield f"{kind}, reading a site", _read_site(store)
            yield f"{kind}, prune of rounds", _prune_half(store, url, ROOT)
            yield f"{kind}, retention", _retain(store, RETAIN_S * size)
    with _database("sqlite") as url, Store(url) as store:
        _fill_with_bodies(store, size)
        yield "sqlite, prune of bodies", _prune_half(store, url, ROOT)


def store_writes(size: float) -> Rows:
    """Pages that one writer commits per second, and the room that they take, in each database."""
    sets = {"no body": None, "real bodies": _real_bodies()}
    if not sets["real bodies"]:
        print(f"there are no real pages in {SHARED}: their rows are skipped", file=sys.stderr)
        del sets["real bodies"]
    for kind in sql_servers.KINDS:
        for name, bodies in sets.items():
            with _database(kind) as url, Store(url) as store:
                yield f"{kind}, {name}", _write(store, bodies, WRITE_S * size)


@contextmanager
def _database(kind: str) -> Iterator[str]:
    """An empty one. A server has its default durability, which the tests' servers lack."""
    if kind == "sqlite":
        with scratch() as folder:
            yield f"sqlite:///{folder}/pages.db"
        return
    server = {"mysql": _DurableMysql, "postgresql": _DurablePostgresql}[kind]()
    try:
        server.start()
        server.execute("CREATE DATABASE crawl")
        yield f"{kind}://{sql_servers.USER}:{sql_servers.PASSWORD}@127.0.0.1:{server.port}/crawl"
    finally:
        server.discard()


class _DurableMysql(sql_servers.MysqlServer):
    def command(self) -> list[object]:
        defaults = "flush-log-at-trx-commit=1", "doublewrite=ON", "file-per-table=ON"
        later = [f"--innodb-{one}" for one in (*defaults, "redo-log-capacity=100M")]
        return [*super().command(), *later]


class _DurablePostgresql(sql_servers.PostgresqlServer):
    def command(self) -> list[object]:
        return [*super().command(), "--fsync=on"]


def _fill_with_rounds(store: Store, size: float) -> None:
    write_rounds(
        store, SITES[store.database.kind], max(round(ROUNDS * size), 100), datetime.now(UTC)
    )
    if store.database.kind == "postgresql":  # as autovacuum would have done long since
        store.database.run(lambda connection: connection.exec_driver_sql("ANALYZE").close())


def _fill_with_bodies(store: Store, size: float) -> None:
    count, now, body = max(round(BODIES * size), 200), datetime.now(UTC), os.urandom(BODY_BYTES)
    for some in in_groups(range(count), 200):
        store.write([_record(n, body, now - EVERY * (count - n)) for n in some])


def _read_site(store: Store) -> Figures:
    results, site = Results(store), "site:s0"
    if not results.search_pages(site, failed_only=True).rows:
        raise RejectedRun("the site's failed pages were not found")
    reads: dict[str, Callable[[], object]] = {
        "failed_pages_s": lambda: results.search_pages(site, failed_only=True),
        "failure_groups_s": lambda: results.failures(site),
        "newest_pages_s": lambda: results.search_pages(site),
        "items_s": lambda: list(results.items(site)),
        "last_rounds_s": lambda: store.tasks(50, site="s0"),
        "why_s": lambda: results.pages_of_url("https://s0.example/", 20),
    }
    return {name: median(_seconds(read) for _ in range(3)) for name, read in reads.items()}


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _prune_half(store: Store, url: str, source: Path) -> Figures:
    """By the command, as it is in the checkout `source`."""
    size, count, at = _bytes(store), _count(store, tables.pages), tables.pages.c.fetched_at
    [(oldest, newest)] = store.database.rows(select(func.min(at), func.max(at)))
    age = datetime.now(UTC) - oldest - (newest - oldest) / 2
    store.close()
    command = [sys.executable, "-m", "streamspider", "prune", "--store", url]
    command += ["--older-than", f"{age.total_seconds():.0f}s"]
    seconds = _seconds(partial(subprocess.run, command, env=_environment(source), check=True))
    if abs((left := _count(store, tables.pages)) - count / 2) > count / 50:
        raise RejectedRun(f"prune left {left} of {count} pages")
    sizes = {"mb_before": size / 1e6, "mb_after": _bytes(store) / 1e6}
    return {"seconds": seconds, "pages_per_s": (count - left) / seconds, **sizes}


def _environment(source: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(source / "pipeline")}


def _retain(store: Store, seconds: float) -> Figures:
    """The start of a pass, without the rests that a job takes between its steps."""
    now, before = datetime.now(UTC), _count(store, tables.tasks)
    times = [time.perf_counter()]
    for _ in Retention(store.database, now - timedelta(hours=1), now).steps():
        times.append(time.perf_counter())
        if times[-1] - times[0] > max(seconds, 1):
            break
    return {
        "rounds_per_s": (before - _count(store, tables.tasks)) / (times[-1] - times[0]),
        "longest_step_s": max(end - start for start, end in pairwise(times)),
    }


def _count(store: Store, table: Table) -> int:
    return store.database.rows(select(func.count()).select_from(table))[0][0]


def _bytes(store: Store) -> int:
    """Of the tables and their indexes, without the logs."""
    return int(store.database.run(_bytes_of))


def _bytes_of(connection: Connection) -> int:
    kind = connection.dialect.name
    if kind == "sqlite":
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    elif kind == "postgresql":
        query = "SELECT pg_database_size(current_database())"
    else:
        names = ", ".join(tables.metadata.tables)
        connection.execute(text(f"ANALYZE TABLE {names}")).all()
        query = (
            "SELECT sum(data_length + index_length) FROM information_schema.tables"
            " WHERE table_schema = database()"
        )
    return connection.scalar(text(query))


def _real_bodies() -> list[bytes]:
    """Compressed with gzip at a web server's usual level, since they are stored as they came."""
    paths = sorted(SHARED.glob("conformance/*/html/*.gz"))
    random.Random(1).shuffle(paths)
    return [gzip.compress(gzip.decompress(path.read_bytes()), 6) for path in paths]


def _write(store: Store, bodies: Sequence[bytes] | None, seconds: float) -> Figures:
    empty, count, spent, cpu = _bytes(store), 0, 0.0, 0.0
    served = cycle(bodies or [None])
    while spent < seconds or count < len(bodies or ()):
        now = datetime.now(UTC)
        batch = [_record(count + n, body, now) for n, body in enumerate(islice(served, BATCH))]
        cpu -= time.process_time()
        spent += _seconds(partial(store.write, batch))
        cpu += time.process_time()
        count += BATCH
    if (found := _count(store, tables.pages)) != count:
        raise RejectedRun(f"only {found} of {count} pages are stored")
    figures = {
        "pages_per_s": count / spent,
        "writer_cpu_ms": cpu * 1000 / count,
        "kb_per_page": (_bytes(store) - empty) / count / 1000,
        "pages": count,
    }
    return figures | ({"kb_per_body_as_sent": mean(map(len, bodies)) / 1000} if bodies else {})


def _record(number: int, body: bytes | None, at: datetime) -> Record:
    url = f"https://www.site-{number % 500}.example/section/2025/03/a-short-headline-{number}"
    key = short_hash(url)
    page = Page(
        "crawl-20250305-123015-0a1b2c3d",
        key,
        url,
        at,
        200,
        title=f"A headline of about as many words as most of them have, number {number}",
        content_type="text/html; charset=utf-8",
        headers=tuple((f"x-header-{n}", f"a value of usual length {n}") for n in range(18)),
        body=body,
        body_coding="gzip" if body else "",
    )
    return Record(page, likeness=Likeness(key))


def main() -> None:
    """Each prunes a store of its own, which is filled with the same rows."""
    parser = argparse.ArgumentParser(description="`prune` of half a store, now and at a commit")
    parser.add_argument("commit")
    parser.add_argument("--size", type=float, default=1.0, help="below 1 for a quick look")
    parser.add_argument("--database", choices=sql_servers.KINDS, default="sqlite")
    parser.add_argument("--bodies", action="store_true", help="large pages in place of rounds")
    flags, seconds = parser.parse_args(), []
    with scratch() as earlier:
        archive = subprocess.check_output(["git", "archive", flags.commit, "pipeline"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for name, source in ("now", ROOT), (flags.commit, earlier):
            with _database(flags.database) as url, Store(url) as store:
                (_fill_with_bodies if flags.bodies else _fill_with_rounds)(store, flags.size)
                _set_schema(store, source)
                figures = _prune_half(store, url, source)
            seconds.append(figures["seconds"])
            shown = ", ".join(f"{figure} {value:.4g}" for figure, value in figures.items())
            print(f"{name}: {shown}", flush=True)
    print(f"{seconds[1] / seconds[0]:.1f} times as quick")


def _set_schema(store: Store, source: Path) -> None:
    """An earlier commit refuses a later schema, although that has only more columns and tables."""
    ask = "from streamspider.store.migrations import STEPS; print(len(STEPS) + 1)"
    version = int(subprocess.check_output([sys.executable, "-c", ask], env=_environment(source)))
    change = update(tables.schema).values(version=version)
    store.database.transact(lambda connection: connection.execute(change))


if __name__ == "__main__":
    main()
