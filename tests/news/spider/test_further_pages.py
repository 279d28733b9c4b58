"""Articles on several pages, where no rule says so."""

import pytest

from tests.news.rounds import ORIGIN, links, run, story
from tests.support.crawling import Rig
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.tasks import command

FIRST = "/news/a-slug-40211"


def page(name, words, next_path=None):
    tail = f'<a rel="next" href="{next_path}">On</a>' if next_path else ""
    return story(name, tail=tail + links(f"{FIRST}/3/")).replace("bridge", words)


@pytest.mark.parametrize("rules", [None, "articles: /news/"])
def test_pages_with_one_title_give_one_article(store, rules):
    pages = {
        "/": links(FIRST),
        FIRST: page("one", "bridge", f"{FIRST}/2/"),
        f"{FIRST}/2/": page("one", "tower", f"{FIRST}/3/"),
        f"{FIRST}/3/": page("one", "school"),
    }
    [article] = run(pages, store, rules).articles
    assert article.url == ORIGIN + FIRST
    assert (
        0 < article.text.find("bridge") < article.text.find("tower") < article.text.find("school")
    )


@pytest.mark.parametrize(
    ("path", "name"), [("/news/b-slug-40212", "two"), (f"{FIRST}-2", "one"), (f"{FIRST}/2/", "two")]
)
def test_a_next_story_stays_an_article_of_its_own(store, path, name):
    pages = {"/": links(FIRST), FIRST: page("one", "bridge", path), path: page(name, "tower")}
    articles = run(pages, store).articles
    assert [(one.url, "tower" in one.text) for one in articles] == [
        (ORIGIN + FIRST, False),
        (ORIGIN + path, True),
    ]


@pytest.mark.parametrize(
    ("robots", "options"), [("", {}), ("Disallow: /*/2/", {}), ("", {"max_depth": 0})]
)
def test_the_first_page_is_kept_when_the_next_cannot_be_had(rig, site, robots, options):
    site.page("/robots.txt", f"User-agent: *\n{robots}", content_type="text/plain")
    task = rig.crawl(
        site.page(FIRST, page("one", "bridge", f"{FIRST}/2/")), spider="news", **options
    )
    [item] = rig.client.items(task.id)
    assert (task.items, item.fields["missing_page"]) == (1, site.url(f"{FIRST}/2/"))
    assert site.count(f"{FIRST}/2/") == (not robots and not options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_task_keeps_as_many_pages_as_it_has_reached(kind, site, tmp_path):
    paths = [FIRST, f"{FIRST}/2/", f"{FIRST}/3/", None]
    words = ["bridge", "tower", "school"]
    for path, next_path, word in zip(paths, paths[1:], words, strict=False):
        site.page(path, page("one", word, next_path))
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        for reached in 1, 2, 3, 3:
            task = rig.crawl(site.url(FIRST), spider="news", max_pages=reached)
            [item] = rig.client.items(task.id)
            assert (task.items, item.url) == (1, site.url(FIRST))
            assert [word for word in words if word in item.fields["text"]] == words[:reached]
            assert item.fields.get("missing_page") == (paths[reached] and site.url(paths[reached]))


def test_a_story_lacks_no_page_if_the_next_is_another_story(rig, site):
    first = site.page(FIRST, page("one", "bridge", f"{FIRST}/2/"))
    second = site.page(f"{FIRST}/2/", page("two", "tower"))
    items = rig.client.items(rig.crawl(first, spider="news").id)
    assert {one.url: one.fields.get("missing_page") for one in items} == {first: None, second: None}


def test_try_shows_the_first_page_and_the_request_for_the_next(site):
    url = site.page(FIRST, page("one", "bridge", f"{FIRST}/2/"))
    tried = command("try", url, "--spider", "news", "--json", "--delay", 0)
    assert tried.status == 0, tried.err
    assert tried.json["high"] == [site.url(f"{FIRST}/2/")]
    assert "bridge" in tried.json["items"][0]["text"]
