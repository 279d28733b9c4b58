"""Submitting and steering tasks, in real Chromium."""

import re

from playwright.sync_api import expect

from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.web.test_pages import fill, follow, press, row


def test_a_pasted_list_makes_one_task_even_if_the_answer_is_lost(rig, web, page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.goto(f"{web.url}#/new-task")
    text = "http://a.test/\tA paper\n\nhtp://b.test\tWrong\nhttp://c.test/x (old)\tC\nd.test\tD"
    fill(page, "Addresses", text)
    fill(page, "Max pages", "50")
    page.route("**/api/tasks", lose_the_answer, times=1)
    press(page, "Start task")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    press(page, "Start task")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("2 bad lines.*Line 3.*Line 4"))
    crawls = page.locator("section", has_text="What it crawls")
    expect(crawls).to_contain_text(re.compile("a.test.*d.test.*same site.*Max pages50"))
    assert [task.pending for task in rig.client.tasks()] == [2]


def test_tasks_are_steered_as_the_buttons_say(rig, web, page):
    for name in "first", "second", "third", "fourth", *(f"later{n}" for n in range(5)):
        rig.submit("http://a.test/", id=name, queue="default")
    page.goto(web.url)
    expect(page.locator("section", has_text="Tasks under way")).to_contain_text("And 3 more")
    link = page.get_by_role("link", name="later0", exact=True)
    link.press("Enter")
    expect(page.locator("h1")).to_contain_text("later0")
    page.go_back()
    expect(link).to_be_focused()

    follow(page, "Tasks")
    pause = row(page, "first").get_by_role("button", name="Pause")
    pause.click()
    expect(row(page, "first").get_by_role("button", name="Resume")).to_be_visible()
    row(page, "first").get_by_role("button", name="Resume").hover()
    page.mouse.down(click_count=2)  # the second half of a double click
    page.mouse.up(click_count=2)
    press(row(page, "fourth"), "To front")
    expect(page.locator("tbody a").nth(1)).to_have_text("fourth")
    assert rig.client.task("first").state == "paused"
    expect(row(page, "second")).to_contain_text("first, which is paused")

    for number in range(22):
        rig.client.cancel(rig.submit("http://a.test/", id=f"old{number}"))
    expect(page.locator("section", has_text="Finished")).to_contain_text("And 2 more")
    fill(page, "Filter by name", "OLD0")
    expect(page.locator("tbody a")).to_have_text(["old0"])
    page.reload()
    expect(page.locator("tbody a")).to_have_text(["old0"])


def test_nothing_stuck_or_failed_looks_well_and_cancel_is_for_good(rig, web, page, new_site):
    dead, limited, slow = new_site(), new_site(), new_site()
    limited.page("/", "", 429, {"Retry-After": "900"})
    rig.start(patience=60)
    rig.submit(slow.page("/", links("/a")), id="hourly", every="1h", delay=100)
    rig.submit(limited.url(), id="limited")
    rig.crawl(dead.url("/gone"), id="dead")
    rig.wait(rig.submit(dead.url("/gone"), id="daily", every="1d"))

    for place in "#/", "#/tasks":
        page.goto(web.url + place)
        expect(row(page, "limited").locator(".badge.bad")).to_have_text("stuck")
        expect(row(page, "limited")).to_contain_text(re.compile("429.*Next try in 1[45] min"))
        expect(row(page, "dead").locator(".badge.bad")).to_have_text("failed")
    expect(row(page, "daily").locator(".badge")).to_have_text(["active", "failed"])
    expect(page.locator("tbody a").first).to_have_text("limited")
    follow(page, "limited")
    expect(page.get_by_role("alert")).to_contain_text("429")
    assert page.locator("main .good").count() == 0

    page.goto(f"{web.url}#/tasks/dead")
    press(page, "Retry failed")
    expect(page.locator("h1")).to_contain_text("retry-")
    follow(page, "dead")
    expect(page.get_by_role("link", name="See retry")).to_be_visible()
    expect(page.get_by_role("button", name="Retry failed")).to_have_count(0)

    seed = dead.page("/", links("/private/a", "/private/b", "/lost"))
    task = rig.crawl(seed, exclude="/private").id
    assert web.read(f"/api/tasks/{task}")["left_out"] == [
        {"rule": "exclude", "reason": "--exclude leaves it out", "count": 2, "exact": True}
    ]
    page.goto(f"{web.url}#/tasks/{task}")
    expect(page.locator("section", has_text="Links left out")).to_contain_text(
        "“Exclude” leaves it out2"
    )
    follow(page, "All failed pages")
    expect(page.locator("tr", has_text="/lost")).to_contain_text(f"Linked from {seed}")
    page.goto(f"{web.url}#/domains?url={dead.url('/private/a')}")
    answer = page.locator("form tr", has_text="It matches “Exclude” /private")
    expect(answer).to_contain_text(f"Linked from {seed}")

    page.goto(f"{web.url}#/tasks/hourly")
    expect(page.locator("main")).to_contain_text("hourly repeats every 1h")
    press(page, "Cancel for good")
    expect(page.locator("h1")).to_have_text("hourly cancelled")
    assert [one.id for one in rig.client.status().schedules] == ["daily"]
    wait_for(lambda: not any(t.id.startswith("hourly") and t.to_go for t in rig.client.tasks()))
