"""The pages, in real Chromium."""

import html
import re
from pathlib import Path

from playwright.sync_api import expect

from streamspider.news.sites import site_text
from tests.store.samples import article_record, record
from tests.support.apps import vue_recipes
from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.web.serving import dashboard

expect.set_options(timeout=30_000)
SPIDER = """
from streamspider import Spider

spider = Spider("echo")

@spider.stage
def first(response):
    yield {"seen": response.url}
"""


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)


def row(page, name):
    return page.locator(f'tr[data-key="{name}"]')


def test_an_operator_submits_and_steers_tasks(rig, web, page, site, new_site):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    site.page("/", links("/gone", title="Front page"))
    page.goto(web.url)
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    expect(page.locator("#health")).to_have_text("No worker running")

    follow(page, "New task")
    fill(page, "Addresses", "htp://wrong")
    press(page, "Start task")
    expect(page.get_by_role("alert")).to_contain_text("Line 1")
    fill(page, "Addresses", f"\ufeff# papers\r\n\r\n {site.url()} \r\n")
    fill(page, "Delay", "0")
    page.get_by_text("More options").click()
    fill(page, "Name", "first")
    press(page, "Start task")
    press(page, "Pause")
    expect(page.locator("h1")).to_have_text("first paused")

    slow = new_site()
    for name in "second", "third":
        rig.submit(slow.url(), id=name, queue="default", delay=60)
    follow(page, "Tasks")
    press(row(page, "third"), "Move up")
    expect(page.locator("tbody a")).to_have_text(["first", "third", "second"])
    press(row(page, "second"), "Cancel")
    expect(row(page, "second")).to_contain_text("cancelled")
    rig.start()
    press(row(page, "first"), "Resume")
    expect(row(page, "first")).to_contain_text("completed")
    follow(page, "first")
    expect(page.locator("section", has_text="Why pages failed")).to_contain_text("404")
    press(page, "Retry failed")
    expect(page.locator("h1")).to_contain_text("retry-")

    follow(page, "Domains")
    expect(page.locator("tr", has_text=slow.host)).to_contain_text("Its delay is 60 s")
    fill(page, "A domain, or the address of a page", site.url())
    press(page, "Look up")
    expect(page.locator("form")).to_contain_text("Status 200")
    follow(page, "Overview")
    risen = re.compile(r"Pages per second.*at most (0\.)?[1-9]")
    expect(page.get_by_role("img", name=risen)).to_be_visible()
    assert all(url.startswith(web.url) for url in requested)

    page.set_viewport_size({"width": 360, "height": 700})
    for section in "Tasks", "Domains", "Results", "Overview":
        follow(page, section)
        expect(page).to_have_title(f"{section} · streamspider")
        expect(page.locator("tbody tr").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, section


def test_keywords_go_to_a_spider_in_a_new_queue(rig, web, page, tmp_path):
    (tmp_path / "echo.py").write_text(SPIDER)
    rig.start(files=[tmp_path / "echo.py"]).stop()
    page.goto(f"{web.url}#/new-task")
    page.get_by_label("Spider", exact=True).select_option("echo")
    page.get_by_label("Queue", exact=True).select_option(label="A new queue…")
    fill(page, "Name of the new queue", "ranks")
    fill(page, "Keywords", "green tea\n绿茶")
    press(page, "Start task")
    [task] = wait_for(rig.client.tasks)
    assert (task.spider, task.queue, task.pending) == ("echo", "ranks", 2)


def test_an_editor_adds_a_site_and_reads_its_articles(rig, web, page, gazette):
    rig.start()
    page.goto(f"{web.url}#/sites")
    follow(page, "Add a site")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Enter the site's address")
    fill(page, "Start pages", gazette.url())
    fill(page, "Name", "gazette")
    page.get_by_text("Which pages to fetch").click()
    fill(page, "Delay", "0")
    press(page, "Suggest rules")
    preview = page.locator(".beside")
    expect(page.get_by_label("Articles", exact=True)).to_have_value(re.compile("news"))
    expect(preview).to_contain_text("The town council spoke")
    fill(page, "Address of an article or a list", gazette.url("/list/1.html"))
    press(page, "Preview")
    expect(preview.locator("details", has_text="Not followed")).to_contain_text("/staff/")

    press(page, "Rule text")
    text = page.get_by_label("Rules as YAML")
    expect(text).to_be_visible()
    text.fill(text.input_value() + "max_pages: 77  # plenty\n")
    press(page, "Form")
    expect(page.get_by_text("The rule text also sets max_pages")).to_be_visible()
    fill(page, "Visit every", "often")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Visit every: ")
    fill(page, "Visit every", "2h")
    press(page, "Save")
    expect(row(page, "gazette")).to_contain_text("2h")
    assert "max_pages: 77  # plenty" in site_text(rig.client._backend, "gazette")

    wait_for(lambda: len(list(rig.client.items())) == 6)
    follow(page, "Articles")
    expect(page.locator(".entry")).to_have_count(6)
    with page.expect_download() as download:
        follow(page, "CSV")
    assert "Harbour ferry" in Path(download.value.path()).read_text()
    fill(page, "Words to look for", "lighthouse")
    press(page, "Search")
    expect(page.locator(".entry")).to_have_count(1)
    follow(page, "Old lighthouse becomes a museum")
    expect(page.locator("article")).to_contain_text("other parts of the town should follow.")

    page.goto(f"{web.url}#/sites/gazette")
    expect(page.get_by_label("Visit every")).to_have_value("2h")
    press(page, "Remove")
    expect(page.get_by_text("No sites yet")).to_be_visible()


def test_crawled_text_stays_text(rig, web, page, site):
    markup = '<img src=x onerror="document.title=1"><b>bold</b>'
    script = "javascript:document.title=1"
    rig.client._backend.store.write(
        [
            article_record(1, url=script, title=markup, text=markup, source=markup, html=markup),
            record(2, url=script, title=markup, error=markup, items=[{markup: markup}]),
        ]
    )
    story = f"<p>{html.escape(markup)} was all that the long notice said, and nobody knew why.</p>"
    site.page("/news/1.html", f"<article><h1>{html.escape(markup)}</h1>{story * 9}</article>")

    def check():
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator('main :is(img, b, a[href^="javascript"])').count() == 0

    for place, part in ("?kind=items", "main h3"), ("?kind=failed", "table"), ("/1", "article"):
        page.goto(f"{web.url}#/results{place}")
        expect(page.locator(part)).to_be_visible()
        check()
    page.goto(f"{web.url}#/new-site")
    fill(page, "Address of an article or a list", site.url("/news/1.html"))
    press(page, "Preview")
    check()


def test_logging_in_and_riding_out_an_outage(rig, page):
    with dashboard(rig, token="open-sesame") as web:
        page.goto(f"{web.url}#/tasks")
        fill(page, "Token", "wrong")
        press(page, "Log in")
        expect(page.get_by_role("alert")).to_contain_text("not the token")
        fill(page, "Token", "open-sesame")
        press(page, "Log in")
        expect(page.get_by_text("No tasks yet")).to_be_visible()
        rig.redis.kill()
        expect(page.get_by_role("alert")).to_contain_text("Redis at")
        follow(page, "Results")
        expect(page.get_by_text("Nothing is stored yet")).to_be_visible()
        rig.redis.start()
        expect(page.get_by_role("alert")).to_have_count(0)
        press(page, "Log out")
        expect(page.get_by_label("Token")).to_be_visible()


def test_another_page_in_the_browser_gets_nothing(rig, web, browser, site):
    page = browser.new_page()
    page.goto(site.page("/", "<p>another page"))
    outcomes = page.evaluate(
        """async (url) => {
            const body = JSON.stringify({items: ["http://a.test/"]});
            const tries = await Promise.allSettled([
                fetch(url + "api/status"),
                fetch(url + "api/tasks", {method: "POST", mode: "no-cors", body}),
            ]);
            return tries.map((one) => one.status);
        }""",
        web.url,
    )
    page.close()
    assert outcomes == ["rejected", "rejected"] and rig.client.tasks() == []


def test_troubles_of_the_machine_are_all_shown(rig, web, page, site, tmp_path):
    rig.crawl(site.page("/", "ok"))
    page.goto(web.url)
    expect(page.locator("tbody").first).to_contain_text("completed")  # so it has opened the store
    frontier = rig.client._backend.frontier
    frontier.notes.note_limit(rig.job.id, "the limit of 256 open files")
    frontier.leases.note_hold_ups({f'spider "<b>{name}" holds up': 600 for name in "abc"})
    for path in tmp_path.glob("pages.db*"):
        path.unlink()
    for text in ("has been deleted or moved", "256 open files", '"<b>a"', '"<b>b"', '"<b>c"'):
        expect(page.locator("#banners")).to_contain_text(text)
    assert not (tmp_path / "pages.db").exists()


def test_the_forms_turn_rendering_on_and_results_show_what_a_page_lacks(rig, web, page, site):
    app = vue_recipes(site, recipes=1)
    page.goto(f"{web.url}#/tasks/{rig.crawl(app.url).id}")
    expect(page.get_by_text("empty shell")).to_contain_text("Set “Use a browser” on a new task")

    follow(page, "Tasks")
    follow(page, "New task")
    fill(page, "Addresses", site.url("/#/recipes/0"))
    fill(page, "Delay", "0")
    page.get_by_label("Use a browser", exact=True).select_option("auto")
    press(page, "Start task")
    expect(page.locator("h1")).to_contain_text("completed")
    follow(page, "See results")
    drawn = page.locator('tr[data-key$="#/recipes/0"]')
    expect(drawn).to_contain_text("Rendered, with")
    drawn.get_by_text("1 refused").click()
    expect(drawn.locator("details").get_by_text("disallowed by robots.txt")).to_be_visible()

    follow(page, "Sites")
    follow(page, "Add a site")
    fill(page, "Start pages", app.url)
    fill(page, "Name", "soups")
    page.get_by_text("Which pages to fetch").click()
    fill(page, "Delay", "0")
    press(page, "Preview")
    expect(page.locator(".beside")).to_contain_text("set “Use a browser”")
    page.get_by_label("Use a browser", exact=True).select_option("always")
    press(page, "Preview")
    expect(page.locator(".beside")).to_contain_text("#/recipes/0")
    press(page, "Save")
    expect(row(page, "soups")).to_be_visible()
    assert "render: always" in site_text(rig.client._backend, "soups")
