"""Where an export goes: a file or an object in S3, which is whole or not there."""

import gc
import gzip
import io
import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

from streamspider import Client, StreamspiderError
from streamspider.cli import main
from streamspider.export.files import replacing
from streamspider.store.store import Store
from tests.store.samples import record
from tests.support.ports import free_port
from tests.support.relay import LossyRelay
from tests.support.s3_server import S3Server

# More than one part has gone out when it ends.
CUT_SHORT = """
import gc, os, sys
from streamspider.export.files import replacing
try:
    with replacing(sys.argv[1]) as out:
        for _ in range(12):
            out.write(b"x" * 2**20)
        {ending}
finally:
    del out
    gc.collect()
"""
ENDINGS = ["raise ValueError", "raise KeyboardInterrupt", "os.kill(os.getpid(), 9)"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(server, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def url(tmp_path):
    with Store(url := f"sqlite:///{tmp_path}/pages.db") as store:
        store.write([record(n, items=[{"n": n}], body=b"<p>Tea") for n in range(3)])
    return url


@pytest.fixture
def export(url, capfd):
    def run(*words):
        return main(["export", "--store", url, *map(str, words)]), capfd.readouterr().err

    return run


def cut_short(name, ending):
    program = [sys.executable, "-c", CUT_SHORT.format(ending=ending), name]
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == -9 or done.stderr.strip().endswith(ending.split()[1]), done.stderr


@pytest.mark.parametrize(
    ("name", "words", "start", "remark"),
    [
        ("a.PARQUET", [], b"PAR1", ""),
        ("a.Csv", [], b"\xef\xbb\xbfurl,", ""),
        ("a.ndjson", [], b'{"url"', ""),
        ("a", [], b'{"url"', ""),
        ("a.txt", ["--format", " CSV"], b"\xef\xbb\xbfurl,", ""),
        ("a.json", [], b'{"url"', "holds JSON Lines"),
        ("a.parqet", [], b'{"url"', "holds JSON Lines, not PARQET"),
        ("a.xml", [], b'{"url"', "holds JSON Lines, not XML"),
        ("a.csv", ["--format", "parquet"], b"PAR1", "though the name ends in .csv"),
    ],
)
def test_the_ending_gives_the_format(export, tmp_path, name, words, start, remark):
    status, said = export("--output", tmp_path / name, *words)
    assert status == 0 and (tmp_path / name).read_bytes().startswith(start)
    assert remark in said and len(said.splitlines()) == 1 + bool(remark)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_that_is_cut_short_spoils_no_earlier_one_even_through_a_link(tmp_path, ending):
    (file := tmp_path / "a.jsonl").write_text("earlier")
    file.chmod(0o600)
    (link := tmp_path / "link.jsonl").symlink_to(file)
    cut_short(link, ending)
    assert file.read_text() == "earlier"
    with replacing(str(link)) as out:
        out.write(b"later")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("later", 0o600)
    assert link.is_symlink() and sorted(os.listdir(tmp_path)) == ["a.jsonl", "link.jsonl"]


def test_two_exports_do_not_mix_in_one_file(export, tmp_path):
    with replacing(str(tmp_path / "a.jsonl")) as out:
        out.write(b"first")
        status, said = export("--output", tmp_path / "a.jsonl")
    assert status == 1 and "another export" in said
    assert (tmp_path / "a.jsonl").read_text() == "first"


def test_every_format_reaches_s3_as_it_would_a_file(s3, url, export, tmp_path):
    for name in "a b/新.jsonl", "a.csv", "a.pb", "a.parquet":
        assert export("--items", "--output", f"s3://lake/{name}") == (0, "Exported 3 items.\n")
        export("--items", "--output", file := tmp_path / os.path.basename(name))
        assert s3.read(f"lake/{name}") == file.read_bytes()
    assert pd.read_parquet(io.BytesIO(s3.read("lake/a.parquet"))).n.tolist() == [0, 1, 2]
    with Client(store=url) as client:
        assert client.export("S3://lake/a.warc.gz") == 3
    assert gzip.decompress(s3.read("lake/a.warc.gz")).startswith(b"WARC/1.1")


def test_an_object_of_no_parts_or_of_several_is_whole(s3):
    for data in b"", os.urandom(23 * 2**20):
        with replacing("s3://lake/parts") as out:
            for at in range(0, len(data), 2**20):
                out.write(data[at : at + 2**20])
        assert s3.read("lake/parts") == data


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_upload_that_is_cut_short_spoils_no_earlier_object(s3, export, ending):
    export("--output", "s3://lake/kept.jsonl")
    cut_short("s3://lake/kept.jsonl", ending)
    assert [json.loads(line)["status"] for line in s3.read("lake/kept.jsonl").splitlines()] == [
        200
    ] * 3


def test_an_upload_that_has_waited_long_is_begun_again(s3, monkeypatch):
    monkeypatch.setattr("streamspider.export.s3._FRESH_S", -1)
    with replacing("s3://lake/late") as out:
        out.write(b"one")
        out.write(b"two")
    del out
    gc.collect()
    assert s3.read("lake/late") == b"onetwo"


def test_a_last_part_that_is_lost_leaves_no_object(s3, monkeypatch):
    parts = []

    def lose(request, reply):
        parts.extend(re.findall(rb"partNumber=(\d+)", request[:500]))
        return b"partNumber=2" in request[:500]

    with LossyRelay(s3.port, lose) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.port}")
        with (
            pytest.raises(StreamspiderError, match="cannot write"),
            replacing("s3://lake/cut") as out,
        ):
            for _ in range(12):
                out.write(b"x" * 2**20)
        del out
        gc.collect()
    assert set(parts) == {b"1", b"2"} and s3.read("lake/cut") is None


def test_a_failed_upload_leaves_no_object(s3):
    cut_short("s3://lake/never.jsonl", ENDINGS[0])
    assert s3.read("lake/never.jsonl") is None


@pytest.mark.parametrize(
    ("bucket", "name", "value"),
    [
        ("absent", "AWS_REGION", "us-east-1"),
        ("lake", "AWS_ACCESS_KEY_ID", "reader"),
        ("lake", "AWS_SECRET_ACCESS_KEY", "wrong"),
        ("lake", "AWS_ENDPOINT_URL", "http://127.0.0.1:{closed}"),
    ],
)
def test_a_bucket_that_cannot_be_written_fails_at_once(s3, monkeypatch, bucket, name, value):
    monkeypatch.setenv(name, value.format(closed=free_port()))
    with pytest.raises(StreamspiderError, match=f"cannot write s3://{bucket}/a.csv .*{name}"):
        replacing(f"s3://{bucket}/a.csv").__enter__()


def test_addresses_that_name_no_object_are_refused(s3, export):
    for address in "s3://lake", "s3://lake/dir/", "s3://me:hush@lake/a.csv", "gs://lake/a.csv":
        status, said = export("--output", address)
        assert status == 2 and "s3://BUCKET/KEY" in said and "hush" not in said
    assert export("--files", "s3://lake/files")[0] == 2
