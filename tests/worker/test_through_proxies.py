from tests.support.crawling import wait_for
from tests.support.proxies import PASSWORD, Proxy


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
