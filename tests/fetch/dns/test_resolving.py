import time

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.fetch import blame
from streamspider.fetch.dns import resolver
from streamspider.model import Fault, HttpRequest, HttpResponse
from tests.support.dns_server import SERVFAIL, SILENT, DnsServer
from tests.support.waiting import wait_for
from tests.support.webserver import WebServer

CLOSE = {"Connection": "close"}


@pytest.fixture
def dns():
    with DnsServer() as server:
        server.names["good.test"] = ["127.0.0.1"]
        yield server


@pytest.fixture
def get(connect, kind, dns):
    return connect(kind, dns_servers=[dns.address], patience=2)


def at(host, site):
    site.page("/", "ok", headers=CLOSE)
    return f"http://{host}:{site.port}/"


def finish(fetcher, count):
    finished = []
    wait_for(lambda: finished.extend(fetcher.poll(0.05)) or len(finished) == count)
    return [result for _, result in finished]


def test_a_name_is_looked_up_once_and_sent_as_the_host(connect, kind, dns, site):
    get = connect(kind, dns_servers=[dns.address])
    assert get(at("good.test", site)).raw == b"ok"
    dns.down = True
    assert get(at("good.test", site)).raw == b"ok"
    assert site.visits[0].headers["Host"] == f"good.test:{site.port}"


def test_each_address_is_tried(get, dns, site):
    dns.names["many.test"] = ["::1", "127.0.0.9", "127.0.0.1"]
    assert get(at("many.test", site)).raw == b"ok"
    assert get(at("many.test.", site)).raw == b"ok"


def test_the_certificate_is_checked_against_the_name(get, secure_site):
    url = secure_site.page("/", "ok")
    assert get(url.replace("127.0.0.1", "localhost")).raw == b"ok"
    assert get(url.replace("127.0.0.1", "good.test")).fault is Fault.TLS


def test_localhost_and_addresses_need_no_server(get, dns, site):
    for host in ("localhost", "a.b.localhost", "127.0.0.1"):
        assert get(at(host, site)).raw == b"ok"
    assert not dns.asked


def test_search_domains_count(connect, dns, site, monkeypatch):
    monkeypatch.setenv("LOCALDOMAIN", "test")
    assert connect("curl", dns_servers=[dns.address])(at("good", site)).raw == b"ok"


def test_the_hosts_file_comes_before_the_server(get, dns, site, tmp_path, monkeypatch):
    (hosts := tmp_path / "hosts").write_text("127.0.0.1 listed.test alias.test\n")
    monkeypatch.setenv("CARES_HOSTS", str(hosts))
    dns.names["listed.test"] = ["127.0.0.9"]
    for host in ("listed.test", "alias.test"):
        assert get(at(host, site)).raw == b"ok"
    assert get(at("listed.test", site), allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert not dns.asked
    assert get(at("good.test", site)).raw == b"ok"


def test_a_site_on_ipv6_is_reached_and_guarded(get, dns):
    dns.names |= {"six.test": ["::1"], "both.test": ["127.0.0.9", "::1"]}
    with WebServer("::1") as site:
        for host in ("six.test", "both.test", "[::1]"):
            assert get(at(host, site), allow_private=False).fault is Fault.PRIVATE_ADDRESS
            assert get(at(host, site)).raw == b"ok"
        assert len(site.visits) == 3


def test_the_guard_judges_the_addresses(get, connect, dns, site):
    assert get(at("good.test", site), allow_private=False).fault is Fault.PRIVATE_ADDRESS
    proxied = connect("curl", dns_servers=[dns.address], proxies=[site.url()])
    assert proxied(at("good.test", site), allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert proxied(at("absent.test", site), allow_private=False).fault is Fault.DNS
    assert site.connections == 0


def test_a_name_that_appears_or_moves_is_found_whatever_its_ttl(get, dns, site):
    url = at("new.test", site)
    assert get(url).fault is Fault.DNS
    dns.names["new.test"] = ["127.0.0.1"]
    wait_for(lambda: isinstance(get(url), HttpResponse))
    with WebServer("127.0.0.2", port=site.port) as moved:
        moved.page("/", "moved")
        dns.names["new.test"] = ["127.0.0.2"]
        wait_for(lambda: getattr(get(url), "raw", b"") == b"moved")


@pytest.mark.parametrize("trouble", [SILENT, SERVFAIL])
def test_a_dead_name_is_the_sites_fault(connect, dns, site, trouble):
    dns.names["dead.test"] = trouble
    get = connect("curl", dns_servers=[dns.address], timeout=1)
    result = get(at("dead.test", site))
    assert (result.fault, "does not resolve" in result.message) == (Fault.DNS, True)


def test_names_that_fail_in_quick_succession_do_not_accuse_the_resolver(connect, dns, site):
    get = connect("curl", dns_servers=[dns.address])
    for number in range(4):
        dns.names[f"dead{number}.test"] = SERVFAIL
        assert get(at(f"dead{number}.test", site)).fault is Fault.DNS


def test_a_dead_resolver_is_our_fault_for_as_long_as_it_lasts(connect, dns, site, monkeypatch):
    monkeypatch.setattr(resolver, "_DOUBT_PATIENCE", 0)
    monkeypatch.setattr(resolver, "_CHECK_S", 0.2)
    get = connect("curl", dns_servers=[dns.address], timeout=0.5)
    wait_for(lambda: isinstance(get(at("good.test", site)), HttpResponse))
    dns.down = True
    result = get(at("other.test", site))
    assert result.fault is Fault.OURS
    assert dns.address in result.message


def test_a_resolver_that_never_worked_is_named_in_the_end(connect, dns, site, monkeypatch):
    monkeypatch.setattr(resolver, "_CHECK_S", 0.2)
    dns.down = True
    get = connect("curl", dns_servers=[dns.address], timeout=0.2)
    assert get(at("good.test", site)).fault is Fault.OURS
    monkeypatch.setattr(resolver, "_DOUBT_PATIENCE", 0)
    result = get(at("good.test", site))
    assert (result.fault, "--dns-server" in result.message) == (Fault.DNS, True)


def test_waiting_for_a_name_or_for_room_costs_no_time(connect, dns, site):
    dns.delays["good.test"] = 1.1
    fetcher = connect("curl", dns_servers=[dns.address], concurrency=2).fetcher
    for _ in range(6):
        fetcher.start(HttpRequest(at("good.test", site), 1, 99, allow_private=True))
    site.page("/", "ok", delay=0.05)
    results = finish(fetcher, 6)
    assert all(isinstance(one, HttpResponse) or one.fault is Fault.OURS for one in results)
    assert 1 <= site.most_open <= 2


def test_nothing_is_sent_after_a_long_stall(get, dns, site, monkeypatch):
    monkeypatch.setattr(blame, "LONGEST_STALL", 0.3)
    get.fetcher.start(HttpRequest(at("good.test", site), 30, 99, allow_private=True))
    time.sleep(0.4)
    assert finish(get.fetcher, 1)[0].fault is Fault.OURS
    assert not site.visits


@pytest.mark.parametrize("after_kill", [False, True])
def test_names_that_hang_leave_the_concurrency_to_healthy_sites(
    rig, dns, site, monkeypatch, after_kill
):
    monkeypatch.setattr(resolver, "LOOKUP_S", 3600)
    dead, healthy = ([f"{kind}{n}.test" for n in range(24)] for kind in ("dead", "healthy"))
    dns.names |= dict.fromkeys(dead, SILENT) | {name: ["127.0.0.1"] for name in healthy}
    concurrency = 16 if after_kill else 4
    rig.start(dns_servers=[dns.address], concurrency=concurrency, timeout=3600, patience=3600)
    if after_kill:
        with rig.redis.client() as redis:
            not_recovering = int(time.time() + 3600) * 1000
            redis.hset(f"spider:killed:{rig.job.id}", mapping={"limit": 4, "at": not_recovering})
    waiting = rig.submit(*(at(name, site) for name in dead))
    wait_for(lambda: set(dead) <= set(dns.asked))
    assert rig.crawl(*(at(name, site) for name in healthy)).fetched == 24
    assert rig.client.task(waiting).failed == 0
    assert site.most_open <= 4


@pytest.mark.parametrize("wrong", ["dns.test", "10.0.0.1:0", "10.0.0.1:99999", "[::1]:", ":53"])
def test_a_dns_server_is_an_address(wrong):
    given = WorkerOptions(dns_servers=["10.0.0.2", "::1", "[::1]:5353"])
    assert given.dns_servers == ("10.0.0.2:53", "[::1]:53", "[::1]:5353")
    with pytest.raises(InputError, match="not an IP address"):
        WorkerOptions(dns_servers=[wrong])
