import gzip

import pytest

from streamspider import Retry
from streamspider.config.settings import TaskOptions
from streamspider.errors import PageError
from streamspider.model import Entry, Request
from streamspider.news.rules.health import rules_warning
from streamspider.news.spider.handler import NewsHandler
from tests.news.rounds import ORIGIN, ago, article_of, links, read, reply, run, sitemap, story

PATTERNS = "follow: /list/\narticles: '/news/\\d+'\n"
RULES = PATTERNS + "fields: {title: h1, text: div.story}\n"
FEED_LINK = '<link rel="alternate" type="application/rss+xml" href="/rss">'
with_and_without_rules = pytest.mark.parametrize("rules", [RULES, ""], ids=["rules", "start only"])


def paths(numbers):
    return sorted(f"/news/{n}.html" for n in numbers)


def stories(numbers):
    return {f"/news/{n}.html": story(f"day {n}") for n in numbers}


def site(numbers):
    listed = links(*(f"/news/{n}.html" for n in numbers))
    return {"/": links("/list/1.html"), "/list/1.html": listed, **stories(numbers)}


def feed(entries):
    items = (
        f"<item><link>{p}</link><pubDate>{when}</pubDate></item>" for p, when in entries.items()
    )
    return f"<rss><channel>{''.join(items)}</channel></rss>"


@with_and_without_rules
def test_the_next_round_fetches_the_three_new_articles_and_no_old_one(store, rules):
    assert len(run(site(range(10)), store, rules).articles) == 10
    second = run(site(range(13)), store, rules)
    assert second.under("/news/") == paths([10, 11, 12])
    assert second.unchanged == ["/"]


@with_and_without_rules
def test_a_quiet_round_only_asks_whether_the_lists_changed(store, rules):
    run(site(range(5)), store, rules)
    quiet = run(site(range(5)), store, rules)
    assert quiet.fetched == quiet.unchanged == ["/", "/list/1.html"]
    assert rules_warning(quiet.counts) is None


def test_an_article_that_failed_is_fetched_although_its_list_is_unchanged(store):
    pages = site(range(3))
    run({**pages, "/news/1.html": None}, store, RULES)
    second = run(pages, store, RULES)
    assert "/list/1.html" in second.unchanged
    assert second.under("/news/") == paths([1])


def test_rounds_catch_up_on_what_the_budget_cut_off(store):
    rounds = [run(site(range(20)), store, RULES + "max_pages: 10") for _ in range(3)]
    assert [len(one.articles) for one in rounds] == [8, 8, 4]


def test_changed_rules_read_the_lists_afresh(store):
    pages = site(range(3))
    run(pages, store, "follow: /list/\narticles: /nothing/")
    second = run(pages, store, RULES)
    assert (second.unchanged, len(second.articles)) == ([], 3)


def test_duplicates_and_redirects_are_not_fetched_again(store):
    pages = {**site(range(3)), "/news/1.html": story("day 0"), "/news/2.html": ("redirect", "/m/2")}
    pages["/m/2"] = story("day 2", head="<meta name=date content=2024-03-05>")
    run(pages, store, RULES)
    assert run(pages, store, RULES).fetched == ["/", "/list/1.html"]


def test_a_plain_crawl_follows_articles_links_and_skips_nothing_stored(store):
    pages = {**site([1]), "/news/1.html": story("one", tail=links("/news/2.html")), **stories([2])}
    for _ in range(2):
        assert run(pages, store).under("/news/") == paths([1, 2])


def test_a_round_stops_at_articles_but_the_archive_goes_on(store):
    pages = {**site([1]), "/news/1.html": story("one", tail=links("/news/2.html")), **stories([2])}
    assert run(pages, store, RULES + "max_pages: 3").under("/news/") == paths([1])
    pages["/list/1.html"] = links("/news/1.html", "/news/3.html")
    pages["/news/3.html"] = story("three", tail=links("/news/2.html"))
    assert run(pages, store, RULES, archive=True).under("/news/") == paths([2, 3])


def test_lists_past_the_depth_go_on_only_while_they_hold_new_articles(store):
    pages = {"/": links("/list/0.html"), **stories(range(6))}
    pages |= {f"/list/{n}.html": links(f"/news/{n}.html", f"/list/{n + 1}.html") for n in range(6)}
    assert len(run(pages, store, RULES).articles) == 6
    assert run(pages, store, RULES).fetched == ["/", "/list/0.html", "/list/1.html"]


def test_a_feed_is_found_bounded_by_age_and_dates_its_articles(store):
    when = ago(hours=1)
    entries = {"/news/1.html": ago(days=9), "/news/2.html": ago(days=1), "/news/3.html": when}
    pages = {"/": links(head=FEED_LINK), "/rss": feed(entries), **stories([1, 2, 3])}
    result = run(pages, store, RULES + "max_age: 7d")
    assert result.fetched == ["/", "/rss", "/news/3.html", "/news/2.html"]
    assert result.articles[0].published.isoformat() == when


def test_an_article_in_a_list_and_in_a_feed_is_fetched_once(store):
    pages = {**site([1]), "/rss": feed({"/news/1.html": ago(hours=1)})}
    pages["/"] = links("/list/1.html", head=FEED_LINK)
    assert run(pages, store, RULES).under("/news/") == paths([1])


def test_discovery_can_be_turned_off(store):
    result = run({"/": links(head=FEED_LINK)}, store, "discover: no", sitemaps=["/map.xml"])
    assert result.fetched == ["/"]


def test_children_of_an_unchanged_index_are_read_again_but_old_ones_never(store):
    index = sitemap({"/old.xml": "2005-01-01", "/new.xml.gz": None}, "sitemapindex", "sitemap")
    pages = {"/": links(), "/index.xml": index, **stories([1, 2])}
    for newest in (1, 2):
        entries = dict.fromkeys(paths(range(1, newest + 1)), ago(hours=1))
        pages["/new.xml.gz"] = gzip.compress(sitemap(entries).encode())
        result = run(pages, store, RULES, sitemaps=["/index.xml"])
        assert result.fetched == ["/", "/index.xml", "/new.xml.gz", f"/news/{newest}.html"]
    assert result.unchanged == ["/", "/index.xml"]


@pytest.mark.parametrize("archive", ["undated", "all touched today", "one long list", "many files"])
def test_a_big_archive_leaves_room_for_todays_news(store, archive):
    old = [f"/news/{n}.html" for n in range(1000, 4000)]
    pages = {**site(range(5)), **dict.fromkeys(old, story("long ago"))}
    pages["/"] = links("/list/0.html", "/list/1.html")
    pages["/list/0.html"] = links(*old) if archive == "one long list" else links()
    lastmod = ago(hours=1) if archive == "all touched today" else None
    pages["/map.xml"] = sitemap(dict.fromkeys(old, lastmod))
    if archive == "many files":
        files = {f"/map{n}.xml": sitemap(dict.fromkeys(old[n::100])) for n in range(100)}
        pages |= {**files, "/map.xml": sitemap(dict.fromkeys(files), "sitemapindex", "sitemap")}
    result = run(pages, store, RULES + "max_pages: 60", sitemaps=["/map.xml"])
    assert set(paths(range(5))) <= set(result.fetched)


def test_fresh_articles_go_high_and_old_ones_low():
    fresh, old = f"/{ago()[:10].replace('-', '/')}/story", "/2009/03/05/story"
    harvest = read(links(fresh, old, "/about"), url=f"{ORIGIN}/", seed=True)
    assert harvest.high_links == [ORIGIN + fresh]
    assert set(harvest.low_links) == {ORIGIN + old, f"{ORIGIN}/about"}


def split_article():
    def page(name, text, next_path):
        pager = f'<a href="/news/1.html">1</a><a class=next href="{next_path}">more</a>'
        return f"<h1>{name}</h1><div class=story><p>{text}</p></div>{pager}"

    return {
        "/": links("/news/1_2.html", "/news/1.html"),
        "/news/1.html": page("Long read", "First.", "/news/1_2.html"),
        "/news/1_2.html": page("Long read (2)", "Second.", "/news/1_3.html"),
        "/news/1_3.html": page("Long read (3)", "Third.", "/news/1.html"),
    }


def test_a_split_article_is_joined_and_its_pages_are_not_articles(store):
    (article,) = run(split_article(), store, RULES + "next_page: a.next").articles
    assert (article.url, article.title) == (f"{ORIGIN}/news/1.html", "Long read")
    assert article.text == "First.\nSecond.\nThird."
    assert article.markdown == "First.\n\nSecond.\n\nThird."
    assert run(split_article(), store, RULES + "next_page: a.next").fetched == ["/"]


def test_a_next_link_to_another_article_is_not_joined(store):
    pages = {**site([1, 2]), "/news/1.html": story("one", tail="<a class=next href=2.html>on</a>")}
    articles = run(pages, store, RULES + "next_page: a.next").articles
    assert sorted(len(article.text.split("\n")) for article in articles) == [5, 5]


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        (PATTERNS + "fields: {text: div.gone}", '"text" rule found nothing on 5 of 5'),
        ("follow: /list/\narticles: /gone/", 'check "articles"'),
        ("follow: /gone/\narticles: /news/", '"follow"'),
    ],
)
def test_rules_that_stopped_matching_are_flagged(store, rules, named):
    assert named in rules_warning(run(site(range(5)), store, rules).counts)


def test_one_odd_page_raises_no_flag():
    assert rules_warning({"articles": 9, "rule_hit:text": 8, "rule_miss:text": 1}) is None


def test_new_rules_apply_from_the_next_page_and_broken_ones_never(store):
    texts = [f"start: {ORIGIN}\n{PATTERNS}fields: {{title: {one}}}" for one in ("h1", "h2", "'['")]
    handler = NewsHandler(TaskOptions(site="daily"), store, lambda name: texts.pop(0))
    entry, page = Entry(Request(f"{ORIGIN}/news/1.html")), story("one", tail="<h2>Other</h2>")
    titles = [article_of(handler.handle(entry, reply(), page.encode())).title for _ in range(3)]
    assert titles == ["Report on one", "Other", "Other"]


def test_a_removed_site_fails_its_pages_with_the_reason(store):
    handler = NewsHandler(TaskOptions(site="daily"), store, lambda name: None)
    with pytest.raises(PageError, match='"daily" has been removed'):
        handler.handle(Entry(Request(ORIGIN + "/")), reply(), b"")


def test_a_304_without_a_memo_is_fetched_again(store):
    handler = NewsHandler(TaskOptions(site="daily"), store, lambda name: f"start: {ORIGIN}")
    with pytest.raises(Retry):
        handler.handle(Entry(Request(ORIGIN + "/"), seed=True), reply(304), b"")
