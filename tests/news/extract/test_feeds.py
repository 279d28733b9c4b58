import gzip
import json
import tracemalloc

import pytest

from streamspider.errors import PageError
from streamspider.parse.compression import gunzip_if_needed
from streamspider.parse.feeds import is_listing, read_listing
from tests.news.rounds import ORIGIN, read, sitemap
from tests.support.shared import shared


def urls(body):
    harvest = read(body, url=f"{ORIGIN}/rss")
    return [*harvest.high_links, *harvest.low_links, *(one.url for one in harvest.requests)]


def test_all_conformance_sitemaps_and_feeds():
    folder = shared("conformance/sitemaps")
    total = 0
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        body = gunzip_if_needed((folder / name).read_bytes(), 2**24)
        assert is_listing(body), name
        found = [(one.url, one.kind == "sitemap") for one in read_listing(body)]
        # The labels take this `guid` for a link, although it says isPermaLink="false".
        listed = [one for one in expected["urls"] if not one["url"].endswith("/guid.html")]
        assert found == [(one["url"], one["type"] == "sitemap") for one in listed], name
        total += len(found)
    assert total == 136


@pytest.mark.parametrize(
    "save",
    [
        lambda xml: f'\n\n<?xml version="1.0"?><!-- <b> -->{xml}'.encode(),
        lambda xml: xml.encode("utf-8-sig"),
        lambda xml: xml.encode("utf-16"),
        lambda xml: gzip.compress(xml.encode()),
        lambda xml: xml.replace("&amp;", "&").encode(),
        lambda xml: xml.removesuffix("</urlset>").encode(),
    ],
    ids=["blank lines", "BOM", "UTF-16", "gzip", "bare ampersand", "cut short"],
)
def test_a_sitemap_is_read_however_it_is_saved_or_labelled(save):
    xml = sitemap({"/a?x=1&amp;copy=2": None, "/b?x=1&amp;y=2": None})
    assert urls(save(xml)) == [f"{ORIGIN}/a?x=1&copy=2", f"{ORIGIN}/b?x=1&y=2"]


def test_a_feed_may_have_relative_links_or_only_a_guid():
    feed = f"""<rss><channel><image><url>/logo.png</url></image>
        <item><link>/n?id=1&amp;t=2</link></item><item><guid>no-address</guid></item>
        <item><guid isPermaLink="true">{ORIGIN}/2</guid></item></channel></rss>"""
    assert urls(feed) == [f"{ORIGIN}/n?id=1&t=2", f"{ORIGIN}/2"]


def test_gbk_text_declared_as_gb2312_loses_no_entry():
    items = "".join(f"<item><title>新聞</title><link>/聞{n}</link></item>" for n in range(3))
    feed = f'<?xml version="1.0" encoding="gb2312"?><rss><channel>{items}</channel></rss>'
    assert [one.url for one in read_listing(feed.encode("gbk"))] == ["/聞0", "/聞1", "/聞2"]


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY f SYSTEM "{tmp_path}/secret">]>'
    body = (doctype + sitemap({"/&a;&f;": None})).encode()
    assert [one.url for one in read_listing(body)] == [f"{ORIGIN}/&a;&f;"]


def test_a_packed_bomb_is_refused():
    with pytest.raises(PageError):
        read(gzip.compress(b"<urlset>" + b" " * 2**27, 1), url=f"{ORIGIN}/map.xml.gz")


def test_a_sitemap_of_50000_urls_is_read_in_bounded_memory():
    body = sitemap({f"/news/{n}.html": "2024-03-05" for n in range(50_000)}).encode()
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_listing(body))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 50_000
    assert peak < 3 * len(body)


ATOM = '<feed xmlns="http://www.w3.org/2005/Atom" {}><entry {}>{}</entry></feed>'


@pytest.mark.parametrize(
    ("of_feed", "of_entry", "of_link", "path"),
    [
        ("", "", "", "/feeds/slug"),
        ("", 'xml:base="/news/"', "", "/news/slug"),
        ('xml:base="../a/"', 'xml:base="b/"', 'xml:base="c/"', "/a/b/c/slug"),
        (f'xml:base="{ORIGIN}/a/"', "", "", "/a/slug"),
    ],
)
def test_links_are_resolved_against_xml_base(of_feed, of_entry, of_link, path):
    feed = ATOM.format(of_feed, of_entry, f'<link {of_link} href="slug"/>')
    assert [one.url for one in read(feed, url=f"{ORIGIN}/feeds/all").requests] == [ORIGIN + path]


@pytest.mark.parametrize(
    "links",
    [
        '<link type="application/pdf" href="/file"/><link type="text/html" href="/page"/>',
        '<link rel="alternate" href="/a.pdf"/><link href="/page"/>',
        '<link rel="replies" type="text/html" href="/talk"/><link href="/page"/>',
        '<link type="application/pdf" href="/page"/>',
    ],
)
def test_of_an_entrys_links_the_web_page_is_taken(links):
    assert urls(ATOM.format("", "", links)) == [f"{ORIGIN}/page"]


def test_a_guid_that_is_no_permalink_is_not_followed():
    item = f'<item><guid isPermaLink="false">{ORIGIN}/?p=1</guid></item>'
    assert urls(f"<rss><channel>{item}</channel></rss>") == []


def test_a_json_feed_gives_its_entries_and_their_times():
    items = [
        {"id": "1", "url": "/a", "external_url": "/x", "date_published": "2024-03-05T10:00:00Z"},
        {"id": f"{ORIGIN}/b"},
        {"id": 3, "url": None},
        "no entry",
    ]
    feed = json.dumps({"items": items, "version": "https://jsonfeed.org/version/1.1"})
    assert sorted(urls(feed)) == [f"{ORIGIN}/a", f"{ORIGIN}/b"]
    assert next(read_listing(feed.encode())).published == "2024-03-05T10:00:00Z"
    assert not is_listing(b'{"items": [], "html": "<feed>"}')
    with pytest.raises(PageError, match="not valid JSON"):
        urls(feed[:-1])
