import gzip

import orjson
import pytest

from streamspider.cli import main
from streamspider.content.items import MAX_ITEM_BYTES
from tests.support.crawling import links
from tests.support.pdfs import PICTURE, pdf, words
from tests.support.webserver import Answer, Endless


def items_of(rig, task):
    return {item.fields["url"]: item.fields for item in rig.client.items(task.id)}


def test_each_page_gives_one_item_and_links_are_followed(rig, site):
    site.page("/", '<title>Home</title><nav><a href="/a">Menu</a></nav><main><h1>Hi</h1></main>')
    site.route("/a", lambda visit: Answer("Just text.", content_type="text/plain"))
    items = items_of(rig, rig.crawl(site.url("/"), spider="content"))
    assert {url: item["markdown"] for url, item in items.items()} == {
        site.url("/"): "# Hi",
        site.url("/a"): "```\nJust text.\n```",
    }


@pytest.mark.parametrize("fetcher", ["curl", "requests"])
def test_pdfs_are_read_however_they_are_served_and_other_files_are_not(rig, site, fetcher):
    short, long = pdf(words("Prices")), pdf(words("Prices"), *[b""] * 30, PICTURE)
    untyped = "application/octet-stream"
    site.page("/", links("typed", "short", "long", "scan", "a.md", "a.zip", "b.zip"))
    site.page("/typed", short, content_type="application/pdf")
    site.page("/short", short, content_type=untyped)
    site.page("/long", long, content_type=untyped)
    site.page("/scan", pdf(PICTURE), content_type="application/pdf")
    site.page("/a.md", "# Prices", content_type=untyped)
    site.page("/a.zip", b"PK", content_type=untyped)
    site.route("/b.zip", lambda visit: Endless(untyped))
    task = rig.start(fetcher=fetcher).crawl(site.url("/"), spider="content")
    items, pages = items_of(rig, task), rig.pages(task)
    del items[site.url("/")]
    assert {url: item["title"] for url, item in items.items()} == {
        site.url(path): "Prices" for path in ("/typed", "/short", "/long", "/a.md")
    }
    assert "page 32" in items[site.url("/long")]["warning"]
    assert (task.failed, task.counts["incomplete_items"]) == (1, 1)
    assert "the PDF is scanned" in pages[site.url("/scan")].error
    assert pages[site.url("/a.zip")].body is pages[site.url("/b.zip")].body is None


def test_an_item_over_the_limit_says_what_it_lost(rig, site):
    site.page("/", "茶 and tea\n" * 500_000, content_type="text/plain; charset=utf-8")
    task = rig.crawl(site.url("/"), spider="content")
    [item] = items_of(rig, task).values()
    assert f"cut to {len(item['text']):,} of 4,999,999 characters" in item["warning"]
    assert MAX_ITEM_BYTES * 0.9 < len(orjson.dumps(item)) <= MAX_ITEM_BYTES


READER = """
from streamspider import Content, Spider
spider = Spider("reader")

@spider.stage
def page(response):
    assert isinstance(response.content, Content)
    yield response.content
"""


def test_a_users_spider_gets_the_same(rig, site, tmp_path):
    (tmp_path / "reader.py").write_text(READER)
    urls = [
        site.page("/", "<h1>Tea</h1><pre>a\n  b</pre>"),
        site.page("/a.pdf", pdf(words("Prices")), content_type="application/pdf"),
        site.page("/a.json", "{}", content_type="application/json"),
    ]
    rig.start(files=[tmp_path / "reader.py"])
    own = rig.crawl(*urls, spider="reader", download="application/pdf")
    assert sorted(items_of(rig, own)) == urls[:2]
    marked = {url: {**item, "duplicate_of": None} for url, item in items_of(rig, own).items()}
    assert marked == items_of(rig, rig.crawl(*urls, spider="content"))
    assert "this is application/json" in rig.pages(own)[urls[2]].error


def listing(root, tag, *urls):
    return f"<{root}>{''.join(f'<{tag}><loc>{url}</loc></{tag}>' for url in urls)}</{root}>"


def test_sitemaps_lead_to_pages_in_scope_and_give_no_item(rig, site):
    pages = [site.page(f"/docs/{name}", f"<h1>Page {name}</h1>") for name in ("", "a", "b")]
    outside = site.page("/shop", "<h1>Shop</h1>")
    packed = gzip.compress(listing("urlset", "url", pages[1], outside).encode())
    parts = [
        site.page("/1.gz", packed, content_type="application/x-gzip"),
        site.page("/2.txt", pages[2], content_type="text/plain"),
        site.page("/3.xml", "<h1>Welcome</h1>"),
    ]
    index = site.page("/map", listing("sitemapindex", "sitemap", *parts))
    site.page("/robots.txt", f"Sitemap: {index}", content_type="text/plain")
    task = rig.crawl(pages[0], spider="content", scope="prefix")
    assert sorted(items_of(rig, task)) == pages
    assert "named as a sitemap" in rig.pages(task)[parts[2]].error


def test_try_reads_one_page_or_file_or_sitemap(site, capsys):
    def tried(url):
        assert main(["try", url, "--spider", "content", "--delay", "0", "--json"]) == 0
        return orjson.loads(capsys.readouterr().out)

    file = site.page("/a", pdf(words("Prices")), content_type="application/octet-stream")
    sitemap = site.page("/map", listing("urlset", "url", file), content_type="text/xml")
    site.page("/robots.txt", f"Sitemap: {sitemap}", content_type="text/plain")
    assert [item["text"] for item in tried(file)["items"]] == ["Prices"]
    assert site.count("/map") == 0
    found = tried(sitemap)
    assert (found["items"], found["low"]) == ([], [file])


def test_why_says_that_a_page_gave_no_item(rig, site):
    url = site.page("/a.css", "p {}", content_type="text/css")
    rig.crawl(url, site.page("/", "<h1>Tea</h1>"), spider="content")
    assert rig.client.why(url)[0].explanation.endswith("no file whose text can be read")
    assert rig.client.why(site.url("/"))[0].explanation.endswith("UTC")
