"""What the command line can tell and write, a program can too."""

import gzip
import io
from dataclasses import asdict

import pytest

from streamspider import Client, InputError, UnknownNameError
from tests.support.crawling import links
from tests.support.tasks import command


@pytest.fixture
def task(rig, site):
    site.page("/a", links(title="Ä"))
    return rig.crawl(site.page("/", links("/a", "/gone", "/hidden")), exclude="hidden").id


@pytest.mark.parametrize("name", ["out.jsonl", "out.CSV", "out.pb"])
def test_an_export_is_the_commands_own(rig, task, tmp_path, name):
    ours, theirs = tmp_path / name, tmp_path / f"cli-{name}"
    assert rig.client.export(ours, task=task) == 3
    assert command("export", "--task", task, "--output", theirs, *rig.flags).status == 0
    assert ours.read_bytes() == theirs.read_bytes()


def test_an_export_goes_to_an_open_file_or_is_compressed_by_its_name(rig, task, tmp_path):
    assert rig.client.export(out := io.BytesIO(), format="csv") == 3
    assert "Ä" in out.getvalue().decode()
    rig.client.export(str(path := tmp_path / "all.warc.gz"))
    assert gzip.decompress(path.read_bytes()).count(b"WARC-Type: response") == 3


def test_a_wrong_export_is_refused_and_spoils_no_file(rig, task, tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(UnknownNameError, match="no task 'typo'"):
        rig.client.export(path, task="typo")
    with pytest.raises(InputError, match="choose jsonl, csv, warc, protobuf"):
        rig.client.export(path, format="xls")
    (link := tmp_path / "link.csv.gz").symlink_to(path)
    with pytest.raises(InputError, match="only WARC is compressed"):
        rig.client.export(link)
    with pytest.raises(InputError, match='"wb"'):
        rig.client.export(io.StringIO())
    assert path.read_text() == "earlier"


def test_why_and_failures_are_the_commands_own(rig, site, task):
    for path, verdict in {"/a": "fetched", "/gone": "failed"}.items():
        [answer] = rig.client.why(site.url(path))
        assert (answer.verdict, answer.task) == (verdict, task)
        assert command("why", site.url(path), "--json", *rig.flags).json == [asdict(answer)]
    [group] = rig.client.failures(task)
    assert (group.error, group.count, group.example_url) == ("HTTP 404", 1, site.url("/gone"))
    assert [worker.job for worker in rig.client.workers()] == [rig.job.id]


def test_a_client_can_refuse_to_make_a_data_folder(tmp_path):
    refused = pytest.raises(InputError, match="no crawl data")
    with Client(data=tmp_path / "typo", create=False) as client, refused:
        client.tasks()
    assert not (tmp_path / "typo").exists()
