# /// script
# requires-python = ">=3.11"
# dependencies = ["scrapy==2.19.0", "scrapy-playwright==0.0.48", "playwright==1.66.1", "uvloop"]
# ///
"""The shops under scrapy-playwright: scrapy_crawl.py SEEDS OUT PAGES_AT_ONCE LAUNCH_OPTIONS"""

import json
import sys
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy_playwright.page import PageMethod


def drawn():
    """Waiting for the element is cheaper than waiting for the network to go quiet."""
    wait = PageMethod("wait_for_selector", "a.product, .price", state="attached")
    return {"playwright": True, "playwright_page_methods": [wait]}


def is_unwanted(request):
    return request.resource_type in ("image", "font", "media") or "/private/" in request.url


class Shop(Spider):
    name = "shop"

    async def start(self):
        for url in self.seeds:
            yield Request(url, meta=drawn())

    def parse(self, response):
        for href in response.css("a.product::attr(href), a[rel=next]::attr(href)").getall():
            yield response.follow(href, meta=drawn())
        if price := response.css(".price::text").get():
            item = {"url": response.url, "name": response.css("h1::text").get(), "price": price}
            self.out.write(json.dumps(item) + "\n")


def main(seeds, out, at_once, launch):
    process = AsyncCrawlerProcess(
        {
            "DOWNLOAD_HANDLERS": {
                "http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
            },
            "PLAYWRIGHT_LAUNCH_OPTIONS": json.loads(launch),
            "PLAYWRIGHT_ABORT_REQUEST": is_unwanted,
            "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None,
            "ROBOTSTXT_OBEY": True,
            "CONCURRENT_REQUESTS": int(at_once),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(at_once),
            "DOWNLOAD_DELAY": 0,
            "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
            "LOG_LEVEL": "WARNING",
            "COOKIES_ENABLED": False,  # else tldextract would fetch the suffix list
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    with open(out, "a", buffering=1) as lines:
        process.crawl(Shop, seeds=Path(seeds).read_text().split(), out=lines)
        process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
