"""Spiders with item pipelines."""

import asyncio
import os

import scrapy
from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.pipelines.files import FilesPipeline
from twisted.internet import defer

SITE = "http://shop.test"
FOLDER = os.environ["STYLES_FOLDER"]


class Cheap:
    @classmethod
    def from_crawler(cls, crawler):
        pipeline = cls()
        pipeline.most = crawler.settings.getint("MOST")
        return pipeline

    def process_item(self, item, spider):
        if item["price"] > self.most:
            raise DropItem(f"{item} is too dear for {spider.name}")
        return item


class Slow:
    async def process_item(self, item):
        await asyncio.sleep(0.001)
        item["inverse"] = 1 / (item["price"] - 20)  # raises for one item
        return item


class Deferring:
    def process_item(self, item, spider):
        return defer.succeed(item).addCallback(lambda item: {**item, "deferred": True})


class Writing:
    def open_spider(self, spider):
        self.names = []

    def process_item(self, item, spider):
        self.names.append(ItemAdapter(item)["name"])
        return item

    def close_spider(self, spider):
        with open(f"{FOLDER}/names.txt", "w") as file:
            file.write(" ".join(sorted(self.names)))


class Piped(scrapy.Spider):
    name = "piped"
    start_urls = (SITE + "/list/1", SITE + "/list/2", SITE + "/list/3")
    custom_settings = {
        "MOST": 40,
        "ITEM_PIPELINES": {Writing: 900, f"{__name__}.Slow": 200, Cheap: 100, Deferring: 300},
    }

    @classmethod
    def from_crawler(cls, crawler, *args, **kwargs):
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider.opened, signals.spider_opened)
        return spider

    def opened(self):
        self.shop = self.settings["BOT_NAME"]

    def parse(self, response):
        self.logger.info("reading %s", response.url)
        self.crawler.stats.inc_value("lists")
        for row in response.css("li.product"):
            price = int(row.css("b::text").get())
            yield {"name": row.css("a::text").get(), "price": price, "shop": self.shop}

    def closed(self, reason):
        value = self.crawler.stats.get_value
        with open(f"{FOLDER}/closed.txt", "w") as file:
            file.write(f"{reason} {value('lists')} {value('item_scraped_count')}")


class NamedFiles(FilesPipeline):
    def file_path(self, request, response=None, info=None, *, item=None):
        return f"{item['name']}/{request.url.rpartition('/')[2]}"


class Media(scrapy.Spider):
    name = "media"
    start_urls = (SITE + "/product/1", SITE + "/product/2")
    custom_settings = {
        "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1, NamedFiles: 2},
        "FILES_STORE": f"{FOLDER}/files",
        "IMAGES_STORE": f"{FOLDER}/images",
        "IMAGES_THUMBS": {"small": (4, 4)},
        "IMAGES_MIN_WIDTH": 5,
    }

    def parse(self, response):
        number = response.url[-1]
        files = [
            f"/manual/{number}.pdf",
            "/missing",
            "/private/x",
            "/moved",
            f"/manual/{number}.zip",
        ]
        yield {
            "name": response.css("h1::text").get(),
            "image_urls": [
                response.urljoin(src) for src in response.css("img::attr(src)").getall()
            ],
            "file_urls": [response.urljoin(path) for path in files],
        }
        yield {"name": "without files"}


class Closing(scrapy.Spider):
    name = "closing"
    start_urls = (SITE + "/list/1",)

    def parse(self, response):
        yield {"url": response.url}
        if response.url.endswith("2"):
            raise CloseSpider("enough")
        yield from response.follow_all(css="a.next")
