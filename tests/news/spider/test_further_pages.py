"""Articles on several pages, where no rule says so."""

import pytest

from tests.news.rounds import ORIGIN, links, run, story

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
