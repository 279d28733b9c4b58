"""The readers of items and changes, and a watch's table, without a JVM."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from pyflink.common import RowKind

from streamspider import InputError, LogGapError, StreamspiderError
from streamspider.flink import read_changes, watch_table
from streamspider.flink.streams.changelog import Changelog
from streamspider.flink.streams.changes import ChangeReader, first_cursor
from streamspider.flink.streams.readers import ItemReader, Reading
from streamspider.flink.streams.sql_types import parse_type, typed
from streamspider.model import Page, Record
from streamspider.store.store import Store
from streamspider.store.watches import tables
from tests.flink.streams.crawls import crash, saved_bytes, serve_news
from tests.flink.streams.test_readers import Follower, follow, log, rig  # noqa: F401
from tests.support.changes import write_look
from tests.support.sql_servers import KINDS, fresh_store_url, outage


class Watcher(Follower):
    def __init__(self, store_url, start="oldest", **options):
        reading = Reading(
            redis_url="redis://127.0.0.1:1", store_url=store_url, watch="w", **options
        )
        self.saved, self.reader = first_cursor(reading, start).dump(), ChangeReader(reading)
        self.timed, self.clock = [], 0

    def cursors(self):
        try:
            return [change.cursor for change in self.poll()]
        finally:
            self.reader.close()


@pytest.fixture
def url():
    return fresh_store_url("sqlite")


def look(url, task, *rows, **options):
    with Store(url) as store:
        write_look(store, "w", task, rows, **options)


def new(*keys):
    return [(str(key), None, {"price": 1}) for key in keys]


def test_items_come_out_once_in_their_order_although_redis_loses_their_page(rig, follow):  # noqa: F811
    def fetch(key, stage, count):
        page = Page("t", key, f"http://127.0.0.1/{key}", datetime.now(UTC), 200, stage=stage)
        with Store(rig.store_url) as store:
            store.write([Record(page, [{"n": f"{key}.{n}"} for n in range(count)])])
        log(rig, [key])

    fetch(1, "list", 0)
    every, reviews = follow(rig, ItemReader), follow(rig, ItemReader, stage="review")
    saved = saved_bytes(rig.redis)
    fetch(2, "product", 3)
    assert [item.fields["n"] for item in every.poll()] == ["2.0", "2.1", "2.2"]
    crash(rig.redis, saved)
    fetch(3, "review", 1)
    fetch(2, "product", 3)
    assert [item.fields["n"] for item in every.poll()] == ["3.0"]
    assert [item.fields["n"] for item in reviews.poll()] == ["3.0"]


def test_the_items_of_a_built_in_spider_are_those_of_an_export(rig, site, follow):  # noqa: F811
    task = rig.crawl(serve_news(site, range(3)), spider="news").id
    found = follow(rig, ItemReader, task=task).poll()
    assert len(found) == 3
    assert {one.url: one for one in found} == {one.url: one for one in rig.client.items(task)}


@pytest.mark.parametrize("kind", KINDS)
def test_changes_come_out_once_and_in_order_through_an_outage(kind, caplog):
    url = fresh_store_url(kind)
    watcher = Watcher(url)
    assert 'no watch is named "w"' in caplog.text
    assert watcher.cursors() == []
    look(url, "1", *new(*range(1200)))
    assert watcher.cursors() == list(range(1, 1201))
    look(url, "2", *new("late"), at=datetime(2020, 1, 1, tzinfo=UTC))
    if kind == "postgresql":
        with outage(url):
            assert watcher.cursors() == []
    assert (watcher.cursors(), watcher.cursors()) == ([1201], [])


def test_a_reader_of_changes_starts_now_or_after_a_cursor_and_may_keep_to_a_stage(url):
    look(url, "1", *new(1, 2, 3))
    watchers = Watcher(url, "now"), Watcher(url, 2), Watcher(url, stage="review")
    look(url, "2", *new(4), stage="review")
    assert [one.cursors() for one in watchers] == [[4], [3, 4], [4]]
    with pytest.raises(InputError, match="whose last is 4"):
        Watcher(url, 5)


@pytest.mark.parametrize("regrown", [0, 5])
def test_a_watch_that_begins_anew_fails_its_reader(url, regrown):
    look(url, "1", *new(1, 2, 3))
    watcher = Watcher(url)
    watcher.cursors()
    with Store(url) as store:
        for table in tables.metadata.tables.values():
            store.database.transact(lambda connection, t=table: connection.execute(t.delete()))
    look(url, "2", *new(*range(regrown)))
    with pytest.raises(LogGapError, match="lost changes up to cursor 3"):
        watcher.cursors()


def test_a_table_begins_with_the_present_items_and_then_follows(url):
    look(url, "1", ("a", None, {"price": "soon"}), *new("b", "c"))
    look(url, "2", ("a", {"price": "soon"}, {"price": "£3"}), ("b", {"price": 1}, None))
    watcher, changelog = Watcher(url, "present"), Changelog({"price": "DOUBLE"}, strict=True)
    look(url, "3", ("c", {"price": 1}, None), ("a", {"price": "£3"}, {}))
    rows = map(changelog.row, watcher.poll())
    assert [(row.get_row_kind(), row.key, row.price) for row in rows] == [
        (RowKind.INSERT, "c", 1.0),
        (RowKind.UPDATE_AFTER, "a", 3.0),
        (RowKind.DELETE, "c", None),
        (RowKind.UPDATE_AFTER, "a", None),
    ]
    assert watcher.cursors() == []


def test_a_wrong_column_or_watch_shows_before_flink_is_asked(url, caplog):
    look(url, "1", ("a", None, {"price": "ask us"}))
    with pytest.raises(StreamspiderError, match=r'127.0.0.1/1: price "ask us" is no DOUBLE'):
        watch_table(None, None, "w", {"price": "DOUBLE"}, store=url)
    for columns in {"price": "MONEY"}, {"price": "DECIMAL(2, 5)"}, {"key": "STRING"}, ["price"]:
        with pytest.raises(InputError, match="columns: "):
            watch_table(None, None, "w", columns, store=url)
    for watch, start in ("", "now"), ("a b", "now"), ("w", "latest"), ("w", True):
        with pytest.raises(InputError):
            read_changes(None, watch, start=start, store=url)
    reading = Reading(redis_url="", store_url=url, watch="w")
    Changelog({"prize": "DOUBLE"}, strict=True).try_out(reading)
    assert "has a field prize" in caplog.text


@pytest.mark.parametrize(
    ("kind", "fitting", "misfits"),
    [
        ("string", [("", ""), (1.5, "1.5"), (["a"], '["a"]'), (None, None)], []),
        ("boolean", [(False, False), ("True", True)], [1, "yes"]),
        ("int", [("12", 12), (3.0, 3), (" ", None)], [1.5, 2**31, True, "3 left"]),
        ("bigint", [(2**63 - 1, 2**63 - 1)], [2**63]),
        ("double", [("£12.50", 12.5)], [10**400, {}]),
        ("decimal (4, 2)", [(9.9, Decimal("9.90")), ("99,99 €", Decimal("99.99"))], [100, 1.005]),
        ("date", [("2026-01-02", date(2026, 1, 2))], ["01/02/2026", 20260102]),
        (
            "timestamp_ltz",
            [("2026-01-02T01:00+01:00", datetime(2026, 1, 2, tzinfo=UTC))],
            ["2026-01-02T01:00", 5],
        ),
    ],
)
def test_a_value_fits_its_type_exactly_or_is_refused(kind, fitting, misfits):
    kind = parse_type("column", kind)
    assert [(value, typed(value, kind)) for value, _ in fitting] == fitting
    for value in misfits:
        with pytest.raises(ValueError):
            typed(value, kind)
