"""What a rendered page is given, and what becomes of it."""

import gzip

import pytest

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.control.choices import choices
from streamspider.model import Request
from streamspider.spiders.fetching import PageFetcher
from tests.support.browser import need_browser
from tests.support.scripted import CORS, data, fetching, robots, text_of
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

SCRIPT = "text/javascript"


def header(site, path, name):
    return [visit.headers[name] for visit in site.visits if visit.path == path]


def test_the_drawn_page_is_stored_in_utf_8_and_its_links_are_followed(drawing, site):
    html = "<title>Grüße</title><img src=/a.png><script src=/app.js></script>".encode("latin-1")
    headers = {"Content-Encoding": "gzip", "ETag": '"shell"'}
    url = site.page("/", gzip.compress(html), 200, headers, "text/html; charset=latin1")
    code = b"document.write('<a hr' + 'ef=/file.txt>x</a><img src=/b.png>')"
    site.page("/app.js", gzip.compress(code), 200, {"Content-Encoding": "gzip"}, SCRIPT)
    file = data(site, "/file.txt")

    task = drawing.start(user_agent="tester/1").crawl(url)

    pages = drawing.pages(task)
    page = pages[url]
    assert (page.title, page.content_type) == ("Grüße", "text/html; charset=utf-8")
    assert (page.subrequests, page.refused, page.warning) == (1, (), None)
    assert "Grüße" in text_of(page)
    assert not {"etag", "content-encoding"} & dict(page.headers).keys()
    assert (pages[file].subrequests, task.counts) == (None, {"rendered": 1})
    assert site.paths() == ["/robots.txt", "/", "/app.js", "/file.txt"]
    assert {visit.headers["User-Agent"] for visit in site.visits} == {"tester/1"}


def test_errors_and_bot_checks_are_not_drawn(drawing, site):
    script = f"<script src={data(site, '/solve.js')}></script>"
    seeds = [
        site.page("/gone", script, 404),
        site.page("/marked", script, 200, {"cf-mitigated": "challenge"}),
        site.page("/worded", f"<title>Just a moment...</title><h1>Are you a robot?</h1>{script}"),
    ]

    task = drawing.crawl(*seeds, retries=0)

    assert (task.failed, site.count("/solve.js")) == (3, 0)


def test_a_script_that_sets_a_cookie_and_reloads_or_leaves_is_a_redirect(drawing, site):
    def behind(name, script):
        gate = f"<script>document.cookie = '{name}=1'; {script}</script>"
        return lambda visit: Answer(
            "<title>inside</title>" if f"{name}=1" in (visit.headers["Cookie"] or "") else gate
        )

    reloading = site.route("/reload", behind("a", "location.reload()"))
    leaving = site.route("/leave", behind("b", "location = '/target'"))
    target = site.route("/target", behind("b", ""))
    looping = site.page("/loop", "<script>location.reload()</script>")

    pages = drawing.pages(drawing.crawl(reloading, leaving, looping))

    assert (pages[reloading].title, pages[target].title) == ("inside", "inside")
    assert pages[leaving].redirect_to == target
    assert "reload" in pages[looping].warning


@pytest.mark.parametrize("no_cookies", [False, True])
def test_cookies_go_into_the_browser_and_come_back(drawing, site, no_cookies):
    api = data(site, "/api", headers={"Set-Cookie": "reply=2; HttpOnly"})
    html = fetching(api, links=["/next.txt"], head="<script>document.cookie = 'script=3'</script>")
    url = site.page("/", html, headers={"Set-Cookie": "page=1"})
    data(site, "/next.txt")

    drawing.crawl(url, no_cookies=no_cookies)
    drawing.crawl(site.page("/other-task", fetching("/api?other")))

    def sent(path):
        return sorted(filter(None, (header(site, path, "Cookie")[0] or "").split("; ")))

    assert sent("/api") == ([] if no_cookies else ["page=1", "script=3"])
    assert sent("/next.txt") == ([] if no_cookies else ["page=1", "reply=2", "script=3"])
    assert sent("/api?other") == []


def test_credentials_stay_on_the_pages_domain(drawing, new_site):
    site, other = new_site(), new_site()
    url = site.page("/", fetching(data(site, "/api"), data(other, "/api")))

    drawing.crawl(url, headers=["Authorization: Bearer s", "X-Team: a"])

    assert header(site, "/api", "Authorization") == ["Bearer s"]
    assert header(other, "/api", "Authorization") == [None]
    assert header(other, "/api", "X-Team") == ["a"]


def test_the_address_guard_holds_for_subrequests(new_site):
    need_browser()
    site, private = new_site(), new_site()
    url = site.page("/", fetching(data(private, "/api")))
    task = TaskOptions(render="always", delay=0, private_hosts=(site.host,))

    with PageFetcher(WorkerOptions(), task) as fetcher:
        rendered = fetcher.get(Request(url)).response.rendered

    assert private.connections == 0
    assert "--allow-private" in dict(rendered.refused)[private.url("/api")]


def test_a_spiders_login_reaches_its_own_site_and_its_scripts(drawing, new_site, tmp_path):
    site, other = new_site(), new_site()
    reads = "<script>fetch('/seen?' + document.cookie)</script>"
    url = site.page("/", fetching(data(site, "/api"), data(other, "/api"), head=reads))
    spider = tmp_path / "member.py"
    spider.write_text(MEMBER)

    drawing.start(files=[spider]).crawl(url, spider="member")

    assert header(site, "/api", "Authorization") == ["Bearer s"]
    assert (header(site, "/api", "Cookie"), site.count("/seen?csrf=1")) == (["csrf=1"], 1)
    assert header(other, "/api", "Authorization") == header(other, "/api", "Cookie") == [None]


MEMBER = """
import requests
from streamspider import Spider

spider = Spider("member")

@spider.session
def log_in():
    session = requests.Session()
    session.headers["Authorization"] = "Bearer s"
    session.cookies.set("csrf", "1")
    return session

@spider.stage
def page(response):
    yield {}
"""


def test_scripts_are_fetched_once_for_each_task_unless_they_forbid_it(drawing, new_site):
    shared = new_site()
    kept = shared.page("/kept.js", "document.title = 'ran'", content_type=SCRIPT, delay=0.5)
    fresh = shared.page("/fresh.js", "", 200, {"Cache-Control": "no-store"}, SCRIPT)
    html = f"<script src={kept}></script><script src={fresh}></script>"
    seeds = [new_site().page("/", html) for _ in range(3)]

    task = drawing.crawl(*seeds)

    assert [page.title for page in drawing.pages(task).values()] == ["ran"] * 3
    assert (shared.count("/kept.js"), shared.count("/fresh.js")) == (1, 3)
    drawing.crawl(seeds[0])
    assert shared.count("/kept.js") == 2


def test_a_page_whose_data_fails_is_retried_and_then_stored_with_a_warning(drawing, site):
    site.route("/flaky", lambda _: Answer("ok", 500 if site.count("/flaky") == 1 else 200))
    data(site, "/dead", status=500)
    flaky = site.page("/page0", fetching("/flaky", "/optional", head="text " * 50))
    dead, later = (site.page(f"/page{n}", fetching("/dead", links=["/page2"])) for n in (1, 2))

    task = drawing.crawl(flaky, dead, retries=1)

    pages = drawing.pages(task)
    assert (pages[flaky].attempts, pages[flaky].warning, pages[flaky].refused) == (2, None, ())
    warning = f"it did not get {site.url('/dead')} (HTTP 500)"
    assert (pages[dead].attempts, pages[dead].warning) == (2, warning)
    assert (pages[later].attempts, pages[later].warning) == (1, warning)
    assert choices(task) == [
        "3 x a page was rendered",
        '2 x a rendered page may not be whole: see its field "warning"',
        "2 x a rendered page's request was refused or failed: HTTP 500",
    ]


def test_without_a_browser_the_task_pauses_and_loses_nothing(rig, site, tmp_path):
    task = rig.start(browser=str(tmp_path / "none")).submit(site.page("/", "a"), render="always")

    wait_for(lambda: rig.client.task(task).state == "paused")
    wait_for(lambda: not any(one.leases for one in rig.client.status().workers))

    status = rig.client.task(task)
    assert (status.pending, status.failed, status.fetched) == (1, 0, 0)
    assert "browser" in status.note


def test_pages_that_wait_for_a_crawl_delay_hold_up_no_others(drawing, new_site):
    slow = [new_site() for _ in range(14)]
    for site in slow:
        robots(site, "Crawl-delay: 2")
        site.page("/", fetching(*(f"/data{n}" for n in range(200))))
    drawing.start(concurrency=4).submit(*(site.url("/") for site in slow))
    wait_for(lambda: all(site.count("/") for site in slow))

    drawn = drawing.crawl(new_site().page("/", fetching(head="<h1>Lamps</h1>")))
    plain = drawing.crawl(new_site().page("/", "plain"), render="never")

    assert (drawn.counts["rendered"], plain.fetched) == (1, 1)


def test_a_worker_fetches_little_more_than_it_can_draw(drawing, new_site):
    sites = [new_site() for _ in range(60)]
    for site in sites:
        site.page("/", f"<script src={site.page('/slow.js', '', delay=25)}></script>")
    drawing.start().submit(*(site.url("/") for site in sites))
    wait_for(lambda: sum(site.count("/slow.js") for site in sites) == 4)

    assert drawing.crawl(new_site().page("/", "plain"), render="never").fetched == 1
    assert sum(site.count("/") for site in sites) <= 4 + 2 * 16


def test_without_a_job_a_page_is_drawn_as_politely_and_keeps_its_replies(site):
    need_browser()
    robots(site, "Disallow: /private", "Crawl-delay: 0.2")
    data(site, "/a", '{"n": 1}', content_type="application/json")
    data(site, "/b", "[2]", headers=CORS)
    site.page("/app", fetching("/a", "/b", data(site, "/c", "{no json"), "/private"))
    url, warnings = site.page("/", "<script>location = '/app'</script>"), []
    worker, task = WorkerOptions(allow_private=True), TaskOptions(render="always", delay=0)

    with PageFetcher(worker, task, warn=warnings.append) as fetcher:
        page = fetcher.get(Request(url))

    assert page.url == site.url("/app")
    assert {one.url[-2:]: one.json() for one in page.response.rendered.replies} == {
        "/a": {"n": 1},
        "/b": [2],
    }
    assert b"got [2]" in page.body
    assert any("/private (disallowed by robots.txt)" in one for one in warnings)
    assert site.count("/private") == 0
    assert site.shortest_gap() >= 0.2
