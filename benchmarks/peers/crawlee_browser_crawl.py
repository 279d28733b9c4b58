# /// script
# requires-python = ">=3.11"
# dependencies = ["crawlee[playwright]==1.11.0", "playwright==1.66.1", "uvloop"]
# ///
"""The shops under Crawlee: crawlee_crawl.py SEEDS OUT PAGES_AT_ONCE LAUNCH_OPTIONS"""

import json
import os
import sys
from pathlib import Path

import uvloop
from crawlee import ConcurrencySettings
from crawlee.browsers import BrowserPool, PlaywrightBrowserPlugin
from crawlee.configuration import Configuration
from crawlee.crawlers import PlaywrightCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient

# One call to the browser, where `enqueue_links` and locators would make one for each element.
READ = """() => ({
    links: [...document.querySelectorAll("a.product, a[rel=next]")].map(link => link.href),
    name: document.querySelector("h1")?.textContent,
    price: document.querySelector(".price")?.textContent,
})"""


async def crawl(seeds, out, at_once, launch):
    # No fingerprints, and one browser with one cache for the whole crawl.
    plugin = PlaywrightBrowserPlugin(browser_launch_options=launch)
    crawler = PlaywrightCrawler(
        browser_pool=BrowserPool([plugin], retire_browser_after_page_count=10**6),
        configuration=Configuration(log_level="WARNING"),
        storage_client=MemoryStorageClient(),
        http_client=ImpitHttpClient(),
        concurrency_settings=ConcurrencySettings(at_once, at_once, desired_concurrency=at_once),
        respect_robots_txt_file=True,
        use_session_pool=False,
        retry_on_blocked=False,
    )

    @crawler.pre_navigation_hook
    async def block(context):
        await context.block_requests(url_patterns=[".png", "/private/"])

    @crawler.router.default_handler
    async def handle(context):
        await context.page.wait_for_selector("a.product, .price", state="attached")
        found = await context.page.evaluate(READ)
        if links := found.pop("links"):
            # The "same-domain" strategy would download the public suffix list.
            await context.add_requests(links, strategy="same-hostname")
        if found["price"]:
            out.write(json.dumps({"url": context.request.url, **found}) + "\n")

    await crawler.run(seeds)


def main(seeds, out, at_once, launch):
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = "*"
    with open(out, "a", buffering=1) as lines:
        uvloop.run(crawl(Path(seeds).read_text().split(), lines, int(at_once), json.loads(launch)))


if __name__ == "__main__":
    main(*sys.argv[1:])
