"""Runs every spider in a folder under Scrapy itself: under_scrapy.py SPIDERS OUT"""

import importlib
import sys
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares import cookies
from scrapy.utils.spider import iter_spider_classes
from tldextract import TLDExtract


async def start_from_start_requests(self):
    """What Scrapy did itself until it dropped `start_requests`."""
    for request in self.start_requests():
        yield request


def main(spiders, out):
    cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None)  # no download
    process = AsyncCrawlerProcess(
        {
            "FEEDS": {f"{out}/%(name)s.jsonl": {"format": "jsonlines"}},
            "ROBOTSTXT_OBEY": True,
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
    )
    sys.path.insert(0, spiders)
    for file in Path(spiders).glob("*.py"):
        for spider in iter_spider_classes(importlib.import_module(file.stem)):
            if hasattr(spider, "start_requests"):
                spider.start = start_from_start_requests
            process.crawl(spider, pages="2")
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
