"""Parquet, as pandas and DuckDB read it."""

import io
import json
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.export.export import Export, export, write
from streamspider.export.parquet import writer
from streamspider.export.parquet.shapes import Shape
from streamspider.model import Change, Refused
from streamspider.store.results import Item
from tests.store.samples import NOW, article_record, record

INSTANT = "TIMESTAMP WITH TIME ZONE"


class Read:
    def __init__(self, path):
        self.frame = pd.read_parquet(path)
        self._table = duckdb.connect().read_parquet(str(path))
        self.types = dict(zip(self._table.columns, map(str, self._table.types), strict=True))
        assert list(self.types) == list(self.frame)

    def sql(self, columns):
        return self._table.select(columns).fetchall()

    def column(self, name):
        return [value for (value,) in self.sql(f'"{name}"')]


@pytest.fixture
def read(tmp_path):
    def read(records, kind="items"):
        with (tmp_path / "out.parquet").open("wb") as out:
            write(out, Export(kind, records), "parquet")
        return Read(out.name)

    return read


def items(*fields):
    return (Item("t", "http://a.test/", "s", NOW, {}, one) for one in fields)


def stored(store, tmp_path, **options):
    with (tmp_path / "out.parquet").open("wb") as out:
        export(store, out, format="parquet", **options)
    return Read(out.name)


def test_pages_have_real_types_and_their_bodies_as_bytes(store, tmp_path):
    refused = [Refused("http://b.test/", "a tracker")]
    store.write(
        [
            record(1, body=b"\x89PNG\0", meta={"id": 1}, subrequests=2, refused=refused),
            record(2, status=None, error="timeout", meta={"id": 2}),
            record(3, body=b"damaged", body_coding="gzip", meta={"id": 3}),
        ]
    )
    file = stored(store, tmp_path, bodies=True)
    names = ("status", "seconds", "fetched_at", "body", "meta", "title")
    assert [file.types[name] for name in names] == [
        *("BIGINT", "DOUBLE", INSTANT, "BLOB", "STRUCT(id BIGINT)", "VARCHAR")
    ]
    assert file.sql("status, body, body_coding, refused[1].reason") == [
        (200, b"\x89PNG\0", None, "a tracker"),
        (None, None, None, None),
        (200, b"damaged", "gzip", None),
    ]
    assert (file.frame.status.dtype, file.frame.fetched_at[0]) == ("Int64", NOW)


def test_articles_keep_the_instant_and_the_clock_of_their_date(store, tmp_path, caplog):
    clock = datetime(2024, 3, 5, 7, 30)
    dates = clock.replace(tzinfo=timezone(timedelta(hours=8))), clock, None
    store.write([article_record(n, published=at, paywalled=True) for n, at in enumerate(dates)])
    file = stored(store, tmp_path, items=True)
    assert (file.types["published"], file.types["paywalled"]) == (INSTANT, "BOOLEAN")
    assert file.frame.published[0] == dates[0] and file.frame.published[1:].isna().all()
    assert file.column("published_local") == [clock, clock, None] and "no zone" in caplog.text
    assert list(file.types)[-4:] == ["meta", "markdown", "paywalled", "duplicate_of"]


@pytest.mark.parametrize(
    ("values", "type"),
    [
        ([1, None, 2**63 - 1], "BIGINT"),
        ([1, 2.5], "DOUBLE"),
        ([True, None], "BOOLEAN"),
        (["007", ""], "VARCHAR"),
        ([None], "VARCHAR"),
        ([1, -(10**30)], "DECIMAL(38,0)"),
        ([[], ["a", None], None], "VARCHAR[]"),
        ([[1], [1.5]], "DOUBLE[]"),
        ([{"a": 1, "b": [True]}, None, {"b": [], "a": None}], "STRUCT(a BIGINT, b BOOLEAN[])"),
        ([[{"a": 2**60 + 1}, {"a": None}]], "STRUCT(a DECIMAL(38,0))[]"),
        ([NOW.isoformat(), "soon"], "VARCHAR"),
        (["2025-13-45T00:00:00Z"], "VARCHAR"),
        (["2025-02-30"], "VARCHAR"),
        (["2025-03-05", "2025-03-05T10:00:00"], "VARCHAR"),
        ([["2025-03-05T10:00:00+08:00"]], "VARCHAR[]"),
    ],
)
def test_values_come_back_in_a_type_that_holds_them_all(read, caplog, values, type):
    file = read(items(*({"x": value} for value in values)))
    assert (file.types["x"], file.column("x"), caplog.text) == (type, values, "")


@pytest.mark.parametrize(
    ("values", "is_mixed"),
    [
        ([12, "12", "n/a"], True),
        ([True, 1], True),
        ([2**53 + 1, 0.5], True),
        (["a", ["a"]], True),
        ([10**50], False),
        ([{}], False),
        ([{"a": 1}, {"A": 1}], False),
        ([{"a": 1}, {"a": ["x"], "b": 1}], False),
        ([{str(n): n} for n in range(200)], False),
        ([{"a": 1, "A": 2}], False),
        ([{str(n): n for n in range(5000)}], False),
    ],
)
def test_values_that_no_type_holds_are_json(read, caplog, values, is_mixed):
    file = read(items(*({"x": value} for value in values)))
    assert repr([json.loads(text) for text in file.column("x")]) == repr(values)
    assert ("'x'" in caplog.text) == is_mixed


def test_dates_and_times_have_their_types_at_any_depth(read):
    day, clock = date(2025, 3, 5), datetime(2025, 3, 5, 14, 30)
    offer = {"until": [day.isoformat()], "seen": str(clock), "at": NOW.isoformat()}
    file = read(items({"day": day.isoformat(), "offer": offer}, {}))
    assert file.sql("day, offer.until, offer.seen") == [(day, [day], clock), (None, None, None)]
    assert (file.frame.day[0], file.frame.offer[0]["at"]) == (day, NOW)


def test_decimals_keep_their_text_and_are_also_exact_numbers(read, caplog):
    prices = ["1001.5", "899", "-0.10", None, "12345678901234567890.123456789"]
    others = {"id": "12", "zip": "01234.5", "huge": "1" * 38 + ".5"}
    file = read(items(*({"price": price, **others} for price in prices)))
    assert file.column("price") == prices
    exact = [price and Decimal(price) for price in prices]
    assert file.column("price_decimal") == list(file.frame.price_decimal) == exact
    assert [name for name in file.types if "decimal" in name] == ["price_decimal"]
    assert "'price' in 'price_decimal'" in caplog.text

    drop = Change("w", 1, "changed", "", "k", NOW, {"price": prices[0]}, {"price": prices[1]})
    assert read([drop], "changes").sql("after.price_decimal < before.price_decimal") == [(True,)]


def test_a_key_that_a_dict_lacks_is_null(read, caplog):
    file = read(items({"x": {}}, {"x": {"now": 2}}, {"x": {"now": 1.5, "was": 2}}, {}))
    assert (file.types["x"], caplog.text) == ("STRUCT(now DOUBLE, was BIGINT)", "")
    assert file.sql("x.now, x.was") == [(None, None), (2, None), (1.5, 2), (None, None)]


def test_the_depths_of_a_value_are_json(read):
    file = read(items({"x": json.loads("[" * 200 + "]" * 200)}))
    assert file.sql("x" + "[1]" * 8) == [("[" * 192 + "]" * 192,)]


def test_pandas_rounds_no_integer_beside_a_null(read):
    frame = read(items({"id": 2**60 + 1, "sold": True, "at": NOW.isoformat()}, {})).frame
    assert (frame.id[0], frame.sold.dtype, frame["at"][0]) == (2**60 + 1, "boolean", NOW)


def test_the_last_row_may_bring_a_field_or_change_a_type(read, monkeypatch):
    monkeypatch.setattr(writer, "_ROW_GROUP_BYTES", 2**20)
    early = [{"n": 1, "rare": None}] * 100_000
    file = read(items(*early, {"n": 0.5, "rare": 7, "late": ["a"]}))
    assert file.sql("sum(n), count(*), sum(rare), max(late)") == [(100_000.5, 100_001, 7, ["a"])]


def test_fields_past_the_limit_of_columns_are_kept_as_json(read, caplog):
    rows = [{f"key{n}": n, "other_fields": "mine"} for n in range(1500)]
    frame = read(items(*rows)).frame
    assert (frame.key0[0], frame.other_fields[0], frame.task[1499]) == (0, "mine", "t")
    assert json.loads(frame.other_fields_2[1499]) == {"key1499": 1499}
    assert frame.other_fields_2.count() + frame.filter(like="key").count().sum() == 1500
    assert "other_fields_2" in caplog.text


def test_names_that_readers_would_confuse_are_told_apart(read, caplog):
    names = {
        "Price": "Price_3",
        "price": "price",
        "price_2": "price_2",
        "URL": "item_URL",
        "task": "item_task",
        "Task": "item_Task_2",
        "": "item_",
        "a.b": "a.b",
        "__filename": "item___filename",
    }
    file = read(items({name: f"of {name}" for name in names}))
    assert {name: file.column(column) for name, column in names.items()} == {
        name: [f"of {name}"] for name in names
    }
    assert file.sql("task, url") == [("t", "http://a.test/")]
    assert "'Price' to 'Price_3'" in caplog.text


def test_before_and_after_share_one_type(read):
    old, new = {"price": 3}, {"price": 2.5, "tags": ["sale"]}
    rows = [("new", None, old), ("changed", old, new), ("gone", new, None)]
    changes = [
        Change("w", n, kind, "http://a.test/", "k", NOW, before, after)
        for n, (kind, before, after) in enumerate(rows, 1)
    ]
    file = read(changes, "changes")
    assert file.types["before"] == file.types["after"] == "STRUCT(price DOUBLE, tags VARCHAR[])"
    assert file.sql("cursor, after.price - before.price, after IS NULL") == [
        *((1, None, False), (2, -0.5, False), (3, None, True))
    ]
    assert file.frame["at"][0] == NOW.astimezone(UTC)
    assert read(changes[:1], "changes").types["before"] == "STRUCT(price BIGINT)"


@pytest.mark.parametrize("kind", ["pages", "items", "changes"])
def test_an_empty_result_is_a_valid_file(read, kind):
    file = read([], kind)
    assert file.frame.empty and file.column("url") == [] and INSTANT in file.types.values()


def test_a_file_that_is_cut_short_gets_no_footer(monkeypatch):
    def batches(*arguments):
        yield next(whole(*arguments))
        raise KeyboardInterrupt

    whole, out = writer._batches, io.BytesIO()
    monkeypatch.setattr(writer, "_batches", batches)
    monkeypatch.setattr(writer, "_ROW_GROUP_BYTES", 1)
    with pytest.raises(KeyboardInterrupt):
        write(out, Export("items", items({"a": 1})), "parquet")
    with pytest.raises(pa.ArrowInvalid):
        pq.read_table(out)


_SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text("a1", max_size=2)
)
_VALUES = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("aAb"), inner),
    max_leaves=5,
)


@settings(deadline=None, derandomize=True, max_examples=100)
@given(st.lists(_VALUES, min_size=1, max_size=3))
def test_any_values_fit_the_type_that_is_found_for_them(values):
    shape = Shape()
    for value in values:
        shape.add(value)
    typed, out = shape.typed(), io.BytesIO()
    converted = [typed.of(value) for value in values]
    pq.write_table(pa.table({"x": pa.array(converted, typed.type)}), out)
    assert pq.read_table(out)["x"].to_pylist() == converted
