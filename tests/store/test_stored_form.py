"""Rows that are written by the quick paths must match those that are already stored."""

from datetime import UTC, datetime, timedelta, timezone
from hashlib import blake2b

import pytest
from sqlalchemy import select

from streamspider.news.store.tables import articles
from streamspider.store.store import Store
from tests.store.samples import article_record, record, story
from tests.support.sql_servers import fresh_store_url

EAST = timezone(timedelta(hours=8))


@pytest.mark.parametrize(
    ("published", "in_utc", "local"),
    [
        (datetime(2024, 3, 5, 7, tzinfo=EAST), "2024-03-04 23:00", "2024-03-05 07:00"),
        (datetime(987, 1, 2, tzinfo=UTC), "0987-01-02 00:00", "0987-01-02 00:00"),
        (datetime(2024, 3, 5, 7), None, "2024-03-05 07:00"),
    ],
)
def test_sqlite_times_are_text_of_one_width(sql, published, in_utc, local):
    url = fresh_store_url("sqlite")
    with Store(url) as store:
        store.write([article_record(published=published)])
    assert sql(url, "SELECT published, published_local FROM articles") == [
        (in_utc and f"{in_utc}:00.000000", f"{local}:00.000000")
    ]


def test_the_hash_of_a_text_leaves_out_every_kind_of_space(store):
    text = f"新\u3000闻\xa0à\t\x1f\n{story(1)}"
    store.write([article_record(text=text)])
    letters = "新闻à" + story(1).replace(" ", "")
    stored = store.database.rows(select(articles.c.text_hash))[0][0]
    assert stored == blake2b(letters.encode(), digest_size=16).hexdigest()


def test_a_large_batch_of_many_tasks_replaces_its_own_rows(store, results):
    ids = [(f"t{n % 7}", n // 7) for n in range(900)]
    store.write([record(key, task, title="old") for task, key in ids])
    assert store.write([record(key, task, title="new") for task, key in ids]) == {}
    assert [page.title for page in results.pages()] == ["new"] * 900
