import traceback

import pytest

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError
from streamspider.model import Entry, HttpResponse, Request
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Services
from streamspider.spiders.loading import load_function, read_sources, spider_name

SHOP = """\
from streamspider import Spider
spider = Spider("shop")
@spider.stage
def page(response):
    return {"share": 1 / len(response.body)}
"""


def catalog(sources, **options):
    return Catalog(sources, Services(**options))


def handle(handler, body=b"x", headers=()):
    reply = HttpResponse(200, [("content-type", "text/html"), *headers], b"", 0, 0)
    return handler.handle(Entry(Request("http://a.test/")), reply, body)


def test_a_spider_travels_with_its_configuration_and_the_modules_it_imports(tmp_path):
    files = {
        "my shop.py": "from __future__ import annotations\nfrom prices import Price\n"
        + SHOP.replace('{"share": 1 / len(response.body)}', 'Price(spider.config["unit"])'),
        "my shop.toml": 'unit = "元"\n',
        "prices.py": "from __future__ import annotations\nimport dataclasses\n"
        "@dataclasses.dataclass\nclass Price:\n    unit: str\n",
        "unrelated.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert spider_name(tmp_path / "my shop.py") == "shop"
    assert read_sources(tmp_path) == files
    sources = read_sources([tmp_path / "my shop.py"])
    assert set(files) - set(sources) == {"unrelated.py"}
    for name in ("shop", "/elsewhere/my shop.py"):
        assert handle(catalog(sources).handler(TaskOptions(spider=name))).items == [{"unit": "元"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef (", "shop.py line 2: invalid syntax"),
        ("\nimport absent_module", "shop.py line 2: ModuleNotFoundError: .*install it"),
        ("import sys\nsys.exit(3)", "shop.py line 2: SystemExit"),
        ("x = 1", "defines no spider"),
        (SHOP.replace("shop", "news"), 'shop.py line 2: "news" is a built-in'),
        (SHOP.replace("@spider.stage", ""), "has no stage"),
        (SHOP + 'other = Spider("other")', "several spiders"),
        (SHOP + "spider.stage(page)", 'line 6: two stages are named "page"'),
    ],
)
def test_a_mistake_is_reported_with_file_and_line(tmp_path, text, message):
    (tmp_path / "shop.py").write_text(text)
    with pytest.raises(InputError, match=message):
        spider_name(tmp_path / "shop.py")


def test_files_that_cannot_be_read_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        spider_name(tmp_path / "shop.py")
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "shop.toml").write_text("\nunit = yuan")
    with pytest.raises(InputError, match=r"shop\.toml is not valid TOML: .*line 2"):
        spider_name(tmp_path / "shop.py")
    (tmp_path / "wide.py").write_text(SHOP, "utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        spider_name(tmp_path / "wide.py")
    assert set(read_sources(tmp_path)) == {"shop.py", "shop.toml"}


def test_one_broken_file_does_not_stop_the_others():
    found = catalog({"broken.py": "def (", "shop.py": SHOP, "twin.py": SHOP})
    assert found.names() == ["pages", "news", "shop"]
    assert len(found.problems) == 2
    with pytest.raises(PageError, match=r'no spider "broken".*broken\.py line 1'):
        found.handler(TaskOptions(spider="broken"))


def test_a_file_named_like_a_library_does_not_hide_it():
    found = catalog({"json.py": "", "shop.py": "import json\njson.loads('1')\n" + SHOP})
    assert found.problems == []


def test_a_traceback_shows_the_spiders_own_lines():
    handler = catalog({"shop.py": SHOP}).handler(TaskOptions(spider="shop"))
    with pytest.raises(ZeroDivisionError) as error:
        handle(handler, b"")
    shown = "".join(traceback.format_exception(error.value))
    assert 'File "shop.py", line 5, in page\n    return {"share"' in shown


def test_the_built_in_spider_answers_to_the_jobs_name():
    handler = catalog({}, user_agent="MyBot/1").handler(TaskOptions())
    assert handle(handler, b"<a href=/x>").low_links
    assert not handle(handler, b"<a href=/x>", [("x-robots-tag", "mybot: none")]).low_links


def test_an_action_is_loaded_by_file_and_name():
    sources = {"done.py": "def double(x):\n    return 2 * x\n"}
    assert load_function(sources, "actions/done.py:double")(2) == 4
    for reference in ("done.py", "done.py:absent", "absent.py:double"):
        with pytest.raises(InputError):
            load_function(sources, reference)


def test_the_news_spider_is_built_in():
    handler = catalog({}).handler(TaskOptions(spider="news"))
    assert type(handler).__name__ == "NewsHandler"


def test_a_sibling_imported_in_a_function_travels_and_two_jobs_keep_their_own(tmp_path):
    (tmp_path / "done.py").write_text("def unit():\n    import os, prices\n    return prices.UNIT")
    functions = []
    for unit in ("yuan", "euro"):
        (tmp_path / "prices.py").write_text(f"UNIT = {unit!r}")
        functions.append(load_function(read_sources(tmp_path / "done.py"), "done.py:unit"))
    assert [function() for function in functions] == ["yuan", "euro"]


def test_a_spider_imported_from_a_sibling_is_not_the_files_own():
    own = "from shop import spider as other\n" + SHOP.replace('"shop"', '"mall"')
    found = catalog({"mall.py": own, "shop.py": SHOP, "helper.py": "from shop import *"})
    assert (found.names(), found.problems) == (["pages", "news", "mall", "shop"], [])


def test_a_spider_saved_as_requests_py_reaches_the_library():
    assert catalog({"requests.py": "import requests\nrequests.Session\n" + SHOP}).problems == []
