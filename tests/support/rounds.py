"""Years of rounds that found nothing new, made in SQL from one that was written as a job does."""

from datetime import timedelta
from operator import methodcaller

from sqlalchemy import (
    Column,
    MetaData,
    func,
    insert,
    select,
    update,
)

from streamspider.model import Likeness, Page, Record, StageStatus, TaskStatus
from streamspider.store.columns import Instant, name_type, table
from streamspider.store.tables import bodies, pages, tasks
from streamspider.store.values import in_groups, short_hash

EVERY = timedelta(minutes=15)
FAILING = 5000  # one in so many rounds has a failed page


def _stamp(at):
    return f"{at:%Y%m%dT%H%M%SZ}"


def round_id(site, at):
    return f"site:{site}@{_stamp(at)}"


def write_round(store, site, at, /, *records, **fields):
    """Each record is made by a function of the round's id."""
    id = round_id(site, at)
    store.write([make(id) for make in records])
    stages = (StageStatus("page", "completed", len(records), 0),)
    status = {
        "state": "completed",
        "site": site,
        "spider": "news",
        "started_at": at,
        "finished_at": at,
        "stages": stages,
    }
    counts = {"follow_links": 1, "article_links": 40, "lists": len(records), "follow_tried": 1}
    options = {"spider": "news", "delay": 1.0, "max_depth": 102, "max_pages": 1000, "site": site}
    options |= fields.pop("options", {})
    store.save_task(TaskStatus(id, submitted_at=at, counts=counts, **status | fields), options)
    return id


def visit(url, at, status=200, **fields):
    key = short_hash(url)
    fields = {"content_type": "text/html", "body": b"", **fields}
    return lambda id: Record(
        Page(id, key, url, at, status, **fields), likeness=Likeness(key) if status == 200 else None
    )


def write_rounds(store, sites, rounds, until):
    """The sites `s0`, `s1`, ..., each with a feed and a start page that are unchanged."""
    start = until - EVERY * rounds
    headers = (("date", "Wed, 05 Mar 2025 12:30:15 GMT"), ("etag", '"5f3c9a1e-2b4d"'))
    for site in (f"s{number}" for number in range(sites)):
        urls = f"https://{site}.example/", f"https://{site}.example/feeds/latest.xml"
        write_round(store, site, start, *(visit(url, start, 304, headers=headers) for url in urls))
    stamp = _stamp(start)
    times = table(
        "round_times",
        MetaData(),
        Column("stamp", name_type(16), primary_key=True),
        Column("at", Instant),
    )
    later = [start + EVERY * number for number in range(1, rounds)]

    def add_times(connection):
        times.create(connection)
        connection.execute(insert(times), [{"stamp": _stamp(at), "at": at} for at in later])

    store.database.transact(add_times)
    firsts = [round_id(f"s{number}", start) for number in range(sites)]
    for some in in_groups(later, max(5000 // sites, 1)):
        due = times.c.stamp.between(_stamp(some[0]), _stamp(some[-1]))
        for one in tasks, pages, bodies:
            store.database.transact(
                methodcaller("execute", _copies(one, firsts, stamp, times, due))
            )
    store.database.transact(times.drop)
    failing = [round_id("s0", at) for at in later[::FAILING]]
    failure = update(pages).where(pages.c.task.in_(failing))
    failure = failure.values(failed=True, status=503, error="HTTP 503")
    store.database.transact(methodcaller("execute", failure))


def _copies(of, firsts, stamp, times, due):
    name = "id" if of is tasks else "task"
    values = {
        column.name: times.c.at if isinstance(column.type, Instant) else column
        for column in of.c
        if column is not of.autoincrement_column
    }
    values[name] = func.replace(of.c[name], stamp, times.c.stamp)
    rows = select(*values.values()).select_from(times.join(of, of.c[name].in_(firsts))).where(due)
    return insert(of).from_select(list(values), rows.order_by(times.c.stamp, of.c.id))
