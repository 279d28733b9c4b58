"""What `export` is asked for, through the command line."""

import json
from pathlib import Path

import pytest

from streamspider.cli import main
from streamspider.store.results import Results
from tests.store.samples import record
from tests.support.crawling import links

SPIDER = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage
def listing(response):
    yield {"category": "tea"}
    yield from response.follow_all(response.css("a"), detail)

@spider.stage
def detail(response):
    yield {"price": 3}

@spider.stage
def unreached(response):
    pass
"""


def test_a_stage_is_matched_exactly(store):
    store.write([record(n, items=[{"n": n}], stage=name) for n, name in enumerate("aAb")])
    results = Results(store)
    assert [item.fields for item in results.items(stage="a")] == [{"n": 0}]
    assert [page.key for page in results.pages("t", stage="A")] == [1]
    assert (results.stages("t"), results.has_stage("t", "B")) == (["A", "a", "b"], False)


def test_one_stage_is_exported_and_a_mistyped_one_is_refused(rig, site, tmp_path, capfd):
    (tmp_path / "shop.py").write_text(SPIDER)
    site.page("/", links(site.page("/a", "<p>Tea")))
    task = rig.start(files=[tmp_path / "shop.py"]).crawl(site.url("/"), spider="shop")

    def export(*words):
        return main(["export", *rig.flags, *words]), *capfd.readouterr()

    assert json.loads(export("--items", "--stage", "detail")[1])["price"] == 3
    assert json.loads(export("--stage", "listing")[1])["url"] == site.url("/")
    assert export("--stage", "unreached", "--task", task.id) == (0, "", "Exported 0 pages.\n")
    status, _, error = export("--items", "--stage", "details")
    assert status == 2 and "listing, detail, unreached" in error
    assert "--stage NAME" in export("--items", "--format", "csv")[2]
    assert export("--items", "--format", "csv", "--stage", "detail")[2] == ""
    assert [item.fields for item in rig.client.items(task.id, stage="detail")] == [{"price": 3}]


def test_files_go_from_a_crawl_to_a_folder(rig, site, tmp_path, capfd):
    site.page("/", f"<img src={site.page('/a.svg', '<svg/>', content_type='image/svg+xml')}>")
    words = ["export", *rig.flags, "--files", str(tmp_path / "out")]
    rig.crawl(site.url("/"))
    assert main(words) == 0 and "no files" in capfd.readouterr().err
    rig.crawl(site.url("/"), download="image/*")
    assert main(words) == 0 and main([*words, "--items"]) == 2
    assert [path.read_text() for path in tmp_path.glob("out/*/a-*.svg")] == ["<svg/>"]


@pytest.mark.parametrize("name", ["out.orc", "out.XLSX", "out.csv.zip"])
def test_a_format_that_is_not_written_is_warned_of(rig, tmp_path, capfd, name):
    Results(rig.client._backend.store).is_empty()
    assert main(["export", *rig.flags, "--output", str(tmp_path / name)]) == 0
    assert "holds JSON Lines, not" in capfd.readouterr().err


def test_a_deleted_store_is_named_and_not_made_anew(rig, site, tmp_path, capfd):
    rig.crawl(site.page("/", "Tea"))
    rig.stop()
    rig.client.close()
    for path in tmp_path.glob("pages.db*"):
        path.unlink()
    assert main(["export", *rig.flags]) == 1
    assert main(["export", "--store", rig.store_url]) == 2
    assert capfd.readouterr().err.count("has been deleted or moved") == 2
    assert not Path(tmp_path / "pages.db").exists()
    main(["status", *rig.flags])  # which makes an empty one
    assert main(["export", *rig.flags]) == 1
