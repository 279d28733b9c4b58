"""Build the fetcher that the options ask for."""

from __future__ import annotations

import os
import ssl
from typing import TYPE_CHECKING

import certifi

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.fetch.protocol import Fetcher
from streamspider.fetch.proxy.addresses import read_proxies
from streamspider.model import Failure, HttpRequest, HttpResponse

if TYPE_CHECKING:
    import requests


def open_fetcher(options: WorkerOptions, session: requests.Session | None = None) -> Fetcher:
    """A session forces the requests fetcher. Raises InputError for bad proxies or CA file."""
    proxies = read_proxies(options)
    ca_file = _ca_file(options)
    fetcher: Fetcher
    if session is not None or options.fetcher == "requests":
        from streamspider.fetch.requests.fetcher import RequestsFetcher

        fetcher = RequestsFetcher(options, ca_file, session)
    else:
        from streamspider.fetch.curl.fetcher import CurlFetcher

        fetcher = CurlFetcher(options, ca_file)
    if proxies:
        from streamspider.fetch.proxy.pool import ProxyPool

        fetcher = ProxyPool(fetcher, proxies, ca_file, options.patience)
    return fetcher


def fetch_once(fetcher: Fetcher, call: HttpRequest) -> HttpResponse | Failure:
    """Waits for one call, on a fetcher that has no other open."""
    fetcher.start(call)
    while True:
        for finished, result in fetcher.poll(1.0):
            if finished is call:
                return result


def _ca_file(options: WorkerOptions) -> str:
    if not options.ca_file:
        return certifi.where()
    path = os.path.expanduser(options.ca_file)
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        cause = "holds no certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise InputError(f"--ca-file: {path} {cause}; give a file in PEM format") from None
    return path
