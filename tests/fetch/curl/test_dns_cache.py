import time

import pycurl

from streamspider.fetch.curl import fetcher as curl
from streamspider.fetch.curl import transfer as curl_transfer
from tests.support.waiting import wait_for


def test_an_address_is_reused_and_then_expires(connect, site, monkeypatch):
    monkeypatch.setattr(curl_transfer, "DNS_LIFETIME_S", 2)
    monkeypatch.setattr(curl, "_DNS_SWEEP_S", 0.2)
    site.page("/", "text", headers={"Connection": "close"})
    get, said = connect("curl"), []
    url = f"http://localhost:{site.port}/"
    started = time.monotonic()
    assert get(url).status == 200
    [transfer] = get.fetcher._idle
    transfer.handle.setopt(pycurl.VERBOSE, 1)
    transfer.handle.setopt(pycurl.DEBUGFUNCTION, lambda _, text: said.append(text))

    def came_from_the_cache():
        said.clear()
        assert get(url).status == 200
        return any(b"found in DNS cache" in text for text in said)

    assert came_from_the_cache()
    wait_for(lambda: not came_from_the_cache())
    assert time.monotonic() - started >= 2
