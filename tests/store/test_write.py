import gzip
import json
import random
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from streamspider.errors import StoreUnavailableError
from streamspider.model import Record
from streamspider.news.model import Memo
from streamspider.news.store.articles import known_articles
from streamspider.news.store.memos import read_memo
from streamspider.store.migrations import STEPS
from streamspider.store.results import Results
from streamspider.store.store import Store
from tests.store.samples import NOW, article_record, page, record, stored_articles, stored_page
from tests.support.sql_servers import fresh_store_url


def fields_of(results):
    return [item.fields for item in results.items()]


def test_a_page_comes_back_as_it_was_written(store, results):
    full = page(
        -(2**63),
        title="😀 𠮷 100% ':x",
        error="HTTP 500",
        stage="detail",
        depth=3,
        attempts=4,
        seconds=0.123456789,
        method="POST",
        content_type="text/html",
        redirect_to="http://b.test/",
        meta={"z": [1, None], "a": "新"},
        headers=(("set-cookie", "a=\xe9"), ("set-cookie", "b=2")),
        body=b"\x00\xffbody",
        entry='{"v":1}',
    )
    store.write([Record(full)])
    assert list(results.pages(bodies=True)) == [full]
    assert list(results.pages()) == [replace(full, headers=(), body=None)]


def test_a_replay_changes_nothing(store, results):
    batch = [record(1, items=[{"a": 1}, {"a": 1}], body=b"x"), record(2), article_record(3)]
    store.write(batch)
    before = list(results.pages(bodies=True)), list(results.items())
    store.write(batch)
    assert (list(results.pages(bodies=True)), list(results.items())) == before
    assert [len(rows) for rows in before] == [3, 3]


def test_a_page_replaces_its_earlier_items_and_body(store, results):
    store.write([record(1, items=[{"n": 1}, {"n": 2}], body=b"old"), record(2, items=[{"n": 3}])])
    store.write([record(1, items=[{"n": 4}])])
    assert fields_of(results) == [{"n": 4}, {"n": 3}]
    assert stored_page(results, "t", 1, bodies=True).body is None


OUTCOMES = {
    "success": {},
    "redirect": {"redirect_to": "http://b.test/"},
    "failure": {"error": "timeout"},
}


@pytest.mark.parametrize("one_batch", [False, True])
def test_only_a_failure_after_a_success_is_ignored(store, results, one_batch):
    pairs = [(first, second) for first in OUTCOMES for second in OUTCOMES]
    for key, pair in enumerate(pairs):
        both = [
            record(key, title=turn, items=[{"turn": turn}], body=turn.encode(), **OUTCOMES[name])
            for turn, name in zip(("first", "second"), pair, strict=True)
        ]
        for batch in [both] if one_batch else [both[:1], both[1:]]:
            store.write(batch)
    winners = ["first" if pair == ("success", "failure") else "second" for pair in pairs]
    assert [(p.title, p.body.decode()) for p in results.pages(bodies=True)] == [
        (winner, winner) for winner in winners
    ]
    assert fields_of(results) == [{"turn": winner} for winner in winners]


def test_task_ids_differ_by_case_and_accent_and_may_be_long(store, results):
    names = ["shop", "Shop", "shöp", "sh_p", "𠮷" * 140, "a.:=+-b"]
    store.write([record(1, name) for name in names])
    for name in names:
        assert [p.task for p in results.pages(name)] == [name]


def test_bodies_are_compressed_unless_they_came_so(store, results, shared_url, sql):
    text = b"<p>words</p>" * 1000
    sent = gzip.compress(text)
    store.write(
        [record(1, body=sent, body_coding="gzip"), record(2, body=text), record(3, body=b"")]
    )
    rows = sql(shared_url, "SELECT coding, data FROM page_bodies ORDER BY page_key")
    assert rows[0] == ("gzip", sent)
    assert rows[1][0] == "zstd" and len(rows[1][1]) < 100
    assert [p.body for p in results.pages(bodies=True)] == [text, text, b""]


def test_a_body_that_cannot_be_decoded_is_given_as_sent(store, results):
    store.write([record(body=b"junk", body_coding="br")])
    stored = stored_page(results, "t", 1, bodies=True)
    assert (stored.body, stored.body_coding) == (b"junk", "br")


def test_huge_bodies_urls_and_texts_lose_nothing(store, results):
    body = random.Random(1).randbytes(32 * 2**20)
    url, text = "http://a.test/" + "x" * 100_000, "新闻😀" * 300_000
    store.write([record(1, body=body), article_record(2, url=url, text=text)])
    assert stored_page(results, "t", 1, bodies=True).body == body
    assert [p.key for p in results.pages_of_url(url)] == [2]
    assert known_articles(store, [url, url[:-1]]) == {url}
    assert fields_of(results)[0]["text"] == text


def test_nul_and_lone_surrogates_are_mended_in_every_field(store, results):
    dirty, mended = "a\0b\ud800", "ab\ufffd"
    texts = ("url", "title", "error", "stage", "method", "content_type", "redirect_to", "entry")
    parts = (
        "url",
        "title",
        "text",
        "html",
        "published_raw",
        "source",
        "author",
        "language",
        "site",
    )
    nested = {dirty: [dirty, "\\u0000"]}
    refused = store.write(
        [
            record(1, items=[nested], meta=nested, **dict.fromkeys(texts, dirty)),
            record(2, memo=Memo(dirty, dirty, nested), items=[{"only": "a\0b"}]),
            article_record(3, extra=nested, **dict.fromkeys(parts, dirty)),
        ]
    )
    assert refused == {}
    clean = {mended: [mended, "\\u0000"]}
    assert stored_page(results, "t", 1) == page(1, meta=clean, **dict.fromkeys(texts, mended))
    assert read_memo(store, dirty, dirty) == clean
    assert fields_of(results)[:2] == [clean, {"only": "ab"}]
    assert stored_articles(store, [("t", 3)]) == {
        ("t", 3): article_record(3, extra=clean, **dict.fromkeys(parts, mended)).attachments[0]
    }


def test_values_beyond_json_are_kept_in_a_plain_form(store, results):
    odd = {"big": 10**30, 7: Decimal("1.10"), "at": NOW, "raw": b"\xff", "inf": float("inf")}
    store.write([record(items=[{"nan": float("nan")}, odd], seconds=float("nan"))])
    assert fields_of(results) == [
        {"nan": None},
        {"big": 10**30, "7": "1.10", "at": NOW.isoformat(), "raw": "/w==", "inf": None},
    ]


def test_times_keep_their_instant_in_any_zone(store, results):
    local = NOW.astimezone(timezone(timedelta(hours=-7)))
    store.write([record(1, fetched_at=local), record(2, fetched_at=datetime.max)])
    assert [p.fetched_at for p in results.pages()] == [NOW, datetime.max.replace(tzinfo=UTC)]


def test_a_value_that_cannot_be_stored_fails_only_its_page(store, results):
    circular = {}
    circular["self"] = circular
    batch = [
        record(1),
        record(2, items=[circular], meta={"id": 7}),
        record(3, depth=2**70),
        record(4),
    ]
    assert set(store.write(batch)) == {("t", 2), ("t", 3)}
    pages = list(results.pages())
    assert [p.error is None for p in pages] == [True, False, False, True]
    assert pages[1].error.startswith("the store refused this page: ")
    assert (pages[1].url, pages[1].meta) == ("http://a.test/2", {"id": 7})


def forbid(sql, url, table, condition):
    if url.startswith("sqlite"):
        sql(
            url,
            f"CREATE TRIGGER rule BEFORE INSERT ON {table} WHEN NEW.{condition}"
            " BEGIN SELECT RAISE(ABORT, 'house_rule'); END",
        )
    else:
        sql(url, f"ALTER TABLE {table} ADD CONSTRAINT house_rule CHECK (NOT ({condition}))")


def test_what_the_database_refuses_becomes_a_failure_and_never_vanishes(fresh_url, sql):
    with Store(fresh_url) as store:
        store.check()
        forbid(sql, fresh_url, "articles", "title = 'Title 2'")
        store.write([article_record(key) for key in (1, 2, 3)])
        results = Results(store)
        assert [fields["title"] for fields in fields_of(results)] == ["Title 1", "Title 3"]
        assert "house_rule" in stored_page(results, "t", 2).error
        if fresh_url.startswith("sqlite"):
            sql(fresh_url, "DROP TRIGGER rule")
        else:
            sql(fresh_url, "ALTER TABLE articles DROP CONSTRAINT house_rule")
        forbid(sql, fresh_url, "pages", "page_key = 4")
        with pytest.raises(StoreUnavailableError, match="house_rule"):
            store.write([record(4), record(5)])
        assert stored_page(results, "t", 5).error is None


def test_a_text_past_the_packet_limit_fails_its_page_on_mysql_alone(store, results, kind):
    store.write([article_record(1, text="x" * 17 * 2**20), record(2)])
    first, second = results.pages()
    assert ("max_allowed_packet" in (first.error or "")) == (kind == "mysql")
    assert second.error is None


WRITER = """
import json, random, sys
from streamspider.errors import StoreUnavailableError
from streamspider.store.migrations import STEPS
from streamspider.store.store import Store
from tests.store.samples import article_record, record, story
from tests.support.sql_servers import fresh_store_url

url, me = sys.argv[1], int(sys.argv[2])
shuffle = random.Random(me).shuffle
store = Store(url)
print(flush=True)
sys.stdin.read()
refused = []
for start in range(0, 60, 6):
    keys = range(start, start + 6)
    batch = [record(key, error="late") if me else record(key, items=[{"n": key}]) for key in keys]
    batch += [article_record(1000 * me + key, f"news{me}", text=story(key)) for key in keys]
    shuffle(batch)
    for _ in range(10):  # a crowded machine may outlast one wait for a lock
        try:
            refused += store.write(batch).values()
            break
        except StoreUnavailableError:
            pass
print(json.dumps(refused))
"""


def test_processes_that_start_and_write_at_once_store_everything_once(fresh_url, sql, pytestconfig):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, fresh_url, str(number)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=pytestconfig.rootpath,
        )
        for number in range(3)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert json.loads(writer.stdout.read()) == []
    assert sql(fresh_url, "SELECT version FROM streamspider_schema") == [(len(STEPS) + 1,)]
    assert sql(fresh_url, "SELECT count(*) FROM articles") == [(60,)]
    with Store(fresh_url) as store:
        results = Results(store)
        assert [p.error for p in results.pages("t")] == [None] * 60
        assert sorted(item.fields["n"] for item in results.items("t")) == list(range(60))
        assert [len(list(results.items(f"news{n}"))) for n in range(3)] == [60] * 3


def test_postgresql_finds_pages_by_key_in_a_task_newer_than_its_statistics(sql):
    url = fresh_store_url("postgresql")
    with Store(url) as store:
        store.write([record(key, "old") for key in range(3000)])
    sql(url, "ANALYZE pages")
    keys = ", ".join(map(str, range(50)))
    plan = sql(url, f"EXPLAIN SELECT * FROM pages WHERE task = 'new' AND page_key IN ({keys})")
    assert "pages_by_key" in str(plan)
