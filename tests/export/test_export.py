import csv
import gzip
import io
import json
import os
import re
import subprocess
import sys
import tracemalloc
from datetime import datetime

import pytest
from google.protobuf.proto import parse_length_prefixed
from warcio.archiveiterator import ArchiveIterator

from streamspider.errors import InputError
from streamspider.export import spreadsheet
from streamspider.export.export import export
from streamspider.model import Refused
from streamspider.protocol.messages import message
from streamspider.store.store import Store
from tests.store.samples import NOW, article_record, record


def exported(store, **options):
    out = io.BytesIO()
    export(store, out, **options)
    return out.getvalue()


def json_rows(store, **options):
    return [json.loads(line) for line in exported(store, **options).decode().splitlines()]


def csv_rows(store, **options):
    text = exported(store, format="csv", **options).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_pages_export_as_json_lines(store):
    store.write([record(1, title="新闻"), record(2, status=None, error="timeout"), record(1, "u")])
    assert export(store, io.BytesIO(), task="t") == 2
    names = ("url", "status", "title", "error", "task", "fetched_at")
    assert [[row[name] for name in names] for row in json_rows(store, task="t")] == [
        ["http://a.test/1", 200, "新闻", None, "t", "2025-03-05T12:30:15.123456+00:00"],
        ["http://a.test/2", None, None, "timeout", "t", "2025-03-05T12:30:15.123456+00:00"],
    ]


def test_what_rendering_adds_comes_after_the_released_columns(store):
    refused = {"url": "http://b.test/ad.js", "reason": "a tracker"}
    store.write([record(1, subrequests=3, refused=[Refused(**refused)], warning="cut"), record(2)])
    drawn, plain = (list(row.items())[-4:-1] for row in json_rows(store))
    assert drawn == [("subrequests", 3), ("refused", [refused]), ("warning", "cut")]
    assert [value for _, value in plain] == [None] * 3
    assert list(csv_rows(store)[0].values())[-4:-1] == ["3", json.dumps([refused]), "cut"]
    page = parse_length_prefixed(
        type(message("Page")), io.BytesIO(exported(store, format="protobuf"))
    )
    assert (page.subrequests, page.refused[0].reason, page.warning) == (3, "a tracker", "cut")


def test_bodies_export_as_text_where_they_are_text(store):
    sent = gzip.compress("<p>新闻".encode("gbk"))
    store.write(
        [
            record(1, body=sent, body_coding="gzip", content_type="text/html; charset=gbk"),
            record(2, body=b"\x89PNG", content_type="image/png"),
            record(3),
        ]
    )
    assert [row["body"] for row in json_rows(store, bodies=True)] == ["<p>新闻", None, None]
    assert [row["body"] for row in csv_rows(store, bodies=True)] == ["<p>新闻", "", ""]


def test_items_give_the_union_of_their_fields_and_lose_none(store):
    own = {"url": "http://b.test/", "task": "wash", "item_task": "dry", "tags": ["a", "新"]}
    store.write([record(1, items=[{"price": -1.5, "sold": False}, own], meta={"id": 1})])
    first, second = csv_rows(store, items=True)
    assert list(first) == [
        *("url", "price", "sold", "item_item_task", "item_task", "tags"),
        *("task", "stage", "fetched_at", "page_url", "meta"),
    ]
    assert (first["url"], first["price"], first["sold"]) == ("http://a.test/1", "-1.5", "false")
    assert (second["price"], second["tags"]) == ("", '["a", "新"]')
    assert json_rows(store, items=True)[1] == {
        **own,
        "item_item_task": "wash",
        "task": "t",
        "stage": "",
        "fetched_at": NOW.isoformat(),
        "page_url": "http://a.test/1",
        "meta": {"id": 1},
    }


def test_articles_export_with_their_extra_fields(store):
    published = datetime(2024, 3, 5, 7, 30)
    store.write(
        [article_record(text="a\nb", published=published, source="新华", extra={"by": "x"})]
    )
    names = ("url", "title", "text", "published", "source", "by")
    for [row] in (json_rows(store, items=True), csv_rows(store, items=True)):
        assert [row[name] for name in names] == [
            *("http://a.test/1", "Title 1", "a\nb", "2024-03-05T07:30:00", "新华", "x")
        ]


def test_csv_runs_no_formula_and_keeps_numbers(store):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "\n=1", "  =1", "＝1", "-"]
    harmless = ["-5", "-1,200.50", "+3%", "-1e-7", "a=b", 'say "hi", twice']
    store.write([record(items=[{"=name": value} for value in formulas + harmless])])
    assert [row["'=name"] for row in csv_rows(store, items=True)] == [
        *(f"'{formula}" for formula in formulas),
        *harmless,
    ]


def test_an_empty_csv_has_its_header_and_the_mark_that_excel_needs(store):
    assert exported(store, format="csv").startswith(b"\xef\xbb\xbfurl,status,title,error,task,")
    assert exported(store, format="csv", items=True).startswith(b"\xef\xbb\xbfurl,task,")


def test_control_characters_never_come_out_raw(store):
    nasty = "a\x1b[2J\x07\x7f\x9b\u202e\rb"
    store.write([record(title=nasty, items=[{nasty: [nasty]}], body=nasty.encode())])
    for format in ("jsonl", "csv"):
        for options in ({"bodies": True}, {"items": True}):
            text = exported(store, format=format, **options).decode()
            assert not re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]|\r(?!\n)", text)
    assert json_rows(store)[0]["title"] == nasty


@pytest.mark.parametrize("compress", [False, True])
def test_warc_passes_warcio_check_and_matches_its_bodies(store, tmp_path, compress):
    html = b"<p>hello</p>" * 50
    headers = [
        ("content-type", "text/html"),
        ("content-encoding", "gzip"),
        ("transfer-encoding", "chunked"),
        ("x-odd", "caf\xe9\r\n\r\nmore"),
    ]
    store.write(
        [
            record(1, body=gzip.compress(html), body_coding="gzip", headers=headers),
            record(2, body=b"", status=204, url="http://me:secret@a.test/2"),
            record(3, title="not kept"),
            record(4, status=None, error="timeout", url="junk\r\nin: 新"),
        ]
    )
    path = tmp_path / "pages.warc"
    path.write_bytes(exported(store, format="warc", compress=compress))
    assert path.read_bytes().startswith(b"\x1f\x8b" if compress else b"WARC/1.1")
    check = [sys.executable, "-m", "warcio.cli", "check", "-v", path]
    report = subprocess.run(check, check=True, capture_output=True, text=True).stdout
    assert report.count("digest pass") == 5
    with path.open("rb") as file:
        _, *found = [(r, r.content_stream().read()) for r in ArchiveIterator(file)]
    assert [(r.rec_type, r.rec_headers["WARC-Target-URI"]) for r, _ in found] == [
        ("response", "http://a.test/1"),
        ("response", "http://a.test/2"),
        ("metadata", "http://a.test/3"),
        ("metadata", "junk%0D%0Ain:%20%E6%96%B0"),
    ]
    response, body = found[0]
    assert body == html
    assert response.rec_headers["WARC-Date"] == "2025-03-05T12:30:15.123456Z"
    assert response.http_headers.headers == [
        ("content-type", "text/html"),
        ("x-archive-orig-content-encoding", "gzip"),
        ("x-archive-orig-transfer-encoding", "chunked"),
        ("x-odd", "caf%E9%0D%0A%0D%0Amore"),
        ("content-length", "600"),
    ]
    assert json.loads(found[3][1])["error"] == "timeout"


def test_impossible_exports_are_refused(store, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_COLUMNS", 10)
    store.write([record(items=[{f"field{n}": n} for n in range(20)])])
    for options, words in [
        ({"format": "xml"}, "not an export format"),
        ({"format": "warc", "items": True}, "pages, not items"),
        ({"compress": True}, "only WARC"),
        ({"format": "csv", "items": True}, "different fields"),
    ]:
        with pytest.raises(InputError, match=words):
            exported(store, **options)
    ends = os.openpty()
    with open(ends[0], "rb"), open(ends[1], "wb") as terminal:  # noqa: SIM117
        with pytest.raises(InputError, match="binary"):
            export(store, terminal, format="warc")


def test_memory_stays_flat_as_an_export_grows(tmp_path):
    def peak(task):
        with open(os.devnull, "wb") as out:
            tracemalloc.start()
            export(store, out, task=task, items=True, format="csv")
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most

    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        for task, count in (("small", 500), ("large", 3000)):
            store.write([record(key, task, items=[{"text": "x" * 4000}]) for key in range(count)])
        assert peak("large") < 1.5 * peak("small")
