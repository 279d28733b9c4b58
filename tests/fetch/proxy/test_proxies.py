import os
import signal
import time

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.fetch.proxy import probe as proxy_probe
from streamspider.fetch.proxy.addresses import read_proxies
from streamspider.model import Failure, Fault
from tests.support.ports import free_port
from tests.support.proxies import PASSWORD, Proxy


@pytest.fixture(params=["http", "socks5"])
def proxy(request, tmp_path):
    with Proxy(request.param, tmp_path) as running:
        yield running


def until_reply(get, url):
    deadline = time.monotonic() + 30
    while isinstance(result := get(url), Failure):
        assert result.fault is Fault.OURS and time.monotonic() < deadline
        get.fetcher.poll(0.1)
    return result


def test_a_proxy_carries_http_and_https(connect, kind, proxy, site, secure_site):
    get = connect(kind, proxies=[proxy.url()])
    assert get(site.page("/a%2f?b", "plain")).raw == b"plain"
    assert get(secure_site.page("/", "safe")).raw == b"safe"
    assert get(site.page("/login", "", 401)).status == 401
    assert secure_site.visits[0].headers["Proxy-Authorization"] is None


@pytest.mark.parametrize("target", ["site", "secure_site"])
def test_a_wrong_password_is_our_fault(connect, kind, proxy, target, request, caplog):
    site = request.getfixturevalue(target)
    get = connect(kind, proxies=[proxy.url("wrongword")])
    for result in (get(site.url()), get(site.url())):
        assert result.fault is Fault.OURS and "password" in result.message
        assert "wrongword" not in result.message + caplog.text
    assert site.connections == 0


def test_a_proxy_that_dies_rests_and_comes_back(connect, kind, proxy, site, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    get, url = connect(kind, proxies=[proxy.url()]), site.page("/", "ok")
    assert get(url).status == 200
    proxy.stop()
    assert [get(url).fault for _ in range(3)] == [Fault.OURS] * 3
    assert len(site.visits) == 1
    proxy.start()
    assert until_reply(get, url).raw == b"ok"


def test_a_proxy_that_hangs_is_our_fault(connect, kind, proxy, site, monkeypatch):
    get, url = connect(kind, proxies=[proxy.url()]), site.page("/", "ok")
    assert get(url).status == 200
    monkeypatch.setattr(proxy_probe, "PROBE_TIMEOUT", 0.2)
    proxy.process.send_signal(signal.SIGSTOP)
    os.waitpid(proxy.process.pid, os.WUNTRACED)  # until all of its threads have stopped
    assert get(url, timeout=0.4).fault is Fault.OURS
    assert connect(kind, proxies=[proxy.url()])(url, timeout=3600).fault is Fault.OURS


def test_a_dead_site_is_not_the_proxys_fault(connect, kind, proxy, site):
    get = connect(kind, proxies=[proxy.url()])
    assert get(site.page("/witness", "ok")).status == 200
    assert get(f"https://127.0.0.1:{free_port()}/").fault is Fault.CONNECTION
    plain = get(f"http://127.0.0.1:{free_port()}/")
    assert plain.status >= 500 if proxy.kind == "http" else plain.fault is Fault.CONNECTION
    faults = (get(site.page("/", "", delay=30), timeout=0.4).fault for _ in range(5))
    assert Fault.TIMEOUT in faults
    assert site.count("/witness") == 1


def test_a_proxy_whose_upstream_is_down_is_our_fault(connect, kind, site, secure_site, tmp_path):
    with Proxy("socks5", tmp_path) as upstream, Proxy("http", tmp_path, upstream) as proxy:
        get, url = connect(kind, proxies=[proxy.url()]), site.page("/", "ok")
        assert get(site.page("/broken", "", 500)).status == 500
        assert get(url).status == 200
        upstream.stop()
        assert {get(url).fault, get(secure_site.url()).fault} == {Fault.OURS}
        upstream.start()
        assert until_reply(get, url).raw == b"ok"


def test_targets_are_guarded_though_the_proxy_is_exempt(connect, kind, proxy, site):
    url = site.page("/", "ok")
    get = connect(kind, proxies=[proxy.url()])
    assert get(url, allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert site.connections == 0
    assert connect(kind)(url, allow_private=False, proxy=proxy.url()).status == 200


def test_working_proxies_take_turns(connect, site, tmp_path):
    with Proxy("http", tmp_path) as one, Proxy("http", tmp_path) as two:
        get = connect("curl", proxies=[one.url(), two.url(), f"127.0.0.1:{free_port()}"])
        assert {get(site.page("/", "ok")).status for _ in range(30)} == {200}
    assert len({visit.headers["Via"] for visit in site.visits}) == 2


def test_a_file_is_read_as_people_keep_it(tmp_path):
    file = tmp_path / "proxies.txt"
    text = (
        "\ufeff# ours\r\n\r\nA.test:80 # x\r\nb.test:81:me:p@ss:#%41\r\nSOCKS5://me:a%40b@[::1]:9/"
    )
    file.write_bytes(text.encode())
    assert read_proxies(WorkerOptions(proxies=["http://a.test:80"], proxy_file=file)) == (
        "http://a.test:80",
        "http://me:p%40ss%3A%23%2541@b.test:81",
        "socks5h://me:a%40b@[::1]:9",
    )


@pytest.mark.parametrize(
    ("text", "cause"), [(f"a:1\nftp://u:{PASSWORD}@a:1\na:99999", "lines 2, 3"), ("#", "no proxy")]
)
def test_a_bad_file_is_refused_without_its_passwords(tmp_path, text, cause):
    (tmp_path / "p").write_text(text)
    with pytest.raises(InputError, match=cause) as caught:
        read_proxies(WorkerOptions(proxy_file=tmp_path / "p"))
    assert PASSWORD not in str(caught.value)
