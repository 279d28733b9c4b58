"""From a site's form to a correction in the Changes view, in real Chromium."""

from playwright.sync_api import expect

from tests.news.test_recheck import Paper
from tests.support.tasks import tasks_with
from tests.support.waiting import wait_for
from tests.web.test_pages import fill, follow, press


def test_an_editor_asks_for_corrections_and_reads_one(rig, web, page, site):
    paper = Paper(rig, site, count=1)
    page.goto(f"{web.url}#/sites")
    follow(page, "Add a site")
    fill(page, "Start pages", site.url())
    fill(page, "Name", "daily")
    page.get_by_text("Which pages to fetch").click()
    fill(page, "Delay", "0")
    fill(page, "Articles", "/news/")
    fill(page, "Recheck articles for", "2")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Recheck articles for: give a unit")
    fill(page, "Recheck articles for", "2d")
    press(page, "Save")
    wait_for(lambda: tasks_with(rig, "completed"))

    paper.correct("/news/0.html")
    assert paper.round() == [("changed", "/news/0.html")]
    follow(page, "Changes")
    follow(page, "site:daily")
    expect(page.locator("ins").first).to_contain_text("new")
    expect(page.locator("del").first).to_contain_text("old")
