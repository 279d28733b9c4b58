"""CPU per page, beside the peers."""

from __future__ import annotations

import gzip
import ssl
import time
from functools import partial

import trustme

from benchmarks import crawlers
from benchmarks.crawlers import Crawler
from benchmarks.measure import Figures, Rows, beside, cost, cost_on_test_web, samples, scratch
from tests.support.shared import SHARED
from tests.support.webserver import Answer, WebServer

OURS, EXTRACTOR = "streamspider", "trafilatura alone"
OTHERS_ON_TEST_WEB = {
    "scrapy-redis": crawlers.scrapy_redis,
    "streamspider, keeping bodies": crawlers.ours,
    "Scrapy": crawlers.scrapy,
    "streamspider, 2 workers": partial(crawlers.ours_without_bodies, workers=2),
    "Crawlee": crawlers.crawlee,
    "streamspider, news with site rules": crawlers.ours_with_site_rules,
    "wget2": crawlers.wget2,
}


def cpu(size: float) -> Rows:
    """100 sites of 100 pages."""
    run = partial(cost_on_test_web, sites=max(round(100 * size), 10))
    others = {name: partial(run, start) for name, start in OTHERS_ON_TEST_WEB.items()}
    return beside(OURS, partial(run, crawlers.ours_without_bodies), others, "cpu_ms")


def one_site(size: float) -> Rows:
    """One connection to one site, with no delay."""
    run = partial(cost_on_test_web, sites=1, articles=max(int(1500 * size), 600))
    ours = {OURS: partial(run, crawlers.ours_without_bodies)}
    return beside("Scrapy", partial(run, crawlers.scrapy), ours, "pages_per_s")


def real_pages(size: float) -> Rows:
    """Real articles, each served several times, and the extractor called alone on the same."""
    packed = [path.read_bytes() for path in sorted(SHARED.glob("conformance/articles/html/*.gz"))]
    copies = max(round(5 * size), 1)
    alone = partial(_extract, [gzip.decompress(page).decode() for page in packed], copies)
    news = partial(_crawl_real, packed, copies, "--spider", "news", "--max-depth", 0)
    yield from beside(EXTRACTOR, alone, {"streamspider, news": news}, "cpu_ms")
    pages = partial(_crawl_real, packed, 12 * copies, "--max-depth", 1, "--include", "^$")
    secure = {
        "streamspider, pages over TLS": partial(pages, secure=True),
        "streamspider, pages with a handshake each": partial(pages, secure=True, keep_alive=False),
    }
    yield from beside("streamspider, pages", pages, secure, "cpu_ms")


def _crawl_real(
    packed: list[bytes], copies: int, *flags: object, secure: bool = False, keep_alive: bool = True
) -> Figures:
    headers = {"Content-Encoding": "gzip"} | ({} if keep_alive else {"Connection": "close"})
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    tls.num_tickets = 0  # among many sites, a session is seldom resumed

    def page(visit):
        if visit.path == "/robots.txt":
            return Answer("")
        body = packed[int(visit.path[1:]) % len(packed)]
        return Answer(body, 200, headers, "text/html; charset=utf-8")

    # The first copy warms up, as it does for the extractor alone.
    total = len(packed) * (copies + 1)
    with (
        scratch() as folder,
        WebServer(tls=tls if secure else None) as site,
        Crawler(folder / "c") as crawler,
    ):
        authority.cert_pem.write_to_path(ca_file := folder / "ca.pem")
        site.fallback(page)
        seeds = folder / "seeds.txt"
        seeds.write_text("\n".join(site.url(f"/{number}") for number in range(total)))
        crawlers.ours(crawler, seeds, "--no-body", "--ca-file", ca_file, *flags)
        taken = samples(crawler, lambda: max(len(site.visits) - 1, 0), total, every=0.1)
        return cost([sample for sample in taken if sample.pages >= len(packed)])


def _extract(pages: list[str], copies: int) -> Figures:
    import trafilatura

    for round in range(copies + 1):
        if round == 1:
            start = time.process_time()
        for page in pages:
            trafilatura.extract(page, fast=True, include_comments=False)
    return {"cpu_ms": (time.process_time() - start) * 1000 / (copies * len(pages))}
