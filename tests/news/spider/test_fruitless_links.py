from datetime import timedelta

import pytest

from streamspider.news.rules.health import rules_warning
from tests.news.rounds import ORIGIN, links, run, story
from tests.news.spider.test_rounds import RULES, site, split_article
from tests.support.waiting import wait_for

LINK = "/news/1.html"
NO_TEXT = "<title>Video</title><video></video>"
SPLIT = RULES + "next_page: a.next"


def tries(rounds, page, store, **options):
    pages = {**site(range(3)), LINK: page}
    return [LINK in run(pages, store, RULES, **options).fetched for _ in range(rounds)]


@pytest.mark.parametrize("page", [404, 410, NO_TEXT, ("redirect", "/gone")])
def test_a_link_that_gives_nothing_rests_after_three_rounds(store, page):
    assert tries(5, page, store) == [True, True, True, False, False]


def test_a_rested_link_is_tried_again_although_its_list_is_unchanged(store):
    tries(3, 404, store, long_ago=timedelta(minutes=61))
    later = run(site(range(3)), store, RULES)
    assert "/list/1.html" in later.unchanged
    assert [article.url for article in later.articles] == [ORIGIN + LINK]


def test_each_rest_is_longer_than_the_last(store):
    assert tries(6, 404, store, long_ago=timedelta(hours=3)) == [True] * 5 + [False]


def test_a_passing_failure_is_tried_in_ten_rounds(store):
    assert tries(11, 503, store) == [True] * 10 + [False]


def test_a_passing_failure_never_rests_longer_than_an_hour(store):
    assert all(tries(14, 503, store, long_ago=timedelta(minutes=61)))


def test_new_rules_try_a_page_without_text_again(store):
    tries(4, NO_TEXT, store)
    assert LINK in run({**site(range(3)), LINK: NO_TEXT}, store, RULES + "remove: p.ad").fetched


def test_one_video_among_the_articles_raises_no_flag(store):
    run(site([0]), store, RULES)
    rounds = [run({**site([0, 1]), LINK: NO_TEXT}, store, RULES) for _ in range(3)]
    assert [rules_warning(one.counts) for one in rounds] == [None] * 3
    assert sum(one.counts["rule_miss:articles"] for one in rounds) == 1


def test_a_site_whose_articles_have_lost_their_text_is_flagged(store):
    pages = {**site(range(3)), **{f"/news/{n}.html": NO_TEXT for n in range(3)}}
    assert "no text was found on 3 of 3" in rules_warning(run(pages, store, RULES).counts)


def test_a_page_that_wrong_rules_took_for_a_list_is_fetched_as_an_article(store):
    for _ in range(4):
        run(site(range(3)), store, "articles: /nothing/")
    assert len(run(site(range(3)), store, RULES).articles) == 3


@pytest.mark.parametrize(("status", "waits"), [(404, 2), (503, 10)])
def test_an_article_is_stored_up_to_the_page_that_keeps_failing(store, status, waits):
    pages = {**split_article(), "/news/1_3.html": status}
    assert not any(run(pages, store, SPLIT).articles for _ in range(waits))
    (article,) = run(pages, store, SPLIT).articles
    assert article.text == "First.\nSecond."
    assert article.extra == {"missing_page": f"{ORIGIN}/news/1_3.html"}
    assert run(pages, store, SPLIT).fetched == ["/"]


def test_an_article_is_whole_once_its_page_is_back(store):
    for _ in range(4):
        run({**split_article(), "/news/1_3.html": 503}, store, SPLIT)
    (article,) = run(split_article(), store, SPLIT).articles
    assert (article.text, article.extra) == ("First.\nSecond.\nThird.", {})


def test_a_running_job_rests_dead_links_and_stores_an_article_whose_next_page_is_barred(rig, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /*?page=", content_type="text/plain")
    site.page("/", links("/news/1.html", "/news/2.html", "/news/3.pdf"))
    site.page("/news/1.html", story("one", tail="<a class=next href=?page=2>2</a>"))
    site.page("/news/3.pdf", b"%PDF-1.7", content_type="application/pdf")
    rig.client.add_site(f"start: {site.url()}\nevery: 1s\ndelay: 0\n{SPLIT}")
    rig.start()
    wait_for(lambda: site.count("/") >= 5)
    assert [site.count(f"/news/{name}") for name in ("1.html", "2.html", "3.pdf")] == [3, 3, 3]
    assert [item.url for item in rig.client.items()] == [site.url("/news/1.html")]
