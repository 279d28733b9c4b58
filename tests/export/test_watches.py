"""A watch's changes, present state and history, from the command line and from `Client`."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import duckdb
import pandas as pd
import pytest
from google.protobuf.proto import parse_length_prefixed

from streamspider import Client, InputError, UnknownNameError
from streamspider.cli import main
from streamspider.protocol.messages import message
from tests.support.changes import write_look

TEA, CUP, CHEAP_TEA = (
    {"name": "Tea", "price": 3},
    {"name": "Cup", "price": 9},
    {"name": "Tea", "price": 2},
)
FIRST = datetime(2025, 3, 5, 12, tzinfo=UTC)


@pytest.fixture
def client(store, shared_url):
    write_look(store, "shop", "a@1", [("tea", None, TEA), ("=cup", None, CUP)], at=FIRST, stage="p")
    an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
    later = [("tea", TEA, CHEAP_TEA), ("=cup", CUP, None)]
    write_look(store, "shop", "a@2", later, at=an_hour_ago, stage="p")
    with Client(store=shared_url) as client:
        yield client


@pytest.fixture
def export(client, shared_url, capfd):
    def run(*words, status=0):
        assert main(["export", "--store", shared_url, *map(str, words)]) == status
        return capfd.readouterr()

    return run


def rows(said):
    return [json.loads(line) for line in said.out.splitlines()]


def cursors(said):
    return [row["cursor"] for row in rows(said)]


def test_changes_come_oldest_first_with_a_diff(export):
    new, _, changed, gone = rows(export("--changes"))
    assert list(new.items()) == [
        *(("change", "new"), ("url", "http://127.0.0.1/1"), ("key", "tea")),
        *(("at", FIRST.isoformat()), ("before", None), ("after", TEA), ("diff", None)),
        *(("cursor", 1), ("watch", "shop"), ("stage", "p"), ("task", "a@1"), ("reason", None)),
        ("meta", {}),
    ]
    assert (changed["before"], changed["after"], changed["diff"]) == (
        TEA,
        CHEAP_TEA,
        "price: 3 → 2",
    )
    assert (gone["change"], gone["after"], gone["reason"]) == ("gone", None, "HTTP 404")


def test_changes_are_chosen_by_cursor_time_age_key_or_task(export):
    chosen = {
        ("--since", "1"): [2, 3, 4],
        ("--since", "4"): [],
        ("--since", "2025-03-05T12:00Z"): [1, 2, 3, 4],
        ("--since", "2025-03-05T13:00:01+01:00"): [3, 4],
        ("--since", "2h"): [3, 4],
        ("--key", " tea"): [1, 3],
        ("--key", "tea", "--since", "1"): [3],
        ("--task", "a", "--stage", "p"): [1, 2, 3, 4],
    }
    assert {words: cursors(export("--changes", *words)) for words in chosen} == chosen


def test_the_present_state_is_shaped_like_items(export):
    [row] = rows(export("--latest"))
    assert list(row) == ["url", "name", "price", "task", "stage", "fetched_at", "page_url", "meta"]
    assert (row["price"], row["task"]) == (2, "a@2")


def test_changes_go_into_every_format_that_holds_rows(export, tmp_path):
    for ending in "csv", "parquet", "pb":
        assert (
            export("--changes", "--output", tmp_path / f"a.{ending}").err == "Exported 4 changes.\n"
        )
    sheet = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig"))))
    assert (sheet[1]["key"], json.loads(sheet[2]["after"])) == ("'=cup", CHEAP_TEA)
    assert pd.read_parquet(tmp_path / "a.parquet").after.tolist() == [TEA, CUP, CHEAP_TEA, None]
    with (tmp_path / "a.pb").open("rb") as file:
        first = parse_length_prefixed(type(message("Change")), file)
    assert (first.after["price"], first.HasField("before"), first.task) == (3, False, "a@1")


def test_a_query_of_the_changes_also_works_when_there_are_none(export, tmp_path):
    export("--changes", "--since", 4, "--output", file := tmp_path / "a.parquet")
    drops = duckdb.connect().read_parquet(str(file)).select("before.price - after.price")
    assert (drops.types, drops.fetchall()) == (["BIGINT"], [])


def test_the_client_has_all_three(client):
    assert [one.change for one in client.changes(since=2)] == ["changed", "gone"]
    assert [one.cursor for one in client.changes("shop", since=timedelta(days=1))] == [3, 4]
    assert [item.fields for item in client.latest("shop")] == [CHEAP_TEA]
    assert [one.after["price"] for one in client.history("shop", "tea")] == [3, 2]
    assert client.export(io.BytesIO(), changes=True, since=0, key="tea") == 2
    with pytest.raises(UnknownNameError, match="shop"):
        client.changes("Shop")
    with pytest.raises(InputError, match="--changes"):
        client.export(io.BytesIO(), since=0)


def test_a_request_that_would_give_other_rows_than_meant_is_refused(export, store, tmp_path):
    (file := tmp_path / "a.csv").write_text("earlier")
    for words, hint in {
        "--changes --watch shoq": "shop",
        "--changes --since 20250305": "is a cursor",
        "--changes --key Tea": "one of its keys is",
        "--changes --task b": "no look",
        "--changes --latest": "does not go with",
        "--changes --format warc": "pages, not changes",
        "--latest --since 2d": "does not go with",
        "--latest --stage q": "choose from p",
        "--latest --task a@1": "not the last look",
        "--watch shop --items": "--latest",
        "--since 2d": "add --changes",
    }.items():
        assert hint in export(*words.split(), "--output", file, status=2).err, words
    assert file.read_text() == "earlier"
    write_look(store, "docs", "b", [])
    assert "docs, shop" in export("--latest", status=2).err


def test_a_reader_hears_what_the_last_look_warned_of(export, store):
    write_look(store, "shop", "a@3", [], warning="most items have vanished")
    assert "most items have vanished" in export("--latest").err


def test_a_plain_export_of_a_look_says_what_it_lacks(export):
    for words in [], ["--items", "--task", "a"]:
        assert "export --latest --watch shop" in export(*words).err
    assert "--latest" not in export("--task", "other").err
