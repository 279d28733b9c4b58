import pytest
import trustme

from streamspider.config.fetchers import FETCHERS
from streamspider.config.settings import WorkerOptions
from streamspider.fetch.choose import fetch_once, open_fetcher
from streamspider.model import HttpRequest
from tests.support.webserver import WebServer


@pytest.fixture
def site():
    with WebServer() as server:
        yield server


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(authority):
    with authority.cert_pem.tempfile() as path:
        yield path


@pytest.fixture
def secure_site(authority):
    with WebServer(tls=authority) as server:
        yield server


@pytest.fixture(params=list(FETCHERS))
def kind(request):
    return request.param


@pytest.fixture
def connect(ca_file):
    """Opens a fetcher, and gives a function that fetches with it."""
    opened = []

    def connect(kind="requests", session=None, **options):
        options = WorkerOptions(**{"fetcher": kind, "ca_file": ca_file, **options})
        fetcher = open_fetcher(options, session)
        opened.append(fetcher)

        def get(url, timeout=20, max_bytes=2**20, allow_private=True, **rest):
            request = HttpRequest(url, timeout, max_bytes, allow_private=allow_private, **rest)
            return fetch_once(fetcher, request)

        get.fetcher = fetcher
        return get

    yield connect
    for fetcher in opened:
        fetcher.close()


@pytest.fixture
def get(connect, kind):
    return connect(kind)
