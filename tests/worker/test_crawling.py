import pytest

from streamspider import Seed
from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


@pytest.mark.parametrize("fetcher", ["curl", "requests"])
def test_two_workers_fetch_every_page_once_after_one_robots_txt(rig, web, fetcher):
    rig.start(workers=2, fetcher=fetcher)
    task = rig.crawl(*web.serve(sites=4, pages=40))
    web.check(rig, task)
    for site in web.sites:
        assert (site.paths().index("/robots.txt"), site.count("/robots.txt")) == (0, 1)
    page = rig.pages(task)[web.sites[0].url("/4")]
    assert (page.status, page.title, page.depth, page.error) == (200, "page 4", 2, None)


def test_two_workers_keep_one_delay(rig, web):
    rig.start(workers=2)
    web.check(rig, rig.crawl(*web.serve(sites=2, pages=8), delay=0.15), delay=0.15)


def test_two_ports_of_one_host_share_the_longer_crawl_delay(rig, new_site):
    strict, lax = new_site(host="127.3.9.9"), new_site(host="127.3.9.9")
    strict.page("/robots.txt", "User-agent: *\nCrawl-delay: 0.15")
    for site in strict, lax:
        site.fallback(lambda visit: Answer(links("/a", "/b", "/c")))
    rig.start(workers=2)
    assert rig.crawl(strict.url("/"), lax.url("/")).fetched == 8
    strict.visits += lax.visits
    assert strict.shortest_gap() >= 0.15


def test_connections_share_a_site_and_fetch_robots_txt_once(rig, site):
    site.page("/", links(*(f"/p{number}" for number in range(40))))
    site.fallback(lambda visit: Answer("ok", delay=0.05))
    rig.start(workers=2)
    assert rig.crawl(site.url("/"), connections=3).fetched == 41
    assert (site.most_open, site.count("/robots.txt")) == (3, 1)


def test_pagination_and_high_patterns_go_first(rig, site):
    site.page("/", links("/a", "/b", "/hot") + '<a rel="next" href="/two">more</a>')
    site.fallback(lambda visit: Answer("ok"))
    rig.crawl(site.url("/"), high=["hot"])
    assert site.paths()[2:] == ["/two", "/hot", "/a", "/b"]


def test_depth_pages_and_filters_bound_a_crawl(rig, web):
    [seed], [site] = web.serve(sites=1, pages=40), web.sites
    assert rig.crawl(seed, max_depth=0).fetched == 1
    assert rig.crawl(seed, max_depth=2).fetched == 13
    assert rig.crawl(seed, include=[r"/[124]$"], exclude=["/2"]).fetched == 3
    before = len(site.visits)
    task = rig.crawl(seed, max_pages=7)
    assert (task.state, task.fetched, len(site.visits) - before) == ("completed", 7, 7)
    assert task.skipped > 0


def test_links_stay_on_the_seeds_sites_unless_the_scope_is_any(rig, new_site):
    home, second, abroad = new_site(), new_site(), new_site()
    home.page("/", links(second.page("/deep", "x"), abroad.page("/", "x")))
    assert rig.crawl(home.url("/"), second.page("/", "x")).fetched == 3
    assert abroad.visits == []
    assert rig.crawl(home.url("/"), scope="any").fetched == 3


def test_nofollow_in_a_tag_or_a_header_is_obeyed(rig, site):
    site.page("/", links("/tag", "/header") + '<a rel="external nofollow" href="/no">x</a>')
    site.page("/tag", '<meta name="robots" content="nofollow">' + links("/no"))
    site.page("/header", links("/no"), headers={"X-Robots-Tag": "nofollow"})
    assert rig.crawl(site.url("/")).fetched == 3
    assert site.count("/no") == 0


def test_bodies_are_kept_unless_asked_not_to(rig, site):
    seed = site.page("/", "<p>café", content_type="text/html; charset=utf-8")
    kept, dropped = rig.crawl(seed), rig.crawl(seed, no_body=True)
    assert [page.body for page in rig.client.pages(kept.id, bodies=True)] == ["<p>café".encode()]
    assert [page.body for page in rig.client.pages(dropped.id, bodies=True)] == [None]


def test_credentials_go_only_to_the_seeds_domains(rig, new_site):
    home, abroad = new_site(), new_site()
    home.page("/", links(abroad.page("/", "x")))
    rig.start(user_agent="mybot/2 (+https://example.com/bot)")
    rig.crawl(home.url("/"), scope="any", headers=["authorization: Bearer s", "X-Team: news"])
    at_home, away = home.visits[-1].headers, abroad.visits[-1].headers
    assert (at_home["Authorization"], at_home["X-Team"]) == ("Bearer s", "news")
    assert (away["Authorization"], away["X-Team"]) == (None, "news")
    assert {visit.headers["User-Agent"][:7] for visit in home.visits} == {"mybot/2"}


def test_metadata_is_inherited_and_its_seed_is_not_fetched_again_as_a_link(rig, web):
    task = rig.crawl(Seed(*web.serve(sites=1, pages=4), meta={"customer": 7}))
    web.check(rig, task)
    assert [page.meta for page in rig.pages(task).values()] == [{"customer": 7}] * 4


def test_a_page_with_thousands_of_links_loses_none(rig, site):
    site.page("/", links(*(f"/p/{number}" for number in range(1500))))
    site.fallback(lambda visit: Answer("ok"))
    assert rig.crawl(site.url("/"), no_body=True, timeout=120).fetched == 1501


def test_the_task_waits_for_a_slow_seed_while_nothing_is_queued(rig, site):
    site.page("/", links(*(f"/p{number}" for number in range(50))), delay=1.5)
    site.fallback(lambda visit: Answer("ok"))
    rig.start(workers=2)
    assert rig.crawl(site.url("/")).fetched == 51


def test_a_slow_site_holds_up_no_other(rig, web, new_site):
    slow = new_site()
    rig.start()
    task = rig.submit(slow.page("/", "x", delay=60), *web.serve(sites=1, pages=30))
    wait_for(lambda: rig.client.task(task).fetched == 30, timeout=20)
    assert slow.visits[-1].end is None


def test_urls_pushed_by_hand_are_admitted_in_order_and_junk_is_set_aside(rig, new_site):
    site, other = new_site(), new_site()
    for one in site, other:
        one.fallback(lambda visit: Answer("ok"))
    redis = rig.redis.client()
    redis.rpush(
        f"{site.host}.lower", site.url("/low"), b"\xff\xfe", "@1 broken", other.url("/moved")
    )
    redis.rpush(f"{site.host}.higher", site.url("/second#part"), "not a url")
    redis.lpush(f"{site.host}.higher", site.url("/first"))
    redis.sadd("spider:domains", site.host)
    rig.start()
    wait_for(lambda: rig.client.task("default").fetched == 4)
    assert site.paths() == ["/robots.txt", "/first", "/second", "/low"]
    assert rig.client.status().totals["rejected"] == 3
    assert rig.client.task("default").pending == 0

    redis.lpush("spider:seeds", site.url("/first"))  # a push is a request to fetch
    wait_for(lambda: site.count("/first") == 2)


def test_idle_workers_take_a_pushed_url(rig, site):
    rig.start(workers=2)
    wait_for(lambda: len(rig.client.status().workers) == 2)
    rig.redis.cli("LPUSH", "spider:seeds", site.page("/", "ok"))
    wait_for(lambda: site.count("/"), timeout=10)


def test_a_key_of_the_wrong_type_stops_nothing(rig, site):
    site.page("/", links("/next"))
    site.page("/next", "x")
    redis = rig.redis.client()
    redis.sadd(f"{site.host}.lower", "mistake")
    redis.set("spider:domains", "mistake")
    redis.lpush("spider:seeds", site.url("/"))
    rig.start()
    wait_for(lambda: rig.client.task("default").fetched == 2)
    assert redis.smembers(f"spider:misplaced:{site.host}.lower") == {b"mistake"}
    wait_for(lambda: rig.client.status().totals["rejected"] == 2)
