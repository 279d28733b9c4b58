import gzip
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from streamspider import InputError, Retry, Spider, StreamspiderError
from streamspider.testing import response_from, run_stage
from tests.support.shared import ROOT

SHOP = "https://shop.test"
spider = Spider("tea")


@spider.stage
def listing(response):
    yield from response.follow_all(
        css="a", stage=detail, meta={"kind": "tea"}, context={"at": 1}, errback=gone
    )


@spider.stage
def detail(response):
    if not response.css("h1"):
        raise Retry("no name yet")
    yield {"name": response.css("h1").text, "on": date(2024, 3, 5), **response.meta}
    yield response.context or None
    yield (response.css("h2") and {"element": response.css("h2")[0]}) or None


@spider.stage(errors=True)
def gone(response):
    yield {"status": response.status, "error": response.error}


def test_a_request_of_one_result_leads_to_the_next():
    first = run_stage(spider, "<a href=/p/1#top>", url=SHOP + "/tea", meta={"customer": 7})
    (request,) = first.requests
    assert (request.url, request.stage) == (SHOP + "/p/1", "detail")
    assert run_stage(spider, "<h1>Green", request=request).items == [
        {"name": "Green", "on": "2024-03-05", "customer": 7, "kind": "tea"},
        {"at": 1},
    ]
    failed = run_stage(spider, "", request=request, status=404)
    assert failed.items == [{"status": 404, "error": "HTTP 404"}]


def test_the_scope_is_checked_if_the_address_is_known():
    page = f"<a href={SHOP}/1></a><a href=https://far.test/></a>"
    assert len(run_stage(spider, page).requests) == 2
    result = run_stage(spider, page, url=SHOP)
    assert [one.url for one in result.requests] == [SHOP + "/1"]
    assert result.left_out == ['https://far.test/: it is outside the scope "site"']


def test_a_page_may_be_text_bytes_or_a_file(tmp_path):
    text = "<meta charset=gbk><h1>绿茶\r\n</h1>"
    (tmp_path / "plain").write_bytes(text.encode("gbk"))
    (tmp_path / "marked.HTM").write_text(text, "utf-8-sig")
    (tmp_path / "wide.html").write_text(text, "utf-16")
    (tmp_path / "packed.html.gz").write_bytes(gzip.compress(text.encode("gbk")))
    for page in text, text.encode("gbk"), *tmp_path.iterdir():
        assert run_stage(spider, page, detail).items[0]["name"] == "绿茶", page


def test_a_response_is_of_the_type_that_its_content_shows():
    assert response_from('{"a": "é"}').json() == {"a": "é"}
    assert response_from("<rss><link>é</link></rss>").css("link").text == "é"
    assert response_from("<li><base href=/b/>", url=SHOP).urljoin("c") == SHOP + "/b/c"
    given = response_from(b"\xe9", status=500, headers={"Content-Type": "text/plain; charset=l1"})
    assert (given.text, given.status, given.error) == ("é", 500, "HTTP 500")


def test_a_spider_given_by_its_file_has_its_configuration(tmp_path):
    (tmp_path / "set.toml").write_text("name = 'h1'")
    (tmp_path / "set.py").write_text(
        "import streamspider\nspider = streamspider.Spider('set')\n@spider.stage\n"
        "def page(response):\n    return {'name': response.css(spider.config['name']).text}\n"
    )
    assert run_stage(tmp_path / "set.py", "<h1>Green").items == [{"name": "Green"}]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: run_stage(spider, "", detail), Retry, "no name yet"),
        (lambda: run_stage(spider, "<h1><h2>", detail), StreamspiderError, r"use its \.text"),
        (lambda: run_stage(spider, "", status=404), StreamspiderError, "errors=True"),
        (lambda: run_stage(spider, "", "details"), InputError, "choose from listing, detail"),
        (lambda: run_stage(spider, "pages/tea.html"), InputError, r'Path\("pages/tea.html"\)'),
        (lambda: run_stage(spider, Path("absent.html")), InputError, "No such file"),
        (lambda: run_stage(spider, "", url="/tea"), InputError, "not an http"),
        (lambda: run_stage(detail, ""), InputError, "give the spider first"),
    ],
)
def test_a_mistake_is_raised(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_tests_of_the_manual_pass(tmp_path):
    for page, name in ("spiders.md", "prices.py"), ("testing.md", "test_prices.py"):
        manual = (ROOT / "docs" / page).read_text("utf-8")
        (tmp_path / name).write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (tmp_path / "green.html").write_text("<h1>Green</h1><p class=price>$ 4.50")
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout


def test_a_spider_imports_no_library_that_it_does_not_use():
    code = """
import sys
from streamspider import Spider
from streamspider.testing import run_stage
spider = Spider("plain")
@spider.stage
def page(response):
    yield {"link": response.css("a:contains(x)::attr(href)").get()}
print(run_stage(spider, "<a href=y>x</a>").items)
print([name for name in ("pydantic", "attr", "parsel", "scrapy", "pytest") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[{'link': 'y'}]\n[]\n"


def test_a_scrapy_callback_gets_the_context_as_its_arguments(tmp_path):
    (tmp_path / "teas.py").write_text("""
import scrapy
class Teas(scrapy.Spider):
    name = "teas"
    def parse(self, response, kind):
        yield {"kind": kind}
""")
    result = run_stage(tmp_path / "teas.py", "<p>", context={"kind": "green"})
    assert result.items == [{"kind": "green"}]
