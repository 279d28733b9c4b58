"""The dashboard says which page linked to another."""

from playwright.sync_api import expect

from tests.support.crawling import links


def test_a_look_up_and_a_failed_page_name_the_page_that_links_to_it(rig, web, page, site):
    seed = site.page("/", links("/gone", "/print/1"))
    task = rig.crawl(seed, exclude="/print")
    assert web.read(f"/api/tasks/{task.id}")["left_out"] == [
        {"rule": "exclude", "reason": "--exclude leaves it out", "count": 1, "exact": True}
    ]

    page.goto(f"{web.url}#/domains?url={site.url('/print/1')}")
    answer = page.locator("form tr", has_text="It matches --exclude /print")
    expect(answer).to_contain_text(f"Linked from {seed}")
    page.goto(f"{web.url}#/results?kind=failed")
    expect(page.locator("tr", has_text="HTTP 404")).to_contain_text(f"Linked from {seed}")
