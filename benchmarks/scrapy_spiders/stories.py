"""The two commonest kinds of Scrapy spider, for the test web. Each keeps every story."""

import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


def story(response):
    return {
        "url": response.url,
        "title": response.css("h1::text").get(),
        "text": "\n".join(response.css("div.story p::text").getall()),
    }


class Plain(scrapy.Spider):
    name = "Spider"

    def parse(self, response):
        if "/news/" in response.url:
            yield story(response)
        yield from response.follow_all(css='a[href*="/list/"], a[href*="/news/"]')


class WithRules(CrawlSpider):
    name = "CrawlSpider"
    rules = (
        Rule(LinkExtractor(allow="/news/"), callback="keep", follow=True),
        Rule(LinkExtractor(allow="/list/")),
    )

    def keep(self, response):
        yield story(response)
