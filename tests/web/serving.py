"""The dashboard on a free loopback port, and a small newspaper for it to crawl."""

import contextlib

import requests

from streamspider.cli.demo_site import demo_pages
from streamspider.config.settings import Location, WebOptions, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.web.server import address_of, listen, serving


class Dashboard(requests.Session):
    """A session whose paths are relative to the dashboard."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path.lstrip("/"), **{"timeout": 60, **options})

    def read(self, path, **params):
        return _json(self.get(path, params=params))

    def call(self, path, **body):
        return _json(self.post(path, json=body))


def _json(answer):
    assert answer.ok, answer.text
    return answer.json() if answer.content else None


@contextlib.contextmanager
def dashboard(rig, token="", allow_private=True):
    with (
        Backend(Location(redis=rig.redis.url, store=rig.store_url)) as backend,
        listen(WebOptions(port=0, token=token)) as listener,
        serving(listener, backend, WorkerOptions(allow_private=allow_private), token),
        Dashboard(address_of(listener)) as session,
    ):
        yield session


def publish_gazette(site):
    for path, html in demo_pages().items():
        site.page(path, html)
    site.page("/robots.txt", "User-agent: *\nDisallow: /staff/\n", content_type="text/plain")
    return site
