"""What servers see of rendered pages."""

from tests.support.scripted import CORS, data, fetching, gaps_before, robots, text_of
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Drip


def is_page(visit):
    return visit.path.startswith("/page")


def test_robots_txt_holds_for_each_subrequest_and_each_hop_on_any_origin(drawing, new_site):
    site, other, broken = new_site(), new_site(), new_site()
    for one in site, other:
        robots(one, "Disallow: /private")
        data(one, "/private", "secret")
    broken.page("/robots.txt", "", 500)
    hop = site.page("/hop", "", 302, {"Location": other.url("/private?hop")})
    wanted = ["/private", other.url("/private"), hop, data(other, "/open"), data(broken, "/open")]
    seeds = [site.page(f"/page{n}", fetching(*wanted)) for n in range(2)]

    task = drawing.start(workers=2).crawl(*seeds, retries=0)

    assert not [path for one in (site, other) for path in one.paths() if "private" in path]
    assert (site.count("/robots.txt"), other.count("/robots.txt")) == (1, 1)
    assert set(broken.paths()) == {"/robots.txt"}
    assert [site.count(f"/page{n}") for n in range(2)] == [1, 1]
    pages = drawing.pages(task)
    assert set(pages) == set(seeds)
    for page in pages.values():
        assert dict(page.refused) == {
            site.url("/private"): "disallowed by robots.txt",
            other.url("/private"): "disallowed by robots.txt",
            other.url("/private?hop"): "disallowed by robots.txt",
            broken.url("/open"): "robots.txt is unreachable: HTTP 500",
        }
        assert page.subrequests == 6
        assert "got data" in text_of(page)
        assert "and 3 more" in page.warning
    assert task.counts == {
        "rendered": 2,
        "rendered_with_warning": 2,
        "refused:disallowed by robots.txt": 6,
        "refused:robots.txt is unreachable": 2,
        **({"copies": 1} if "copies" in task.counts else {}),
    }


def test_two_workers_keep_the_delay_from_a_visits_last_response_and_ask_few_at_once(drawing, site):
    wanted = [data(site, f"/data{n}", delay=0.1) for n in range(10)]
    seeds = [site.page(f"/page{n}", fetching(*wanted)) for n in range(3)]

    task = drawing.start(workers=2).crawl(*seeds, delay=0.7)

    assert [text_of(page).count("got data") for page in drawing.pages(task).values()] == [10] * 3
    assert min(gaps_before(site, is_page)) >= 0.7
    assert 1 < site.most_open <= 4


def test_the_delay_holds_between_clicks(drawing, site, tmp_path):
    data(site, "/more")
    url = site.page(
        "/",
        """<button onclick="fetch('/more').then(() => {
          document.body.append(document.createElement('p'), 'row');
          if (document.querySelectorAll('p').length == 3) this.remove() })">more</button>""",
    )
    spider = tmp_path / "clicking.py"
    spider.write_text(CLICKING)

    task = drawing.start(files=[spider]).crawl(url, spider="clicking", delay=0.8)

    assert (task.fetched, site.count("/more")) == (1, 3)
    assert site.shortest_gap() >= 0.8


CLICKING = """
from streamspider import Request, Spider

spider = Spider("clicking")

@spider.start
def start(seed):
    yield Request(seed.url, context={"@render": {"click": "button"}})

@spider.stage
def page(response):
    yield {}
"""


def test_a_crawl_delay_holds_for_each_request_though_two_sites_need_each_other(drawing, new_site):
    sites = one, other = new_site(), new_site()
    for site in sites:
        robots(site, "Crawl-delay: 0.3")
    wanted = [data(site, f"/data{n}") for site in sites for n in range(2)]
    seeds = [site.page(f"/page{n}", fetching(*wanted)) for site in sites for n in range(2)]

    task = drawing.start(workers=2).crawl(*seeds)

    assert [text_of(page).count("got data") for page in drawing.pages(task).values()] == [4] * 4
    assert min(one.shortest_gap(), other.shortest_gap()) >= 0.3


def test_subrequests_take_turns_with_a_plain_crawl_of_their_domain(drawing, new_site):
    site, other = new_site(), new_site()
    robots(other, "Crawl-delay: 0.2")
    plain = [other.page(f"/page{n}", "plain", delay=0.05) for n in range(200)]
    url = site.page("/", fetching(*(data(other, f"/data{n}") for n in range(4))))
    drawing.start(workers=2).submit(*plain, render="never")
    wait_for(lambda: len(other.visits) > 2)

    task = drawing.crawl(url)

    assert text_of(drawing.pages(task)[url]).count("got data") == 4
    assert other.shortest_gap() >= 0.2
    order = "".join(path[1] for path in other.paths())
    assert "p" in order[order.index("d") : order.rindex("d")]
    assert order.count("p") < 200


def test_another_domain_has_six_requests_open_over_all_workers(drawing, new_site):
    shared = new_site()
    wanted = [data(shared, f"/data{n}", delay=0.4) for n in range(4)]
    seeds = [new_site().page("/", fetching(*wanted)) for _ in range(6)]

    task = drawing.start(workers=2).crawl(*seeds)

    assert [text_of(page).count("got data") for page in drawing.pages(task).values()] == [4] * 6
    assert shared.most_open <= 6
    assert shared.count("/robots.txt") == 1


def test_a_retry_after_that_a_subrequest_meets_holds_up_its_domain(drawing, new_site):
    def limited(site):
        busy = Answer("", 429, {"Retry-After": "2", **CORS})
        return site.route(
            "/api", lambda _: busy if site.count("/api") == 1 else Answer("ok", headers=CORS)
        )

    own, asking, other = new_site(), new_site(), new_site()
    seeds = [own.page("/", fetching(limited(own))), asking.page("/", fetching(limited(other)))]

    task = drawing.crawl(*seeds)

    for page in drawing.pages(task).values():
        assert ("got ok" in text_of(page), page.attempts, page.warning) == (True, 2, None)
    for site in own, other:
        at = site.paths().index("/api")
        assert site.visits[at + 1].start - site.visits[at].end >= 2


def test_a_retry_after_of_hours_is_kept_by_pages_too(drawing, new_site):
    site, other = new_site(), new_site()
    api = data(other, "/api", status=429, headers={"Retry-After": "7200", **CORS})
    seeds = [site.page(f"/page{n}", fetching(api)) for n in range(2)]

    task = drawing.crawl(*seeds)
    plain = drawing.crawl(other.page("/", "home"), render="never")

    assert (task.fetched, task.counts["rendered_with_warning"], plain.failed) == (2, 2, 1)
    assert other.paths() == ["/robots.txt", "/api"]


def test_a_reply_that_never_ends_costs_neither_the_page_nor_the_delay(drawing, site):
    site.route("/poll", lambda _: Drip())
    html = fetching(data(site, "/data"), "/poll", head="<script>new EventSource('/sse')</script>")
    seeds = [site.page("/page0", html), site.page("/page1", "<p>still")]

    task = drawing.start(timeout=3).crawl(*seeds, delay=0.5)

    page = drawing.pages(task)[seeds[0]]
    assert (task.fetched, page.attempts, "got data" in text_of(page)) == (2, 2, True)
    assert page.warning
    assert set(dict(page.refused)) == {site.url("/poll"), site.url("/sse")}
    assert site.count("/sse") == 0
    assert min(gaps_before(site, is_page)) >= 0.2  # the server notices the end a little later


def test_a_paused_task_stops_sending_and_loses_no_page(drawing, site):
    robots(site, "Crawl-delay: 0.2")
    url = site.page("/", fetching(*(data(site, f"/data{n}") for n in range(25))))
    task = drawing.start().submit(url)
    wait_for(lambda: len(site.visits) > 3)

    drawing.client.pause(task)
    wait_for(lambda: not any(one.leases for one in drawing.client.status().workers))

    assert len(site.visits) < 27
    assert drawing.client.task(task).pending == 1
    site.page("/", fetching("/data0"))
    drawing.client.resume(task)
    assert drawing.wait(task).fetched == 1
    assert drawing.pages(task)[url].attempts == 1
    assert site.shortest_gap() >= 0.2


def test_a_page_is_drawn_under_its_lease_even_after_a_slow_stage(drawing, site, tmp_path):
    text = "<h1>Prices</h1>" + "<p>Words enough for a page that is no shell.</p>" * 20
    url = site.page("/page0", fetching(data(site, "/data"), head=text))
    other = site.page("/page1", "<p>another page")
    spider = tmp_path / "slow.py"
    spider.write_text(SLOW)

    task = drawing.start(files=[spider]).crawl(url, other, spider="slow", render="auto", delay=0.3)

    assert (task.items, site.count("/data")) == (1, 1)
    assert site.paths()[site.paths().index("/data") - 1] == "/page0"


SLOW = """
import time
from streamspider import Spider

spider = Spider("slow")

@spider.stage
def page(response):
    if response.css("main::text"):
        yield {"text": response.css("main::text").get()}
    elif response.css("main"):
        time.sleep(3.6)
"""
