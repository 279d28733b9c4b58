"""`recheck`: corrections to recent articles arrive as changes."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select, update

from streamspider.cli.main import main
from streamspider.news.store.tables import articles as article_rows
from streamspider.store.watches.tables import known_pages
from tests.director.test_rounds import add_site, articles, next_round
from tests.news.rounds import ago, links, story
from tests.support.crawling import Rig
from tests.support.shop import WALL, Watcher, with_etag
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


class Paper:
    """`pages` has each article's HTML, or an answer in its place."""

    def __init__(self, rig, site, count=3):
        self.rig, self.site, self.statuses = rig.start(), site, {}
        self.pages = {f"/news/{n}.html": story(f"day {n}") for n in range(count)}
        self.listed = list(self.pages)
        self.rules = f"name: daily\nstart: {site.url()}\nevery: 1h\ndelay: 0\narticles: /news/\n"
        self._watcher = Watcher(rig, watch="site:daily")
        site.fallback(self._serve)

    def add(self, more="recheck: 2d"):
        return self._changes(add_site(self.rig, self.rules + more))

    def round(self):
        self.statuses = {}
        return self._changes(next_round(self.rig))

    def correct(self, path):
        self.pages[path] = self.pages[path].replace("old bridge", "new tunnel", 1)

    def text(self, path):
        return {one["url"]: one["text"] for one in articles(self.rig).values()}[self.site.url(path)]

    @property
    def counts(self):
        return self._watcher.task.counts

    def _changes(self, task):
        found = self._watcher.result(self.rig.client.task(task))
        return [(kind, "/" + key.removeprefix(self.site.url())) for kind, key in found]

    def _serve(self, visit):
        page = links(*self.listed) if visit.path == "/" else self.pages.get(visit.path)
        answer = with_etag(visit, page) if isinstance(page, str) else page or Answer("", 404)
        self.statuses[visit.path] = answer.status
        return answer


@pytest.mark.parametrize("kind", KINDS)
def test_a_correction_is_a_change_and_only_a_404_is_gone(kind, tmp_path, site, capsys):
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        paper = Paper(rig, site)
        first, second, third = paper.pages
        assert paper.add() == [("new", first), ("new", second), ("new", third)]
        assert paper.round() == []
        assert paper.statuses == dict.fromkeys(["/", *paper.pages], 304)
        assert paper.counts["rechecked"] == 3
        assert "articles" not in paper.counts

        paper.listed = ["/news/9.html"]
        paper.pages["/news/9.html"] = story("day 9")
        paper.correct(first)
        paper.pages[second] = Answer("", 410)
        assert paper.round() == [("changed", first), ("gone", second), ("new", "/news/9.html")]
        assert "new tunnel" in paper.text(first)
        assert len(articles(rig)) == 4
        assert paper.round() == []
        assert rig.client.status().warnings == []

        main(["export", "--watch", "site:daily", "--changes", *rig.flags])
        rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        (row,) = (one for one in rows if one["change"] == "changed")
        assert ["tunnel" in row[side]["text"] for side in ("before", "after")] == [False, True]


def test_clocks_adverts_and_failures_change_nothing(rig, site):
    def dressed(minutes):
        page = story("day 0", byline=f"<p class=byline><time>{minutes} minutes ago</time></p>")
        extra = f"<p>Advertisement: {minutes} reasons to buy our soap, and to buy it today.</p>"
        return page.replace("<p>Part 3", f"{extra}<p>Part 3") + f"<aside>Offer {minutes}</aside>"

    paper = Paper(rig, site)
    first, second, third = paper.pages
    paper.pages[first] = dressed(5)
    paper.add()
    stored = articles(rig)
    paper.pages |= {first: dressed(20), second: Answer("", 400), third: WALL}
    assert paper.round() == []
    assert paper.statuses[first] == 200
    assert articles(rig) == stored
    assert "2 x an item stays as it was" in rig.client.status().sites[0].warning


def test_only_recent_articles_are_rechecked_and_the_rest_are_not_gone(rig, site):
    paper = Paper(rig, site)
    fresh, stored_long_ago, published_long_ago = paper.pages
    head = f'<meta property="article:published_time" content="{ago(days=9)}">'
    paper.pages[published_long_ago] = story("day 2", head=head)
    paper.add()
    database, then = rig.client._backend.store.database, datetime.now(UTC) - timedelta(days=3)
    for table, column in (article_rows, "fetched_at"), (known_pages, "asked_at"):
        aged = update(table).where(table.c.url == site.url(stored_long_ago)).values({column: then})
        database.transact(lambda connection, aged=aged: connection.execute(aged))
    del paper.pages[stored_long_ago]
    assert paper.round() == []
    assert set(paper.statuses) == {"/", fresh}
    assert database.rows(select(func.count()).select_from(known_pages))[0][0] == 2


def test_a_site_that_gains_recheck_has_its_recent_articles_checked_and_posted(rig, site):
    paper = Paper(rig, site, count=2)
    path, other = paper.pages
    add_site(rig, paper.rules)
    assert rig.client.watches() == []
    hook = site.route("/hook", lambda visit: Answer("ok"))
    paper.correct(path)
    assert paper.add(f"recheck: 2d\nwebhook: {hook}") == [("changed", path), ("new", other)]
    assert paper.round() == []

    def posted():
        bodies = [json.loads(one.body) for one in list(site.visits) if one.path == "/hook"]
        return [one for body in bodies for one in body.get("changes", ()) if one["before"]]

    (change,) = wait_for(posted)
    assert "new tunnel" in change["diff"]


def test_a_paywall_that_comes_later_leaves_the_stored_text_whole(rig, site):
    paper = Paper(rig, site, count=1)
    (path,) = paper.pages
    paper.add()
    mark = json.dumps({"@type": "NewsArticle", "isAccessibleForFree": False})
    whole = story("day 0", head=f'<script type="application/ld+json">{mark}</script>')
    paper.pages[path] = whole.partition("<p>Part 2")[0] + "<p>Subscribe to continue reading."
    assert paper.round() == [("changed", path)]
    assert "Part 4" in paper.text(path)


def test_an_article_on_two_pages_is_one_item_and_is_never_cut_short(rig, site):
    paper = Paper(rig, site, count=1)
    (path,), more = paper.pages, "/news/0_2.html"
    paper.pages[path] += f"<a class=next href={more}>next</a>"
    paper.pages[more] = second_page = story("day 0").replace("Part", "Further part")
    assert paper.add("recheck: 2d\nnext_page: a.next") == [("new", path)]
    del paper.pages[more]
    for _ in range(3):
        assert paper.round() == []
    paper.pages[more] = second_page
    paper.correct(more)
    assert paper.round() == [("changed", path)]
    assert "Part 0" in paper.text(path)
    assert "new tunnel" in paper.text(path)
    del paper.pages[path]
    assert paper.round() == [("gone", path)]


def test_404s_for_most_articles_are_held_back(rig, site):
    paper = Paper(rig, site, count=4)
    paper.add()
    paper.pages.clear()
    assert paper.round() == []
    assert "watch accept site:daily" in rig.client.status().sites[0].warning
    rig.client.accept_watch("site:daily")
    assert [kind for kind, _ in paper.round()] == ["gone"] * 4


def test_rechecks_take_turns_when_the_budget_is_short(rig, site):
    paper = Paper(rig, site, count=4)
    paper.add("recheck: 2d\nmax_pages: 5")
    paper.listed = [f"/news/{n}.html" for n in (7, 8)]
    for path in paper.pages:
        paper.correct(path)
    old = list(paper.pages)
    paper.pages |= {path: story(path) for path in paper.listed}
    found = paper.round()
    assert [kind for kind, _ in found] == ["changed", "changed", "new", "new"]
    assert 'raise "max_pages"' in rig.client.status().sites[0].warning
    assert sorted(path for kind, path in found + paper.round() if kind == "changed") == old
