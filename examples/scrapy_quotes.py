"""A plain Scrapy spider. It runs under Scrapy, and unchanged here:

streamspider crawl --spider examples/scrapy_quotes.py -a tag=humor
streamspider export --items --format csv
"""

import scrapy
from scrapy.exceptions import DropItem


class Quote(scrapy.Item):
    text = scrapy.Field()
    author = scrapy.Field()
    tags = scrapy.Field()
    born = scrapy.Field()


class TidyText:
    def process_item(self, item):
        if not item["text"]:
            raise DropItem("a quote without text")
        item["text"] = item["text"].strip("“”")
        return item


class QuotesSpider(scrapy.Spider):
    name = "quotes"
    custom_settings = {"DOWNLOAD_DELAY": 0.5, "ITEM_PIPELINES": {TidyText: 300}}

    def __init__(self, site="https://quotes.toscrape.com", tag=None, **kwargs):
        super().__init__(**kwargs)
        self.start_urls = [f"{site}/tag/{tag}/" if tag else f"{site}/"]

    def parse(self, response):
        for box in response.css("div.quote"):
            quote = Quote(
                text=box.css("span.text::text").get(),
                author=box.css("small.author::text").get(),
                tags=box.css("a.tag::text").getall(),
            )
            # Several quotes have one author, and each needs that page.
            about = box.css("small.author + a")[0]
            yield response.follow(about, self.author, cb_kwargs={"quote": quote}, dont_filter=True)
        yield from response.follow_all(css="li.next a")

    def author(self, response, quote):
        quote["born"] = response.css(".author-born-date::text").get()
        yield quote
