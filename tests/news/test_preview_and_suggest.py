import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.errors import PageError
from streamspider.news.preview import preview
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.suggest import MAX_SAMPLED_PAGES, suggest
from tests.news.rounds import HTML, links, story
from tests.support.testweb import newssite
from tests.support.webserver import WebServer

WORKER, HOSTS = WorkerOptions(), ("127.0.0.1",)


@pytest.fixture
def site():
    with WebServer() as server:
        server.page("/robots.txt", "User-agent: *\nDisallow: /private/", content_type="text/plain")
        others = ("/about", "/private/list/1.html", "http://other.test/")
        server.page("/", links("/news/0.html", "/list/0.html", "/list/1.html", *others))
        for n in range(2):
            server.page(f"/list/{n}.html", links(*(f"/news/{k}.html" for k in range(n, 30, 2))))
        for n in range(30):
            byline = f"<span class=time>2024-03-05 10:{n:02}</span>"
            server.page(f"/news/{n}.html", story(f"day {n}", byline=byline, tail=links("/")))
        yield server


def rules_for(site, more=""):
    text = f"start: {site.url()}\ndelay: 0\nfollow: /list/\narticles: /news/\n{more}"
    return parse_rules(text, "site.yaml")


def test_preview_tells_where_each_field_came_from(site):
    rules = rules_for(site, "fields: {title: h1, text: div.gone}")
    fields = {
        one.name: one for one in preview(rules, site.url("/news/3.html"), WORKER, HOSTS).fields
    }
    assert (fields["title"].value, fields["title"].origin) == ("Report on day 3", "rule")
    assert (fields["text"].origin, fields["text"].rule_missed) == ("automatic", True)
    assert fields["published"].value == "2024-03-05T10:03:00"


def test_preview_tells_where_each_link_would_go(site):
    seen = preview(rules_for(site), site.url(), WORKER, HOSTS)
    routes = {link.url.removeprefix(site.url("")): (link.queue, link.reason) for link in seen.links}
    assert seen.article is None and "not an article" in seen.note
    assert routes == {
        "/news/0.html": ("high", ""),
        "/list/0.html": ("low", ""),
        "/list/1.html": ("low", ""),
        "/about": ("dropped", 'it matches neither "follow" nor "articles"'),
        "/private/list/1.html": ("dropped", "robots.txt disallows it"),
        "http://other.test/": ("dropped", "it is on another site"),
    }
    assert site.paths() == ["/robots.txt", "/"]


@pytest.mark.parametrize("next_path", ["/news/3_2.html", "/private/3_2.html"])
def test_preview_names_a_next_page_that_cannot_be_had(site, next_path):
    site.page("/news/3.html", story("day 3", tail=f"<a rel=next href={next_path}>2</a>"))
    rules = rules_for(site, "next_page: 'a[rel=next]'")
    article = preview(rules, site.url("/news/3.html"), WORKER, HOSTS).article
    assert article.text.endswith("mend the old bridge.")
    assert article.extra == {"missing_page": site.url(next_path)}


def test_preview_joins_a_split_article(site):
    site.page("/news/3.html", story("day 3", tail="<a rel=next href=3_2.html>2</a>"))
    site.page("/news/3_2.html", "<h1>Page 2</h1><div class=story>The end.</div>")
    rules = rules_for(site, "fields: {text: div.story}\nnext_page: a[rel=next]")
    assert preview(rules, site.url("/news/3.html"), WORKER, HOSTS).article.text.endswith("The end.")


def test_preview_reports_a_missing_page_and_obeys_the_address_guard(site):
    with pytest.raises(PageError):
        preview(None, site.url(), WORKER)
    assert site.paths() == []
    with pytest.raises(PageError, match="404"):
        preview(rules_for(site), site.url("/gone"), WORKER, HOSTS)


@pytest.mark.parametrize("path", ["/", "/news/3.html"])
def test_a_draft_agrees_with_automatic_extraction(site, path):
    draft = suggest(site.url(path), WORKER, HOSTS, delay=0)
    assert len(site.paths()) == len(set(site.paths())) <= MAX_SAMPLED_PAGES + 1
    assert not any("/private/" in path for path in site.paths())
    rules = parse_rules(draft + "delay: 0", "draft.yaml")
    assert rules.start == (site.url(),) and rules.articles == (r"/news/\d+\.html$",)
    assert r"/list/\d+\.html$" in rules.follow
    queries = {name: selectors[0].query for name, selectors in rules.fields.items()}
    assert queries == {"title": "h1", "text": "div.story", "published": "span.time"}


def test_a_draft_for_the_generated_site_reads_its_articles(site):
    generated = newssite.Site(articles=89, hub_links=0, offsite="http://other.test")
    for path in generated.paths:
        site.page(path, generated.body(7, path, gzip=False), content_type=HTML)
    rules = parse_rules(suggest(site.url(), WORKER, HOSTS, delay=0) + "delay: 0", "draft.yaml")
    fields = preview(rules, site.url("/news/88.html"), WORKER, HOSTS).fields
    assert {one.name: one.value for one in fields if one.origin == "rule"} == newssite.article(
        7, 88
    )


def test_a_site_without_articles_still_gets_a_valid_draft(site):
    site.page("/", "<p>Soon.")
    assert parse_rules(suggest(site.url(), WORKER, HOSTS, delay=0), "draft.yaml").fields == {}
