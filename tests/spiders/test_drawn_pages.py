"""Spiders of each kind on pages that a real browser draws."""

import textwrap
from pathlib import Path

import pytest

from tests.support.apps import docsify_manual, endless_list, vue_recipes
from tests.support.browser import need_browser
from tests.support.shared import ROOT
from tests.support.tasks import command

OWN = """
from streamspider import Render, Spider
spider = Spider("own")

@spider.stage(render=True)
def recipes(response):
    yield from response.follow_all(css="a.recipe", stage=recipe)

@spider.stage(render=Render(wait_for=".minutes", screenshot=True))
def recipe(response):
    assert response.screenshot.startswith(b"\\x89PNG") and not response.context
    row = next(one.json() for one in response.replies if "/recipes/" in one.url)
    yield {"name": row["name"], "minutes": response.css(".minutes::text").get()}
"""
SCRAPYS = """
import scrapy
from scrapy_playwright.page import PageMethod

class Theirs(scrapy.Spider):
    name = "theirs"
    custom_settings = {
        "DOWNLOAD_DELAY": 0,
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "TWISTED_REACTOR": "twisted.internet.asyncioreactor.AsyncioSelectorReactor",
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"headless": True},
    }

    async def start(self):
        yield scrapy.Request("URL", meta={"playwright": True, "playwright_page_methods": METHODS})

    def parse(self, response):
BODY
"""
TITLES = 'return [{"title": one} for one in response.css(".post h2::text").getall()]'
SCROLL = 'PageMethod("evaluate", "window.scrollBy(0, document.body.scrollHeight)")'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    need_browser()
    monkeypatch.chdir(tmp_path)


def scrapy_spider(url, methods, body=TITLES):
    text = SCRAPYS.replace("URL", url).replace("METHODS", methods)
    Path("theirs.py").write_text(text.replace("BODY", textwrap.indent(body, " " * 8)))
    return "theirs.py"


def items_of(rig, task):
    return sorted((dict(one.fields) for one in rig.client.items(task.id)), key=repr)


def test_stages_get_routes_replies_and_screenshots_in_a_task_that_does_not_render(rig, site):
    app = vue_recipes(site, recipes=2)
    Path("own.py").write_text(OWN)
    rig.start(files=["own.py"])
    task = rig.crawl(app.url, site.url("/#/"), spider="own")
    assert (items_of(rig, task), set(rig.pages(task))) == (app.items, app.pages)
    assert not [path for path in site.paths() if "#" in path]
    answer = command("why", site.url("/#/recipes/1"), *rig.flags).out
    assert "rendered with" in answer
    assert "/private/api" in answer

    flags = site.url("/#/recipes/1"), "--spider", "own.py", "--stage", "recipe", "--delay", 0
    assert command("try", *flags, "--json").json["items"] == app.items[1:]
    assert command("shell", *flags, "-c", "response.screenshot[1:4]").out == "b'PNG'\n"


def test_each_route_of_a_manual_is_one_page_and_no_copy(rig, site):
    app = docsify_manual(site)
    task = rig.crawl(site.url("/#/tides"), spider="content", render="auto")
    assert (set(rig.pages(task)), task.failed) == (app.pages, 0)
    assert {one.fields["duplicate_of"] for one in rig.client.items(task.id)} == {None}
    assert all("drawn whole" in one.fields["warning"] for one in rig.client.items(task.id))


def test_the_example_reads_an_endless_list(site):
    app, example = endless_list(site), ROOT / "examples" / "endless_list.py"
    done = command("try", app.url, "--spider", example, "--delay", 0, "--json")
    assert done.json["items"] == app.items


def test_a_scrapy_playwright_spider_follows_routes(rig, site):
    app = vue_recipes(site, recipes=2)
    body = """
yield from response.follow_all(css="a.recipe", meta={"playwright": True})
if "#/recipes/" in response.url:
    yield {"name": response.css("article h1::text").get(),
           "minutes": response.css(".minutes::text").get()}
"""
    rig.start(files=[scrapy_spider(app.url, '[PageMethod("wait_for_load_state")]', body)])
    assert items_of(rig, rig.crawl(spider="theirs")) == app.items


def test_page_methods_with_a_twin_are_run_without_a_warning(site):
    app = endless_list(site, button=True)
    methods = """[PageMethod("wait_for_selector", ".post"), PageMethod("click", "button.more"),
        PageMethod("wait_for_timeout", 500),
        PageMethod("screenshot", path="a/b.png", full_page=True)]"""
    body = f'assert response.meta["playwright_page_methods"][-1].result\n{TITLES}'
    done = command("try", "--spider", scrapy_spider(app.url, methods, body), "--json")
    assert done.json["items"] == app.items[:10]
    assert Path("a/b.png").read_bytes().startswith(b"\x89PNG")
    assert "no effect" not in done.err
    assert "PageMethod" not in done.err


def test_page_methods_without_a_twin_are_named(site):
    app = endless_list(site)
    methods = f'[{SCROLL}, PageMethod("fill", "#q", "tea"), PageMethod("click", "text=Next")]'
    done = command("try", "--spider", scrapy_spider(app.url, methods), "--json")
    assert done.json["items"] == app.items[: len(done.json["items"])] != app.items[:5]
    assert 'PageMethod("fill") is not run' in done.err
    assert 'PageMethod("click") is not run: its selector must be plain CSS' in done.err


def test_a_selector_that_never_comes_after_a_scroll_fails_the_page(site):
    methods = f'[{SCROLL}, PageMethod("wait_for_selector", ".advert")]'
    done = command("try", "--spider", scrapy_spider(endless_list(site).url, methods))
    assert done.status
    assert "nothing came to match .advert" in done.err


def test_a_site_of_routes_is_drafted_and_previewed(site):
    app = docsify_manual(site)
    assert "\nrender: auto\n" in command("site", "suggest", app.url, "--delay", 0).out
    Path("plain.yaml").write_text(f"start: {app.url}\ndelay: 0")
    assert 'add "render: auto"' in command("site", "test", "plain.yaml", app.url).out
    Path("r.yaml").write_text(
        f"start: {app.url}\ndelay: 0\nrender: auto\narticles: '#/'\nfields: {{text: article p}}"
    )
    shown = command("site", "test", "r.yaml", site.url("/#/tides"))
    assert "text (rule): Tide tables are read" in shown.out
    assert "may not be whole: it did not get" in shown.err


def test_a_preview_draws_an_article_that_a_crawl_would_draw(site):
    need_browser()
    story = "The harbour opened its new berth today, and the first ships came in. " * 8
    fill = f"<script>document.querySelector('.story').innerHTML = '<p>{story}'</script>"
    url = site.page("/news/1", f"<h1>A berth</h1><img src=/a.png><div class=story></div>{fill}")
    rules = f"start: {site.url('/')}\ndelay: 0\nrender: auto\narticles: /news/"
    Path("r.yaml").write_text(rules + "\nfields: {text: .story}")
    assert "text (rule): The harbour opened" in command("site", "test", "r.yaml", url).out


def test_doctor_checks_the_browser_and_fails_only_for_one_that_was_named():
    assert "draws a page" in command("doctor").out
    named = command("doctor", "--browser", "/nowhere/chromium")
    assert named.status == 1
    assert "problem  Browser" in named.out
