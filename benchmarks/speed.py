"""CPU per page, beside the peers."""

from __future__ import annotations

from functools import partial

from benchmarks import crawlers
from benchmarks.measure import Rows, beside, cost_on_test_web, real

OURS = "streamspider"
_ARTICLES = 89  # per site, beside 11 lists
PEERS = {
    "scrapy-redis": crawlers.scrapy_redis,
    "Scrapy": crawlers.scrapy,
    "Crawlee": crawlers.crawlee,
    "wget2": crawlers.wget2,
}


def real_sites(size: float) -> Rows:
    """10 whole sites of 400 real pages."""
    pages, sites = real("news-world"), max(round(10 * size), 4)
    run = partial(cost_on_test_web, sites=sites, articles=400, real=pages)
    others = {name: partial(run, start) for name, start in PEERS.items()}
    return beside(OURS, partial(run, crawlers.ours_without_bodies), others, "cpu_ms")


def cpu(size: float) -> Rows:
    """100 sites of 100 pages."""
    sites = max(round(100 * size), 10)
    run = partial(cost_on_test_web, sites=sites)
    others = {name: partial(run, start) for name, start in PEERS.items()}
    others["streamspider, keeping bodies"] = partial(run, crawlers.ours)
    others["streamspider, 2 workers"] = partial(
        run, partial(crawlers.ours_without_bodies, workers=2)
    )
    others["streamspider, news with site rules"] = partial(
        run, crawlers.ours_with_site_rules, articles=_ARTICLES, stored_articles=_ARTICLES * sites
    )
    return beside(OURS, partial(run, crawlers.ours_without_bodies), others, "cpu_ms")


def scrapy_spider(size: float) -> Rows:
    """The same Scrapy spider here and under scrapy-redis, on 30 sites of 100 pages."""
    sites = max(round(30 * size), 5)
    run = partial(
        cost_on_test_web, sites=sites, articles=_ARTICLES, stored_articles=_ARTICLES * sites
    )
    for spider in "Spider", "CrawlSpider":
        ours = partial(run, partial(crawlers.ours_with_scrapy_spider, spider=spider))
        theirs = partial(run, partial(crawlers.scrapy_redis_with_spider, spider=spider))
        yield from beside(f"{OURS}, {spider}", ours, {f"scrapy-redis, {spider}": theirs}, "cpu_ms")


def one_site(size: float) -> Rows:
    """One connection to one site, with no delay."""
    run = partial(cost_on_test_web, sites=1, articles=max(int(1500 * size), 600))
    ours = {OURS: partial(run, crawlers.ours_without_bodies)}
    return beside("Scrapy", partial(run, crawlers.scrapy), ours, "pages_per_s")
