import csv
import gzip
import hashlib
import json
import os
import re
import tracemalloc

import pytest

from streamspider.errors import InputError, StreamspiderError
from streamspider.export.downloads import export_files
from streamspider.export.downloads.names import path_for
from streamspider.store.downloads import given_name
from streamspider.store.store import Store
from tests.store.samples import record

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def file(key, path, body=PNG, content_type="image/png", **fields):
    return record(key, url=f"http://a.test{path}", body=body, content_type=content_type, **fields)


def index_of(folder):
    return [json.loads(line) for line in (folder / "index.jsonl").read_text().splitlines()]


@pytest.fixture
def sqlite(tmp_path):
    with Store(f"sqlite:///{tmp_path / 'pages.db'}") as store:
        yield store


def test_files_are_written_decoded_with_an_index_and_pages_are_not(store, tmp_path):
    large = os.urandom(3 * 2**20)
    store.write(
        [
            file(1, "/", b"<p>Hi", "text/html"),
            file(2, "/api", b"{}", "application/json"),
            file(3, "/sitemap.xml", b"<urlset></urlset>", "text/xml"),
            file(4, "/Tea.png", gzip.compress(PNG), body_coding="gzip", meta={"id": 7}, stage="s"),
            file(5, "/tea.png"),
            file(6, "/film", large, "video/mp4"),
            file(7, "/data.json", b"[]", "application/json"),
            file(8, "/other.png", task="u"),
        ]
    )
    assert export_files(store, tmp_path, task="t") == 4
    rows = index_of(tmp_path)
    assert [(tmp_path / row["path"]).read_bytes() for row in rows] == [PNG, PNG, large, b"[]"]
    assert len({row["path"].lower() for row in rows}) == 4
    assert re.fullmatch(r"a\.test/Tea-[0-9a-f]{12}\.png", rows[0].pop("path"))
    assert rows[0] == {
        "url": "http://a.test/Tea.png",
        "requested_url": "http://a.test/Tea.png",
        "content_type": "image/png",
        "size": len(PNG),
        "sha256": hashlib.sha256(PNG).hexdigest(),
        "task": "t",
        "stage": "s",
        "fetched_at": "2025-03-05T12:30:15.123456+00:00",
        "meta": {"id": 7},
    }
    assert export_files(store, tmp_path, stage="s", format="csv") == 1
    [row] = csv.DictReader((tmp_path / "index.csv").read_text("utf-8-sig").splitlines())
    assert (tmp_path / row["path"]).read_bytes() == PNG


def test_the_index_has_each_address_that_was_first_asked_for(store, tmp_path):
    def redirect(key, path, target, **fields):
        return file(key, path, None, status=302, redirect_to=f"http://a.test{target}", **fields)

    hops = [
        redirect(1, "/a", "/b", meta={"n": 1}),
        redirect(2, "/b", "/c"),
        redirect(3, "/d", "/c"),
    ]
    store.write([*hops, redirect(5, "/e", "/c", task="u"), file(4, "/c")])
    export_files(store, tmp_path)
    assert [(row["requested_url"], row["url"], row["meta"]) for row in index_of(tmp_path)] == [
        ("http://a.test/a", "http://a.test/c", {"n": 1}),
        ("http://a.test/d", "http://a.test/c", {}),
    ]


@pytest.mark.parametrize(
    ("url", "disposition", "media_type", "expected"),
    [
        ("a.test/x/..%2F..%5Cetc%2Fpass.png", "", "image/png", "a.test/pass-#.png"),
        ("a.test/get", 'attachment; filename="../../.bashrc"', "", "a.test/file-#.bashrc"),
        (
            "a.test/get",
            "inline; filename*=UTF-8''%E8%8C%B6.PDF",
            "application/pdf",
            "a.test/茶-#.pdf",
        ),
        ("a.test/get.php?f=r%201.pdf", "", "application/pdf", "a.test/r-1-#.pdf"),
        ("a.test/photo.exe", "", "image/jpeg", "a.test/photo-#.jpg"),
        ("a.test/photo.jpg", "", "image/webp", "a.test/photo-#.webp"),
        ("a.test/a-1.2.tar.gz", "", "application/gzip", "a.test/a-1.2-#.tar.gz"),
        ("a.test/-rf%00%1B%E2%80%AE%3A*.csv", "", "text/plain", "a.test/rf-#.csv"),
        ("con.test/NUL.a.png", "", "image/png", "_con.test/_NUL.a-#.png"),
        ("index.csv/", "", "", "_index.csv/file-#.bin"),
        ("[::1]:81/" + "%E8%8C%B6" * 300, "", "image/png", f"1/{'茶' * 20}-#.png"),
    ],
)
def test_a_name_is_safe_and_ends_as_its_type_does(url, disposition, media_type, expected):
    url = f"http://{url}"
    path = path_for(url, given_name(url, disposition), media_type, "0")
    assert re.sub("-[0-9a-f]{12}", "-#", str(path)) == expected


def test_a_second_export_keeps_the_names_and_spoils_nothing_of_the_users(sqlite, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    sqlite.write([file(key, f"/{key}.png") for key in range(3)])
    export_files(sqlite, out)
    same, edited, linked = (out / row["path"] for row in index_of(out))
    edited.write_bytes(b"mine")
    linked.unlink()
    linked.symlink_to(outside)
    export_files(sqlite, out)
    paths = [out / row["path"] for row in index_of(out)]
    assert (paths[0], edited.read_bytes(), outside.exists()) == (same, b"mine", False)
    assert [path.read_bytes() for path in paths] == [PNG] * 3
    assert sorted(os.listdir(out)) == ["a.test", "index.jsonl"]

    (out / "a.test").rename(outside)
    (out / "a.test").symlink_to(outside)
    with pytest.raises(InputError, match="symbolic link"):
        export_files(sqlite, out)
    (out / "index.jsonl").write_text('{"path": "mine"}')
    with pytest.raises(InputError, match="no export's index"):
        export_files(sqlite, out)


def test_missing_files_are_named(sqlite, tmp_path, caplog):
    sqlite.write([file(1, "/", None, "text/html")])
    assert export_files(sqlite, tmp_path / "out") == 0
    sqlite.write([file(2, "/a.png", None)])
    with pytest.raises(StreamspiderError, match=r"1 x no body was stored.*--no-body.*/a\.png"):
        export_files(sqlite, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    gone = file(3, "/b.png", b"<p>", "text/html", status=404, error="HTTP 404")
    sqlite.write([gone, file(4, "/c.png", b"junk", body_coding="gzip"), file(5, "/d.png")])
    assert export_files(sqlite, tmp_path / "out") == 1
    assert "1 x HTTP 404, such as http://a.test/b.png" in caplog.text
    assert "gzip body is cut short, such as http://a.test/c.png" in caplog.text


def test_a_large_file_is_not_held_in_memory(sqlite, tmp_path):
    sqlite.write([file(1, "/film.mp4", os.urandom(24 * 2**20), "video/mp4")])
    tracemalloc.start()
    export_files(sqlite, tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert index_of(tmp_path)[0]["size"] == 24 * 2**20
    assert peak < 12 * 2**20
