"""The released tables become today's."""

import csv
import io
import json
import subprocess
import sys

import pytest
from sqlalchemy import create_engine, inspect

from streamspider.export.export import export
from streamspider.store.engines import parse_url
from streamspider.store.store import Store
from tests.released.stores import released_rig
from tests.support.crawling import Rig
from tests.support.shop import Shop, Watcher
from tests.support.sql_servers import KINDS, fresh_store_url


def run(url, *statements):
    engine = create_engine(parse_url(url))
    with engine.begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
    engine.dispose()


def columns(url):
    def read(connection):
        found = inspect(connection)
        return {
            table: (
                [(c["name"], str(c["type"]), c["nullable"]) for c in found.get_columns(table)],
                {index["name"]: index["column_names"] for index in found.get_indexes(table)},
            )
            for table in found.get_table_names()
        }

    with Store(url) as store:
        return store.database.run(read)


def items(url, format):
    out = io.BytesIO()
    with Store(url) as store:
        export(store, out, items=True, format=format)
    text = out.getvalue().decode("utf-8-sig")
    if format == "csv":
        return list(csv.DictReader(io.StringIO(text, newline="")))
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("kind", KINDS)
def test_a_migrated_store_is_like_a_new_one_even_after_a_crash_midway(kind, tmp_path):
    new = columns(fresh_store_url(kind))
    with released_rig(kind, tmp_path) as rig:
        assert columns(rig.store_url) == new
        run(
            rig.store_url,
            "UPDATE streamspider_schema SET version = 1",
            "ALTER TABLE articles DROP COLUMN duplicate_of",
        )
        assert columns(rig.store_url) == new


@pytest.mark.parametrize("kind", KINDS)
def test_a_migrated_store_takes_a_watch(kind, tmp_path, site):
    with released_rig(kind, tmp_path) as old, Rig(tmp_path / "new", store=old.store_url) as rig:
        shop = Shop(site, products=1)
        watcher = Watcher(rig, shop.url)
        assert len(watcher.look()) == 2
        shop.prices["A-0"] = 1
        assert watcher.look() == [("changed", site.url("/p/A-0"))]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_stored_fields_that_are_named_like_new_ones_keep_their_names(format, tmp_path):
    own = {"markdown": "20% off", "paywalled": "metered", "duplicate_of": "#7", "verdict": "guilty"}
    with released_rig("sqlite", tmp_path) as rig:
        run(
            rig.store_url,
            f"UPDATE articles SET extra = '{json.dumps(own)}'",
            f"UPDATE items SET fields = '{json.dumps(own)}' WHERE article_id IS NULL",
        )
        rows = items(rig.store_url, format)
    assert all(row.items() >= own.items() for row in rows)
    assert any("article_markdown" in row for row in rows)


def test_alembic_is_not_imported_without_a_migration(tmp_path):
    code = (
        "import sys; from streamspider.store.store import Store;"
        f"Store('sqlite:///{tmp_path}/new.db').check(); print('alembic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
