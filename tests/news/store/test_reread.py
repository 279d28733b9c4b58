"""Stored articles are read again from their bodies, on each database."""

from datetime import timedelta

from streamspider.news.reread import Progress, reread
from streamspider.news.rules.site_rules import parse_rules
from streamspider.store.tables import bodies
from tests.news.rounds import ORIGIN, links, run, story

SITE, RULES = "site:news.test", "articles: /news/\nfollow: /list/\n"
BYLINE = "<span class=desk>Night desk</span><span class=by>Ann Lee</span><i>3 hours ago</i>"
PATHS = [f"/news/{n}.html" for n in (1, 2, 3)]


def newsroom(tail=""):
    stories = {path: story(f"day {path[6]}", byline=BYLINE, tail=tail) for path in PATHS}
    return {"/": links(*PATHS), **stories}


def read_again(store, fields):
    *_, last = reread(store, parse_rules(f"start: {ORIGIN}/\n{RULES}fields: {fields}", "rules"))
    return last


def values(results, name):
    return [item.fields[name] for item in results.items(SITE)]


def test_a_corrected_rule_corrects_what_is_stored_as_of_its_fetch(store, results):
    pages = newsroom()
    pages[PATHS[2]] += "<a rel=next href=/news/3_2.html>2</a>"
    pages["/news/3_2.html"] = story("day 3").replace("Part", "Later part")
    run(pages, store, RULES + "fields: {author: .desk}", long_ago=timedelta(days=9))
    before = list(results.items(SITE))
    assert values(results, "author") == ["Night desk"] * 3

    fields = "{author: .by, published: i, desk: .desk}"
    assert read_again(store, fields) == Progress(total=3, read=3, changed=3)
    assert values(results, "author") == ["Ann Lee"] * 3
    assert values(results, "desk") == ["Night desk"] * 3
    assert "Later part" in values(results, "text")[2]
    for old, new in zip(before, results.items(SITE), strict=True):
        assert (new.article_id, new.fields["text"]) == (old.article_id, old.fields["text"])
        assert new.fields["published"].startswith(f"{old.at - timedelta(hours=3):%Y-%m-%dT%H}")
    assert read_again(store, fields) == Progress(total=3, read=3)

    last_page = bodies.delete().where(bodies.c.page_key == before[2].key)
    store.database.transact(lambda connection: connection.execute(last_page))
    done = read_again(store, "{author: .desk}")
    assert done == Progress(total=3, read=3, changed=2, no_body=1)
    assert "1 stay as they were: their pages' bodies were not kept" in done.summary
    assert values(results, "author") == ["Night desk", "Night desk", "Ann Lee"]


def test_articles_that_a_wrong_text_rule_made_one_come_apart(store, results):
    pages = newsroom(tail=f"<div class=legal><p>{'All rights are reserved by us. ' * 60}</div>")
    run(pages, store, RULES + "fields: {text: .legal}")
    assert values(results, "title") == ["Report on day 1"]
    assert read_again(store, "{text: .story}") == Progress(total=1, read=1, changed=1, split=2)
    assert values(results, "title") == [f"Report on day {n}" for n in (1, 2, 3)]
    assert len(list(results.items(SITE, unique=True))) == 3
    assert run(pages, store, RULES).fetched == ["/"]
