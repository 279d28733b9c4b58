from itertools import product
from urllib.parse import urljoin, urlparse

from scrapy.linkextractors import lxmlhtml
from scrapy.utils.url import url_has_any_extension

from streamspider.spiders.scrapy_bridge.link_cache import cache_links, join

BASES = "http://a.test", "https://u:p@a.test:8/b/c;d?e#f", "http://a.test?x/y", "ftp://a.test/b", ""
PARTS = "", "/", "\t", " ", "..", "a", "?q", "#f", ";p", "http:", "https://", "//b.test", "é" * 400


def test_links_are_joined_as_urljoin_does():
    for base, *parts in product(BASES, PARTS, PARTS, PARTS):
        assert join(base, url := "".join(parts)) == urljoin(base, url)


def test_extensions_are_judged_as_scrapy_does():
    cache_links()
    for path, denied in product(
        ("/a.PDF", "/a.tar.gz?x", "/?a.pdf", ""), ({".pdf", ".tar.gz"}, ())
    ):
        url = urlparse(f"http://a.test{path}")
        assert lxmlhtml.url_has_any_extension(url, denied) == url_has_any_extension(url, denied)
