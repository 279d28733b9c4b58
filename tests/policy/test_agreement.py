"""The crawl, `try`, `site test` and `why` ask one policy, so they say the same of each URL."""

import pytest

from tests.support.crawling import links
from tests.support.tasks import command, wait_until_archived

FAR = "http://far.test/"
DROPPED = {"/no": "disallowed", "/x/y/x/y/x/y/x/y/x": "trap", "/skip": "excluded"}


@pytest.fixture
def seed(site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /no", content_type="text/plain")
    for path in "/a", "/first", *DROPPED:
        site.page(path, "text")
    return site.page("/", links("/a", "/first", FAR, *DROPPED))


def test_try_lists_what_a_crawl_fetches_and_why_explains_the_rest(rig, site, seed):
    tried = command(
        "try", seed, "--json", "--delay", 0, "--exclude", "skip", "--high", "first"
    ).json
    task = rig.crawl(seed, exclude="skip", high="first")
    assert (tried["high"], tried["low"]) == ([site.url("/first")], [site.url("/a")])
    assert set(rig.pages(task)) == {seed, *tried["high"], *tried["low"]}

    wait_until_archived(rig, task.id)
    verdicts = {one["url"]: rig.client.why(one["url"])[0].verdict for one in tried["dropped"]}
    assert verdicts == {FAR: "out of scope"} | {site.url(path): v for path, v in DROPPED.items()}


def test_a_preview_gives_the_reasons_that_try_gives(site, seed, tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(f"start: {seed}\ndelay: 0")
    previewed = command("site", "test", rules, seed, "--json").json["links"]
    tried = command("try", seed, "--json", "--delay", 0).json["dropped"]
    on_site = [one for one in tried if one["url"] != FAR]
    assert len(on_site) == 2
    assert [{**one, "queue": "dropped"} for one in on_site] == [
        one for one in previewed if one["queue"] == "dropped" and one["url"] != FAR
    ]


@pytest.mark.parametrize(("status", "allowed"), [(404, True), (403, True), (408, False)])
def test_both_read_a_failing_robots_txt_alike(rig, site, status, allowed):
    site.page("/robots.txt", "", status)
    tried = command("try", seed := site.page("/", "text"), "--delay", 0)
    error = rig.pages(rig.crawl(seed))[seed].error
    assert (tried.status == 0, error is None) == (allowed, allowed)
    assert (error or "") in tried.err


def test_both_follow_a_meta_refresh_and_stop_at_the_depth(rig, site):
    site.page("/new", links("/deeper", title="New"))
    seed = site.page("/", '<meta http-equiv="refresh" content="0; url=/new">')
    tried = command("try", seed, "--json", "--delay", 0, "--max-depth", 0).json
    pages = rig.pages(rig.crawl(seed, max_depth=0))
    assert [page.title for page in pages.values()] == [None, tried["title"]] == [None, "New"]
    assert (tried["low"], [one["url"] for one in tried["dropped"]]) == ([], [site.url("/deeper")])


SPIDER = """
from streamspider import Retry, Spider
spider = Spider("docs")
@spider.stage
def first(response):
    raise Retry("a captcha\\nand its text")
@spider.stage
def second(response):
    yield response.follow("/docs/b/y.html")
"""


def test_try_does_not_take_the_page_of_a_later_stage_for_a_seed(site, tmp_path):
    (spider := tmp_path / "docs.py").write_text(SPIDER)
    words = "try", site.page("/docs/a/x.html", "text"), "--spider", spider, "--delay", 0
    tried = command(*words, "--stage", "second", "--scope", "prefix", "--json").json
    assert (tried["low"], tried["dropped"]) == ([site.url("/docs/b/y.html")], [])
    assert "asked for a retry: a captcha" in command(*words).err


def test_why_calls_nothing_a_trap_that_a_users_spider_may_ask_for(rig, site, tmp_path):
    (spider := tmp_path / "docs.py").write_text(SPIDER)
    task = rig.start(files=[spider]).crawl(site.page("/", "text"), spider="docs", retries=0)
    wait_until_archived(rig, task.id)
    assert rig.client.why(site.url("/x/y/x/y/x/y/x/y/x"))[0].verdict == "not found"
