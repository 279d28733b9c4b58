import pytest

from tests.support.crawling import links
from tests.support.webserver import Answer


class Web:
    """Sites whose pages form a tree, and the checks that any crawl of them must pass."""

    def __init__(self, new_site):
        self._new_site, self.sites, self.size = new_site, [], 0

    def serve(self, sites, pages, fanout=3, latency=0):
        """Returns the seeds. Page n links home and to its children."""

        def page(visit):
            if visit.path == "/robots.txt":
                return Answer("", 404)
            number = int(visit.path[1:] or 0)
            children = range(number * fanout + 1, min(number * fanout + fanout + 1, pages))
            html = links("/", *(f"/{child}" for child in children), title=f"page {number}")
            return Answer(html, delay=latency)

        self.sites, self.size = [self._new_site() for _ in range(sites)], sites * pages
        for site in self.sites:
            site.fallback(page)
        return [site.url("/") for site in self.sites]

    @property
    def requests(self):
        return sum(len(site.visits) - site.count("/robots.txt") for site in self.sites)

    def check(self, rig, task, delay=0, repeats=0):
        """Nothing is missing, each URL has one row, the counts are exact, the delay is kept."""
        pages = list(rig.client.pages(task.id))
        assert (task.state, task.fetched, task.failed, task.pending) == (
            "completed",
            self.size,
            0,
            0,
        )
        assert len(pages) == len({page.url for page in pages if page.status == 200}) == self.size
        assert self.requests - self.size <= repeats
        assert min(site.shortest_gap() for site in self.sites) >= delay


@pytest.fixture
def web(new_site):
    return Web(new_site)
