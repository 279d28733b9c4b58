"""A download holds the rows that the same search finds, on every database."""

import csv
import io
import json

import pyarrow.parquet
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.store.samples import article_record, record
from tests.support.crawling import Rig
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.web.serving import dashboard

URLS_IN = {
    "jsonl": lambda data: [json.loads(line)["url"] for line in data.splitlines()],
    "csv": lambda data: [
        row["url"] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    ],
    "parquet": lambda data: pyarrow.parquet.read_table(io.BytesIO(data))["url"].to_pylist(),
    "warc": lambda data: [
        one.rec_headers["WARC-Target-URI"]
        for one in ArchiveIterator(io.BytesIO(data))
        if one.rec_type != "warcinfo"
    ],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_download_holds_what_the_search_finds(tmp_path, kind):
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig, dashboard(rig) as web:
        rig.client._backend.store.write(
            [
                record(1, title="Über uns", items=[{"name": "Große Kanne"}]),
                record(2, title="ÜBER alles", error="HTTP 500"),
                record(3, error="HTTP 404"),
                record(
                    4, title="Über uns", items=[{"name": "Kanne"}], duplicate_of="http://a.test/1"
                ),
                article_record(5, "site:daily@1", title="Москва", author="Анна Ли"),
                article_record(6, "site:daily@2"),
            ]
        )
        for path, search, keys in [
            ("pages", {"failed": True}, [2, 3]),
            ("pages", {"text": "über"}, [1, 2, 4]),
            ("pages", {"text": "über", "failed": True, "task": "t"}, [2]),
            ("pages", {"text": "uns über", "unique": True}, [1]),
            ("items", {"text": "KANNE grosse"}, [1]),
            ("items", {"text": "kanne", "unique": True}, [1]),
            ("items", {"task": "site:daily"}, [5, 6]),
            ("items", {"task": "site:daily", "text": "анна москва"}, [5]),
        ]:
            urls = [f"http://a.test/{key}" for key in keys]
            found = web.read(f"/api/{path}", **search)
            assert [row["url"] for row in found["rows"]] == urls[::-1], search
            for format in URLS_IN.keys() - ({"warc"} if path == "items" else set()):
                asked = {**search, "items": path == "items", "format": format}
                assert URLS_IN[format](web.get("/api/export", params=asked).content) == urls, asked

        for task, hint in ("daily", "did you mean 'site:daily'?"), ("tt", "there is no task 'tt'"):
            assert hint in web.read("/api/items", task=task)["warning"]
            refused = web.get("/api/export", params={"task": task})
            assert refused.status_code == 404 and hint in refused.json()["detail"]
        assert web.read("/api/pages", task=rig.submit("http://a.test/"))["warning"] is None
        for wrong in {"items": True, "failed": True}, {"text": "a" * 1001}:
            assert web.get("/api/export", params=wrong).status_code == 400
