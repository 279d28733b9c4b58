"""Pages that end the worker which reads them."""

import pytest

from tests.e2e.sites import Sites, own_site
from tests.support.crawling import links
from tests.support.webserver import Answer

pytestmark = pytest.mark.flink

POISONED = """
import os
from streamspider import Spider

spider = Spider("poisoned")

@spider.stage
def page(response):
    if response.url.endswith("/kills"):
        os._exit(1)
    while response.url.endswith("/hangs"):
        pass
    yield from response.follow_all(response.css("a"))
"""


@pytest.mark.parametrize("poison", ["/kills", "/hangs"])
def test_a_page_that_kills_or_hangs_its_worker_fails_alone(shell, poison):
    (shell.folder / "poisoned.py").write_text(POISONED)
    job = shell.start("run", "--no-web", "--allow-private", "--spiders", ".", "--page-timeout", 3)
    job.wait_for_text("Running.")
    with own_site() as site, Sites(pages=12, delay=0.5) as bystanders:
        paths = ["/1", "/2", "/3", poison, "/4", "/5", "/6"]
        site.page("/robots.txt", "")
        site.fallback(lambda visit: Answer(links(*paths)))
        other = shell.submit(*bystanders.arguments)
        task = shell.finish(shell.submit(site.url(), "--spider", "poisoned", "--delay", 0))
        rows = shell.export("--task", task["id"])
        assert sorted(row["url"] for row in rows) == sorted(map(site.url, ["/", *paths]))
        ((url, error),) = [(row["url"], row["error"]) for row in rows if row["error"]]
        assert url == site.url(poison) and "crashed or hung" in error
        assert (task["fetched"], task["failed"], task["pending"]) == (7, 1, 0)
        crashes = site.count(poison)
        assert crashes == 3
        shell.finish(other)
        bystanders.check(shell, other, most_repeats=crashes * len(bystanders.servers))
