"""Runs a spider under scrapy-redis, with the peer's settings and in its environment.

under_scrapy_redis.py SPIDERS NAME SEEDS REDIS
"""

import gc
import sys
from argparse import Namespace
from pathlib import Path


def main(spiders: str, name: str, seeds: str, redis: str) -> None:
    sys.path.append(spiders)
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy_crawl import settings

    chosen = settings(Namespace(delay=0, concurrency=100, per_site=1, redis=redis))
    chosen |= {"SPIDER_MODULES": ["stories"], "FEEDS": {"0.jsonl": {"format": "jsonlines"}}}
    process = AsyncCrawlerProcess(chosen)
    gc.freeze()
    process.crawl(name, start_urls=Path(seeds).read_text().split())
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
