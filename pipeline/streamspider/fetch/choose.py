"""Build the fetcher that the options ask for."""

from __future__ import annotations

import os
import pkgutil
import ssl
from typing import TYPE_CHECKING, overload

import certifi

from streamspider.config.fetchers import FETCHERS
from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.fetch.dns.fetcher import ResolvingFetcher
from streamspider.fetch.protocol import Fetcher
from streamspider.fetch.proxy.addresses import read_proxies
from streamspider.model import Failure, HttpRequest, HttpResponse

if TYPE_CHECKING:
    import requests


@overload
def open_fetcher(options: WorkerOptions) -> ResolvingFetcher: ...
@overload
def open_fetcher(options: WorkerOptions, session: requests.Session | None) -> Fetcher: ...
def open_fetcher(options: WorkerOptions, session: requests.Session | None = None) -> Fetcher:
    """A session forces the requests fetcher. Raises InputError for bad proxies or CA file."""
    proxies = read_proxies(options)
    ca_file = _ca_file(options)
    make = pkgutil.resolve_name(FETCHERS[options.fetcher if session is None else "requests"])
    fetcher: Fetcher = make(options, ca_file, *([] if session is None else [session]))
    if proxies:
        from streamspider.fetch.proxy.pool import ProxyPool

        fetcher = ProxyPool(fetcher, proxies, ca_file, options.patience)
    elif session is not None:
        return fetcher  # its own adapters and proxies decide what a name means
    return ResolvingFetcher(fetcher, options, proxied=bool(proxies))


def fetch_once(fetcher: Fetcher, request: HttpRequest) -> HttpResponse | Failure:
    """Waits for one request, on a fetcher that has no other open."""
    fetcher.start(request)
    while True:
        for finished, result in fetcher.poll(1.0):
            if finished is request:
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
