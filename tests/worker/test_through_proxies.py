from tests.support.ports import free_port
from tests.support.proxies import PASSWORD, Proxy
from tests.support.waiting import wait_for


def test_delay_and_robots_txt_hold_across_a_pool_of_proxies(rig, web, tmp_path):
    with Proxy("http", tmp_path) as http, Proxy("socks5", tmp_path) as socks:
        rig.start(workers=2, proxies=[http.url(), socks.url()])
        task = rig.crawl(*web.serve(sites=2, pages=10), delay=0.1)
    web.check(rig, task, delay=0.1)
    assert [site.count("/robots.txt") for site in web.sites] == [1, 1]


def test_a_broken_proxy_fails_no_url_and_causes_no_direct_request(rig, web, tmp_path, caplog):
    with Proxy("socks5", tmp_path) as proxy:
        proxy.stop()
        rig.start(proxies=[proxy.url()], patience=1)
        task = rig.submit(*web.serve(sites=1, pages=5), retries=0)
        wait_for(lambda: any("proxy" in one.reason for one in rig.client.status().domains))
        assert (web.sites[0].connections, rig.client.task(task).failed) == (0, 0)
        assert PASSWORD not in repr(rig.client.status()) + caplog.text
        proxy.start()
        web.check(rig, rig.wait(task))


def test_a_proxy_that_reaches_no_site_fails_no_url(rig, web, tmp_path):
    with Proxy("socks5", tmp_path) as upstream, Proxy("http", tmp_path, upstream) as proxy:
        rig.start(proxies=[proxy.url()], patience=1)
        task = rig.submit(*web.serve(sites=3, pages=12), retries=0, delay=0.1)
        wait_for(lambda: all(len(site.visits) >= 3 for site in web.sites))
        upstream.stop()
        with rig.redis.client() as redis:

            def turns():
                return int(redis.hget(f"spider:domain:{web.sites[0].host}", "served"))

            before = turns()
            wait_for(lambda: turns() >= before + 4 or rig.client.task(task).failed)
        assert any("reaches neither" in one.reason for one in rig.client.status().domains)
        upstream.start()
        web.check(rig, rig.wait(task), delay=0.1, repeats=3)


def test_a_lone_dead_site_behind_a_working_proxy_ends(rig, tmp_path):
    with Proxy("socks5", tmp_path) as proxy:
        rig.start(proxies=[proxy.url()], patience=1)
        task = rig.crawl(f"http://127.0.0.1:{free_port()}/")
    assert (task.state, task.failed) == ("completed", 1)
