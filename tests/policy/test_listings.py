"""Sitemaps and feeds that lie on another domain than their pages, or are very large."""

import pytest

from streamspider.model import Entry, Request
from streamspider.parse.feeds import Listed
from streamspider.policy import listings
from tests.news.rounds import story
from tests.support.crawling import links
from tests.support.tasks import command

STORY = "/news/a-slug-40211"


def sitemap(*urls, root="urlset", tag="url"):
    return f"<{root}>{''.join(f'<{tag}><loc>{url}</loc></{tag}>' for url in urls)}</{root}>"


def feed(url):
    return f"<rss><channel><item><link>{url}</link></item></channel></rss>"


def test_a_sitemap_on_another_domain_is_read_and_widens_nothing(rig, new_site):
    site, host = new_site(), new_site()
    pages = sitemap(site.page(STORY, story("one")), host.page("/foreign", "text"))
    moved = host.page("/moved", "", 301, {"Location": host.page("/pages", pages)})
    index = host.page("/index", sitemap(moved, root="sitemapindex", tag="sitemap"))
    site.page("/robots.txt", f"Sitemap: {index}", content_type="text/plain")
    seed = site.page("/", "text")
    task = rig.crawl(seed, spider="news", headers="Authorization: secret")
    assert task.items == 1
    assert [visit.path for visit in host.visits] == ["/robots.txt", "/index", "/moved", "/pages"]
    assert {visit.headers["Authorization"] for visit in host.visits} == {None}
    assert site.visits[-1].headers["Authorization"] == "secret"
    assert rig.client.why(index)[0].verdict == "fetched"


def test_a_seed_feed_gives_its_entries_wherever_they_are_but_not_their_links(
    rig, new_site, tmp_path
):
    host, site = new_site(), new_site()
    entry = site.page(STORY, story("one", tail=links("/other")))
    seed = host.page("/feed", feed(entry))
    task = rig.crawl(seed, spider="news")
    assert (task.items, set(rig.pages(task))) == (1, {seed, entry})

    tried = command("try", seed, "--spider", "news", "--json", "--delay", 0).json
    assert (tried["high"], tried["dropped"]) == ([entry], [])
    (rules := tmp_path / "rules.yaml").write_text(f"start: {seed}\ndelay: 0")
    previewed = command("site", "test", rules, seed, "--json").json["links"]
    assert [(one["url"], one["queue"]) for one in previewed] == [(entry, "high")]
    assert set(rig.pages(rig.crawl(seed, spider="news", exclude="slug"))) == {seed}


@pytest.mark.parametrize(
    ("seed", "voucher", "listed", "expected"),
    [
        (True, "", {"//b.test/1": "page", "//b.test/2": "page"}, ["seeded", "seeded"]),
        (True, "", {"/1": "page", "//b.test/2": "page"}, ["", ""]),
        (False, "declared", {"//b.test/1": "story", "//b.test/2": "sitemap"}, ["", "indexed"]),
        (False, "indexed", {"/1": "sitemap", "//b.test/2": "sitemap"}, ["indexed", ""]),
    ],
)
def test_who_may_vouch_for_what(seed, voucher, listed, expected):
    listing = Entry(Request("http://a.test/map", context=listings.vouching(voucher)), seed=seed)
    found = listings.with_vouchers([Listed(*one) for one in listed.items()], listing)
    assert [voucher for _, voucher in found] == expected


def test_only_a_sitemap_may_pass_the_default_size(rig, site):
    padding = " " * 39_000_000
    big = site.page("/map.xml", sitemap(site.page(STORY, story("one"))) + padding)
    other = site.page("/other.xml", "<prices/>" + padding)
    task = rig.crawl(big, other, spider="news", no_body=True)
    assert (task.items, task.failed) == (1, 1)
    assert "larger than 33,554,432 bytes" in rig.pages(task)[other].error
    assert rig.crawl(big, spider="news", max_body="1M").failed == 1
