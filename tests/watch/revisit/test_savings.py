"""What `--revisit adaptive` finds and spares, where a tenth of the pages change often."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from streamspider.watch.revisit.pace import WITHIN_LOOKS
from tests.support.crawling import links
from tests.support.shop import Watcher, with_etag
from tests.support.webserver import Answer

OFTEN, SELDOM = 0.8, 0.005  # the chance of a change before each look
PER_LIST = 50
STUCK_AFTER = 4  # rounds for which a lastmod that gets stuck is true


class Manual:
    """A home page, lists, and pages. `lastmod` is "none" for no sitemap, "true" or a lie."""

    def __init__(self, site, pages, lastmod):
        self.site, self.lastmod, self.random = site, lastmod, random.Random(1)
        self.often = set(self.random.sample(range(pages), pages // 10))
        self.edited, self.round = [0] * pages, 0
        site.fallback(self._serve)

    def change(self):
        """Returns the URLs of the pages that it has changed."""
        self.round += 1
        chances = (OFTEN if page in self.often else SELDOM for page in range(len(self.edited)))
        changed = [page for page, chance in enumerate(chances) if self.random.random() < chance]
        for page in changed:
            self.edited[page] = self.round
        return {self.site.url(f"/page/{page}") for page in changed}

    def _serve(self, visit):
        kind, _, number = visit.path[1:].partition("/")
        if kind == "robots.txt":
            named = f"Sitemap: {self.site.url('/sitemap.xml')}" if self.lastmod != "none" else ""
            return Answer(named, content_type="text/plain")
        if kind == "sitemap.xml":
            return with_etag(visit, f"<urlset>{''.join(self._entries())}</urlset>")
        if kind == "page":
            text = f"Part {number} of the manual tells how the pump is mended. " * 8
            edition = f"This is edition {self.edited[int(number)]}."
            body = f"<title>Part {number}</title><main><p>{text}<p>{edition}</main>"
            return with_etag(visit, f"{body}<nav><a href=/>Home</a></nav>")
        if kind == "list":
            paths = [f"/page/{page}" for page in range(len(self.edited))[int(number) :][:PER_LIST]]
        else:
            paths = [f"/list/{first}" for first in range(0, len(self.edited), PER_LIST)]
        return with_etag(visit, links(*paths, title=visit.path))

    def _entries(self):
        for page, edited in enumerate(self.edited):
            said = {"now": self.round, "stuck": min(edited, STUCK_AFTER)}.get(self.lastmod, edited)
            when = datetime(2026, 1, 1) + timedelta(hours=said)
            url = self.site.url(f"/page/{page}")
            yield f"<url><loc>{url}</loc><lastmod>{when.isoformat()}Z</lastmod></url>"


def large(lastmod):
    return pytest.param(300, 30, 0, lastmod, marks=[pytest.mark.large, pytest.mark.timeout(1800)])


@pytest.mark.parametrize(
    ("pages", "looks", "learning", "lastmod"),
    [(100, 10, 2, "none"), (100, 10, 2, "true"), large("none"), large("true")],
)
def test_nine_changes_in_ten_are_found_at_once_with_a_third_of_the_requests(
    rig, site, pages, looks, learning, lastmod
):
    """The large version also counts the two looks in which the watch is still learning."""
    manual = Manual(site, pages, lastmod)
    watcher = Watcher(rig, site.url("/"), spider="content", revisit="adaptive")
    watcher.look(timeout=600)
    in_full_look = len(site.visits) - site.count("/robots.txt")
    present, total, waiting = len(watcher.present()), Counter(), {}
    assert present >= pages
    for look in range(-learning, looks):
        changed = manual.change()
        site.visits.clear()
        kinds = watcher.look(timeout=600)
        assert {kind for kind, _ in kinds} <= {"changed"}
        found = {url for _, url in kinds}
        waiting = dict.fromkeys(changed, look) | waiting
        assert found <= waiting.keys()
        waiting = {url: since for url, since in waiting.items() if url not in found}
        assert all(look - since < WITHIN_LOOKS for since in waiting.values())
        if look >= 0:
            total.update(
                changes=len(changed), found=len(found & changed), requests=len(site.visits)
            )
    found, requests = total["found"] / total["changes"], total["requests"] / (in_full_look * looks)
    print(f"{lastmod}: {total} of {in_full_look * looks}: {found:.1%} with {requests:.1%}")
    assert len(watcher.present()) == present
    assert found >= (1 if lastmod == "true" else 0.9)
    assert requests <= 1 / 3


@pytest.mark.parametrize("lie", ["now", "stuck"])
def test_a_lastmod_that_lies_hides_no_change_for_good_and_costs_little(rig, site, lie):
    manual, editions = Manual(site, 20, lie), []
    watcher = Watcher(rig, site.url("/"), spider="content", revisit="adaptive")
    watcher.look()
    for _ in range(STUCK_AFTER + WITHIN_LOOKS + 1):
        manual.change()
        editions.append(list(manual.edited))
        site.visits.clear()
        watcher.look()
    assert sum(path.startswith("/page/") for path in site.paths()) <= 10
    present, due = watcher.present(), editions[-WITHIN_LOOKS]
    assert max(due) > STUCK_AFTER
    for page, edition in enumerate(due):
        text = present[site.url(f"/page/{page}")]["text"]
        assert int(text.rpartition("edition ")[2].strip(".")) >= edition
