import pytest

from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Reset


def moved(site, path, target, status=301, **headers):
    return site.page(path, "", status, {"Location": target, **headers})


def test_a_location_in_raw_utf8_is_encoded_once(rig, site):
    site.page("/%E6%96%B0%E9%97%BB/", "<title>news</title>")
    seed = moved(site, "/", "/新闻/".encode().decode("latin-1"))
    pages = rig.pages(rig.crawl(seed))
    assert pages[pages[seed].redirect_to].title == "news"


def test_a_cookie_bounce_is_one_row_counted_once(rig, site):
    def gate(visit):
        if visit.headers["Cookie"] == "ok=1":
            return Answer("<title>in</title>")
        return Answer("", 302, {"Set-Cookie": "ok=1", "Location": "/page"})

    site.page("/", links("/page"))
    site.route("/page", gate)
    task = rig.crawl(site.url("/"))
    assert (task.fetched, task.failed) == (2, 0)
    assert [page.title for page in rig.pages(task).values()] == ["page", "in"]


def test_cookies_are_kept_per_task_across_workers(rig, site):
    site.page("/", links(*(f"/p{number}" for number in range(6))), headers={"Set-Cookie": "s=1"})
    site.fallback(lambda visit: Answer("ok"))
    rig.start(workers=2)
    rig.crawl(site.url("/"), delay=0.02)
    assert [visit.headers["Cookie"] for visit in site.visits[2:]] == ["s=1"] * 6
    rig.crawl(site.url("/p1"))
    assert site.visits[-1].headers["Cookie"] is None


def test_endless_redirects_and_loops_end_with_a_reason(rig, site):
    site.route("/p", lambda visit: Answer("", 302, {"Location": visit.path + "&x=1"}))
    moved(site, "/b", "/a")
    task = rig.crawl(
        site.url("/p?x=1"), moved(site, "/a", "/b"), moved(site, "/mail", "mailto:a@b")
    )
    pages = rig.pages(task).values()
    assert {page.error for page in pages if page.error} == {
        "more than 10 redirects",
        "redirect loop",
        "redirect to an address that cannot be crawled",
    }
    assert (task.failed, task.fetched + task.failed) == (3, len(pages))


def test_a_seed_that_redirects_brings_in_that_host_under_its_own_robots_txt(rig, new_site):
    old, new, third = new_site(), new_site(), new_site()
    new.page("/robots.txt", "User-agent: *\nDisallow: /secret")
    new.page("/x/", links("about", "/secret", "/out"))
    new.page("/x/about", "x")
    moved(new, "/out", third.url("/"))
    task = rig.crawl(moved(old, "/", new.url("/x/")))
    assert new.paths() == ["/robots.txt", "/x/", "/x/about", "/out"]
    assert third.visits == []
    assert rig.pages(task)[new.url("/out")].redirect_to == third.url("/")


def test_a_redirect_costs_no_depth_or_budget_and_keeps_the_delay(rig, site):
    site.page("/new", links("/more"))
    task = rig.crawl(moved(site, "/", "/new"), max_depth=0, max_pages=1, delay=0.1)
    assert rig.pages(task)[site.url("/new")].status == 200
    assert site.shortest_gap() >= 0.1


def test_a_meta_refresh_is_followed_only_from_an_empty_page(rig, site):
    refresh = '<meta http-equiv="refresh" content="1;url={}">'
    site.page("/", refresh.format("/story"))
    story = f"<noscript>{refresh.format('/nojs')}</noscript><p>{'A long story. ' * 50}"
    site.page("/story", story)
    rig.crawl(site.url("/"))
    assert site.paths() == ["/robots.txt", "/", "/story"]


def test_a_disallowed_seed_is_stored_as_such(rig, site):
    site.page("/robots.txt", b"\xef\xbb\xbfUser-agent: *\nDisallow: /", content_type="text/plain")
    task = rig.crawl(site.url("/"))
    assert site.paths() == ["/robots.txt"]
    assert (task.failed, rig.pages(task)[site.url("/")].error) == (1, "disallowed by robots.txt")


def test_robots_txt_may_redirect_to_another_host_and_binds_the_first(rig, new_site):
    site, other = new_site(), new_site()
    moved(site, "/robots.txt", "/r1")
    moved(site, "/r1", "/r2")
    moved(site, "/r2", other.page("/rules", "User-agent: *\nDisallow: /x"))
    site.page("/", links("/x", "/y"))
    site.page("/y", "ok")
    rig.start(workers=2)
    task = rig.crawl(site.url("/"), delay=0.05)
    assert site.paths() == ["/robots.txt", "/r1", "/r2", "/", "/y"]
    assert other.paths() == ["/rules"]
    assert (task.fetched, task.failed, len(rig.pages(task))) == (2, 0, 2)
    assert site.shortest_gap() >= 0.05


@pytest.mark.parametrize(
    "answer",
    [
        Answer("", 401),
        Answer("", 403),
        Answer("", 302, {"Location": "/robots.txt"}),
        Answer("<html>home</html>"),
        Answer("x" * 3_000_000, content_type="application/octet-stream"),
    ],
    ids=["401", "403", "loop", "html", "huge"],
)
def test_a_refused_or_useless_robots_txt_allows_everything(rig, site, answer):
    site.route("/robots.txt", lambda visit: answer)
    assert rig.crawl(site.page("/", "ok")).fetched == 1


def test_urls_wait_while_robots_txt_fails_and_other_origins_go_on(rig, new_site):
    site, sibling = new_site(host="127.3.8.8"), new_site(host="127.3.8.8")
    site.route("/robots.txt", lambda visit: Answer("") if sibling.count("/") else Answer("", 500))
    rig.start(patience=20)
    task = rig.crawl(site.page("/a", "ok"), site.page("/b", "ok"), sibling.page("/", "ok"))
    assert (task.fetched, task.failed) == (3, 0)
    assert site.count("/robots.txt") >= 2
    assert set(site.paths()[-2:]) == {"/a", "/b"}


def test_urls_fail_with_the_reason_when_robots_txt_stays_unreachable(rig, site):
    site.route("/robots.txt", lambda visit: Reset())
    task = rig.crawl(*(site.url(f"/{number}") for number in range(300)))
    assert task.failed == 300
    assert set(site.paths()) == {"/robots.txt"}
    assert len(site.visits) <= 12
    errors = {page.error.partition(":")[0] for page in rig.pages(task).values()}
    assert errors == {"robots.txt is unreachable"}

    site.fallback(lambda visit: Answer("back"))
    site.page("/robots.txt", "")
    assert rig.wait(rig.client.retry(task.id)).fetched == 300


def test_a_long_crawl_delay_holds_no_worker_and_one_past_the_limit_is_refused(rig, new_site):
    patient, absurd = new_site(), new_site()
    patient.page("/robots.txt", "User-agent: *\nCrawl-delay: 301")
    absurd.page("/robots.txt", "User-agent: *\nCrawl-delay: 86400")
    rig.start()
    task = rig.submit(patient.url("/"), absurd.url("/"))
    wait_for(lambda: rig.client.task(task).failed == 1)
    assert "above the limit of 600 s" in rig.pages(task)[absurd.url("/")].error

    def waiting():
        return [one for one in rig.client.status().domains if one.delay == 301]

    assert "Crawl-delay 301" in wait_for(waiting)[0].reason
    assert patient.paths() == absurd.paths() == ["/robots.txt"]
