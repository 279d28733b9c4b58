"""Real applications, crawled whole and politely by two workers."""

import itertools
from urllib.parse import urlsplit

import pytest

from tests.support.apps import (
    PAGE_SECONDS,
    SPIDERS,
    docsify_manual,
    endless_list,
    react_shop,
    vue_recipes,
)
from tests.support.commands import Shell

DELAY = 0.2
SLACK = 0.005  # Redis keeps whole milliseconds
both_modes = pytest.mark.parametrize("render", ["always", "auto"])


def crawl(rig, app, spider, render):
    rig.start(workers=2, files=sorted(SPIDERS.glob("*.py")), timeout=PAGE_SECONDS)
    task = rig.crawl(app.url, spider=spider, render=render, delay=DELAY, timeout=200)
    pages = rig.pages(task)
    assert {url for url, page in pages.items() if not page.error} == app.pages
    assert all(pages[url].subrequests for url in app.pages)
    assert all("/private/api/account (disallowed" in pages[url].warning for url in app.pages)
    assert [one.url for one in pages[app.url].refused if "robots.txt" in one.reason] == [
        app.site.url("/private/api/account")
    ]
    assert_polite(app)
    return list(rig.client.items(task.id))


def assert_polite(app):
    """Each document is fetched once. It comes one delay after all that was sent before it."""
    assert app.disallowed() == []
    documents = [urlsplit(url).path for url in app.pages]
    visits = sorted(app.site.visits, key=lambda visit: visit.start)
    assert visits[0].path == "/robots.txt"
    assert sorted(one.path for one in visits if one.path in documents) == sorted(documents)
    quiet_since = itertools.accumulate((one.end for one in visits), max)
    for ended, visit in zip(quiet_since, visits[1:], strict=False):
        if visit.path in documents:
            assert visit.start - ended >= DELAY - SLACK, visit.path


def in_order(items):
    return sorted(items, key=lambda item: sorted(item.items()))


@both_modes
def test_a_react_shop_gives_every_product(rig, site, render):
    app = react_shop(site)
    assert in_order(item.fields for item in crawl(rig, app, "shop", render)) == app.items


@both_modes
def test_each_hash_route_of_a_vue_application_is_a_page(rig, site, render):
    app = vue_recipes(site)
    assert in_order(item.fields for item in crawl(rig, app, "recipes", render)) == app.items


@both_modes
def test_a_docsify_manual_gives_the_text_of_each_chapter(rig, site, render):
    app = docsify_manual(site)
    items = {item.url: item.fields for item in crawl(rig, app, "content", render)}
    assert set(items) == app.pages
    for chapter in app.items:
        found = items[chapter["url"]]
        assert chapter["text"] in found["text"]
        assert f"## Notes on {chapter['heading']}" in found["markdown"]
        assert "Admin" not in found["text"] and not found["duplicate_of"]


@pytest.mark.parametrize(("spider", "render"), [("scrolling", "always"), ("clicking", "auto")])
def test_an_endless_list_is_read_to_its_end_with_the_delay_between_steps(rig, site, spider, render):
    app = endless_list(site, button=spider == "clicking")
    assert [item.fields for item in crawl(rig, app, spider, render)] == app.items
    calls = [visit for visit in site.visits if visit.path.startswith("/api/posts")]
    assert len(calls) == 4
    assert all(b.start - a.end >= DELAY - SLACK for a, b in itertools.pairwise(calls))


@pytest.mark.flink
def test_the_command_crawls_a_docsify_manual(tmp_path, site):
    app = docsify_manual(site)
    with Shell(tmp_path) as shell:
        flags = "--spider", "content", "--render", "auto", "--workers", 2, "--delay", DELAY
        crawled = shell.run("crawl", app.url, *flags)
        assert shell.processes() == []
        texts = {item["url"]: item["text"] for item in shell.export("--items")}
    assert f"{len(app.pages)} x a page was rendered" in crawled.stderr
    assert set(texts) == app.pages
    assert all(chapter["text"] in texts[chapter["url"]] for chapter in app.items)
    assert_polite(app)
