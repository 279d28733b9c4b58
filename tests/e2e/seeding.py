"""Seeding with redis-cli, the same for a local job and for one on a cluster."""

import time

from tests.e2e.sites import own_site
from tests.support.crawling import links
from tests.support.waiting import wait_for


def to_any_domain(cli, site):
    cli("LPUSH", "spider:seeds", site.url())


def to_its_own_list(cli, site):
    cli("LPUSH", f"{site.host}.higher", site.url())
    cli("SADD", "spider:domains", site.host)


def without_sadd(cli, site):
    cli("LPUSH", f"{site.host}.lower", site.url())


WAYS = (to_any_domain, to_its_own_list, without_sadd)


def small_site():
    site = own_site()
    site.page("/", links("/next"))
    site.page("/next", links("/"))
    return site


def check_crawled(shell, sites):
    urls = {site.url(path) for site in sites for path in ("/", "/next")}
    wait_for(lambda: all(site.count("/next") for site in sites), "the pushed URLs", timeout=60)
    wait_for(lambda: urls <= {row["url"] for row in shell.export("--task", "default")})
    assert all(site.paths() == ["/robots.txt", "/", "/next"] for site in sites)


def seconds_to_request(shell, cli, way):
    with small_site() as site:
        way(cli, site)
        pushed = time.monotonic()
        check_crawled(shell, [site])
        return site.visits[1].start - pushed
