"""CPU per page on real articles, so that nothing is tuned to the generated ones."""

from __future__ import annotations

import gzip
import re
import ssl
import time
from functools import partial

import trustme

from benchmarks import crawlers
from benchmarks.crawlers import Crawler
from benchmarks.measure import Figures, Rows, beside, cost, real, require_stored, samples, scratch
from tests.support.webserver import Answer, WebServer

_LINK_START = re.compile(rb"""(<a\s[^>]*href=["'])(?:https?:/)?/""")


def real_pages(size: float) -> Rows:
    """Real articles, each served several times, and the extractor called alone on the same."""
    packed = [path.read_bytes() for path in sorted(real("articles").glob("*.gz"))]
    plain, copies = list(map(gzip.decompress, packed)), max(round(5 * size), 1)
    alone = partial(_extract, [page.decode() for page in plain], copies)
    extracting = {
        f"streamspider, {spider}": partial(_crawl, [packed] * (copies + 1), spider)
        for spider in ("news", "content")
    }
    yield from beside("trafilatura alone", alone, extracting, "cpu_ms")

    pages = partial(_crawl, [packed] * (12 * copies + 1))
    renewed = [[_with_new_links(page, copy) for page in plain] for copy in range(4 * copies + 1)]
    others = {
        "streamspider, pages with every link new": partial(_crawl, renewed),
        "streamspider, pages over TLS": partial(pages, secure=True),
        "streamspider, pages with a handshake each": partial(pages, secure=True, keep_alive=False),
        "streamspider, pages with a resumed handshake each": partial(
            pages, secure=True, keep_alive=False, tickets=2
        ),
    }
    yield from beside("streamspider, pages", pages, others, "cpu_ms")


def _with_new_links(page: bytes, copy: int) -> bytes:
    """Its links lead into a folder of this copy's own, so no cache helps and all are queued."""
    return gzip.compress(_LINK_START.sub(rb"\1/copy%d/" % copy, page), 6)


def _crawl(
    copies: list[list[bytes]],
    spider: str = "pages",
    secure: bool = False,
    keep_alive: bool = True,
    tickets: int = 0,
) -> Figures:
    """The pages are the seeds, and use up the budget. The first copy only warms up."""
    bodies, warm_up = [page for copy in copies for page in copy], len(copies[0])
    headers = {"Content-Encoding": "gzip"} | ({} if keep_alive else {"Connection": "close"})
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    tls.num_tickets = tickets  # without one, no session can be resumed

    def page(visit):
        if visit.path == "/robots.txt":
            return Answer("")
        return Answer(bodies[int(visit.path[1:])], 200, headers, "text/html; charset=utf-8")

    with (
        scratch() as folder,
        WebServer(tls=tls if secure else None) as site,
        Crawler(folder / "c") as crawler,
    ):
        authority.cert_pem.write_to_path(ca_file := folder / "ca.pem")
        site.fallback(page)
        seeds, total = folder / "seeds.txt", len(bodies)
        seeds.write_text("\n".join(site.url(f"/{number}") for number in range(total)))
        flags = "--no-body", "--ca-file", ca_file, "--max-pages", total
        crawlers.ours(crawler, seeds, *flags, "--spider", spider)
        taken = list(samples(crawler, lambda: max(len(site.visits) - 1, 0), total, every=0.1))
        require_stored(crawler, total, articles=int(0.9 * warm_up) * (spider == "news"))
        return cost([sample for sample in taken if sample.pages >= warm_up])


def _extract(pages: list[str], copies: int) -> Figures:
    import trafilatura

    for round in range(copies + 1):
        if round == 1:
            start = time.process_time()
        for page in pages:
            trafilatura.extract(page, fast=True, include_comments=False)
    return {"cpu_ms": (time.process_time() - start) * 1000 / (copies * len(pages))}
