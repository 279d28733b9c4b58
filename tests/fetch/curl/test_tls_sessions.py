"""A site that has closed its connection is spared a full handshake the next time."""

import ssl
from functools import cache

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.fetch.choose import fetch_once
from streamspider.fetch.curl import tls_sessions
from streamspider.fetch.curl.fetcher import CurlFetcher
from streamspider.model import Fault, HttpRequest
from tests.support.webserver import WebServer


@pytest.fixture
def farm(authority):
    """Any number of sites under one certificate. They close each connection."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("*.farm.test").configure_cert(tls)
    with WebServer(tls=tls) as server:
        server.page("/", "hello", headers={"Connection": "close"})
        server.resumed = lambda: tls.session_stats()["hits"]
        yield server


@pytest.fixture
def visit(farm, ca_file):
    """Without the fetcher that resolves names."""
    opened = cache(lambda: CurlFetcher(WorkerOptions(), ca_file))

    def visit(host):
        url = f"https://{host}:{farm.port}/"
        request = HttpRequest(url, 20, 1000, allow_private=True, addresses=("127.0.0.1",))
        return fetch_once(opened(), request)

    yield visit
    opened().close()


@pytest.mark.parametrize("sites", [40, pytest.param(5000, marks=pytest.mark.large)])
def test_each_of_many_sites_resumes_its_session(visit, farm, sites):
    for resumed in 0, sites, 2 * sites:
        assert {visit(f"{n}.farm.test").status for n in range(sites)} == {200}
        assert farm.resumed() == resumed


def test_the_site_that_was_left_longest_is_forgotten(visit, farm, monkeypatch):
    monkeypatch.setattr(tls_sessions, "MOST_SITES", 2)
    assert {visit(f"{name}.farm.test").status for name in "abacab"} == {200}
    assert farm.resumed() == 2


def test_a_session_does_not_vouch_for_another_name(visit):
    assert visit("a.farm.test").status == 200
    assert visit("a.other.test").fault == Fault.TLS
