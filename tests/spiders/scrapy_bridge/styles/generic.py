"""Spiders built on Scrapy's generic ones."""

from urllib.parse import urlparse

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, CSVFeedSpider, Rule, SitemapSpider, XMLFeedSpider

SITE = "http://shop.test"


class Base(CrawlSpider):
    allowed_domains = (urlparse(SITE).hostname,)
    start_urls = (SITE + "/list/1",)

    def product(self, response, shop="main"):
        text, depth = response.meta["link_text"], response.meta["depth"]
        return {"h1": response.css("h1::text").get(), "link": text, "depth": depth, "shop": shop}


class Crawl(Base):
    name = "crawl"
    rules = (
        Rule(LinkExtractor(allow="/product/"), callback="product", cb_kwargs={"shop": "tea"}),
        Rule(LinkExtractor(deny="/login"), errback="broken"),
    )

    def broken(self, failure):
        yield {"broken": failure.request.url, "type": failure.type.__name__}


class Shallow(Base):
    name = "shallow"
    custom_settings = {"DEPTH_LIMIT": 2}
    rules = (Rule(LinkExtractor("/list/")), Rule(LinkExtractor("/product/"), "product"))


class Sitemaps(SitemapSpider):
    name = "sitemaps"
    sitemap_urls = (SITE + "/robots.txt",)
    sitemap_rules = (("/product/", "product"),)

    def product(self, response):
        yield {"h1": response.css("h1::text").get()}


class Xml(XMLFeedSpider):
    name = "xml"
    start_urls = (SITE + "/feed.xml",)
    itertag = "item"

    def parse_node(self, response, node):
        return {"title": node.xpath("title/text()").get()}


class Csv(CSVFeedSpider):
    name = "csv"
    start_urls = (SITE + "/prices.csv",)
    delimiter = ";"

    def parse_row(self, response, row):
        return row
