"""The crawl's pages, items, articles and changes as streams in the user's own job."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

from pyflink.common import Types
from pyflink.datastream import DataStream, StreamExecutionEnvironment

from streamspider.config.settings import Location, TaskOptions
from streamspider.errors import InputError
from streamspider.flink import compat
from streamspider.flink.streams.changelog import Changelog
from streamspider.flink.streams.changes import ChangeReader, first_cursor
from streamspider.flink.streams.failing import end_when_failing
from streamspider.flink.streams.operator import Read
from streamspider.flink.streams.readers import Bookmark, Reading, first_bookmark
from streamspider.flink.streams.rows import CHANGES, ITEMS, PAGES, Stream
from streamspider.store.engines import anchored, parse_url

if TYPE_CHECKING:
    from pyflink.table import StreamTableEnvironment, Table

_names_used: WeakKeyDictionary[StreamExecutionEnvironment, Counter[str]] = WeakKeyDictionary()


def read_pages(
    env: StreamExecutionEnvironment,
    *,
    task: str | None = None,
    start: Literal["oldest", "now"] = "oldest",
    bodies: bool = False,
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
) -> DataStream:
    """A row for each page that the crawl has fetched or given up on, redirects aside.

    `task` includes its rounds. `start` counts only for a job without saved state. `data`, `redis`
    and `store` come from STREAMSPIDER_DATA, _REDIS and _STORE if they are left out.
    """
    return _read(env, PAGES, _reading(data, redis, store, task, bodies), start)


def read_articles(
    env: StreamExecutionEnvironment,
    *,
    task: str | None = None,
    start: Literal["oldest", "now"] = "oldest",
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
) -> DataStream:
    """A row for each new article. The arguments are those of `read_pages`."""
    from streamspider.news.flink.rows import ARTICLES

    return _read(env, ARTICLES, _reading(data, redis, store, task, bodies=False), start)


def read_items(
    env: StreamExecutionEnvironment,
    *,
    task: str | None = None,
    stage: str | None = None,
    start: Literal["oldest", "now"] = "oldest",
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
) -> DataStream:
    """A row for each item that a spider has kept, with its `fields` as JSON. See `read_pages`."""
    reading = _reading(data, redis, store, task, bodies=False)
    return _read(env, ITEMS, replace(reading, stage=stage), start)


def read_changes(
    env: StreamExecutionEnvironment,
    watch: str,
    *,
    stage: str | None = None,
    start: Literal["oldest", "now"] | int = "oldest",
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
) -> DataStream:
    """A row for each change of a watch, in order. `start` may be a cursor, to go on after it."""
    if start not in ("oldest", "now") and type(start) is not int:
        raise InputError(f'start: {start!r} is neither "oldest" nor "now" nor a cursor')
    reading = _watching(data, redis, store, watch, stage)
    return _add_reader(env, CHANGES, reading, first_cursor(reading, start))


def watch_table(
    env: StreamExecutionEnvironment,
    tables: StreamTableEnvironment,
    watch: str,
    columns: Mapping[str, str],
    *,
    stage: str | None = None,
    strict: bool = True,
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
) -> Table:
    """The items that are present, as a table that each look updates.

    `columns` gives the SQL type of each field that is wanted. A value that does not fit fails the
    job; without `strict` it is NULL, and the column `misfits` says why.
    """
    changelog, reading = Changelog(columns, strict), _watching(data, redis, store, watch, stage)
    changelog.try_out(reading)

    from pyflink.table import ChangelogMode

    stream = Stream("table", ChangeReader, changelog)
    rows = _add_reader(env, stream, reading, first_cursor(reading, "present"))
    return tables.from_changelog_stream(rows, changelog.schema(), ChangelogMode.upsert())


def to_table(tables: StreamTableEnvironment, stream: DataStream) -> Table:
    """The stream's columns, and its event time as `event_time`."""
    from pyflink.table import Schema

    schema = (
        Schema.new_builder()
        .column_by_metadata("event_time", "TIMESTAMP_LTZ(3)", "rowtime")
        .watermark("event_time", "SOURCE_WATERMARK()")
    )
    return tables.from_data_stream(stream, schema.build())


def _reading(
    data: object, redis: str | None, store: str | None, task: str | None, bodies: bool
) -> Reading:
    if task is not None and not (isinstance(task, str) and task):
        raise InputError(f"task: {task!r} is not a task's id; leave it out to read all tasks")
    location = Location.from_flags(Namespace(data=data, redis=redis, store=store))
    store_url = anchored(location.store_url)
    url = parse_url(store_url)
    if url.get_backend_name() == "sqlite" and not Path(str(url.database)).is_file():
        raise InputError(
            f"there is no store at {url.database}: start the crawl first, or set STREAMSPIDER_REDIS"
            " and STREAMSPIDER_STORE, or STREAMSPIDER_DATA, as for the crawl"
        )
    return Reading(redis_url=location.redis_url, store_url=store_url, task=task, bodies=bodies)


def _watching(
    data: object, redis: str | None, store: str | None, watch: str, stage: str | None
) -> Reading:
    if not (name := TaskOptions.from_user({"watch": watch}).watch):
        raise InputError("watch: give the name that the crawl has as --watch")
    return replace(_reading(data, redis, store, None, bodies=False), watch=name, stage=stage)


def _read(
    env: StreamExecutionEnvironment, stream: Stream, reading: Reading, start: str
) -> DataStream:
    if start not in ("oldest", "now"):
        raise InputError(f'start: {start!r} is neither "oldest" nor "now"')
    first = first_bookmark(stream.reader, reading, from_now=start == "now")
    return _add_reader(env, stream, reading, first)


def _add_reader(
    env: StreamExecutionEnvironment, stream: Stream, reading: Reading, first: Bookmark
) -> DataStream:
    read = Read(stream, reading, first.dump())
    _set_defaults(env)
    name = " of ".join(filter(None, (stream.name, reading.stage, reading.task or reading.watch)))
    used = _names_used.setdefault(env, Counter())
    used[name] += 1

    row_type = stream.layout.type()
    timed = (
        compat.tick_each_second(env, "Reader ticks")
        .key_by(lambda tick: 0, Types.INT())
        .process(read, Types.TUPLE([Types.OBJECT_ARRAY(row_type), Types.LONG()]))
        .name(f"Read {name}")
        .uid(f"streamspider {name} {used[name]}")
        .set_parallelism(1)
    )
    rows = compat.with_event_time(timed).flat_map(lambda pair: pair[0], row_type)
    return rows.name(f"Rows of {stream.name}").set_parallelism(1)


def _set_defaults(env: StreamExecutionEnvironment) -> None:
    settings = compat.configuration_of(env)
    # Flink's own default holds a row for up to two seconds at each Python operator.
    defaults = {"python.fn-execution.bundle.time": "250", "python.executable": sys.executable}
    for key, value in defaults.items():
        if not settings.contains_key(key):
            settings.set_string(key, value)
    end_when_failing(env)
