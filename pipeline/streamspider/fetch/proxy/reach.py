"""Tell a dead site from a proxy that answers but reaches nothing."""

from __future__ import annotations

import time
from collections.abc import Sequence

import pycurl
from cachetools import FIFOCache

from streamspider.fetch.proxy import probe as proxy_probe
from streamspider.model import HttpResponse
from streamspider.parse.urls import host_of, origin_of

_WITNESSES = 3
# With too few witnesses to tell, the proxy is suspected for this many times `--patience`.
_DOUBT_PATIENCE = 5
# A proxy that allows no tunnel to this port shows nothing, so it is taken to work.
_NOT_ALLOWED = (400, 403, 405)


class Witnesses:
    """The sites that answered last. A proxy that reaches none of them is itself at fault."""

    def __init__(self, patience: float) -> None:
        self._origins: FIFOCache[str, str] = FIFOCache(_WITNESSES)  # by host, the latest last
        self.origins: tuple[str, ...] = ()  # the latest first; other threads read it
        self._longest_doubt = _DOUBT_PATIENCE * patience
        self._doubted_since: float | None = None

    def answered(self, url: str, response: HttpResponse) -> None:
        host = host_of(url)
        self._origins.pop(host, None)
        if response.status != 429 and response.status < 500:
            self._origins[host] = origin_of(url)
        self.origins = tuple(self._origins.values())[::-1]
        self.reached()

    def reached(self) -> None:
        self._doubted_since = None

    def blame_the_proxy(self) -> bool:
        """Whether it is the proxy's fault that it reached no witness.

        If there are only a few, all may be dead. So the proxy is then blamed only for a while, or
        their tasks would never end.
        """
        now = time.monotonic()
        self._doubted_since = self._doubted_since or now
        return len(self._origins) == _WITNESSES or now < self._doubted_since + self._longest_doubt


def reaches_any(proxy: str, origins: Sequence[str], ca_file: str) -> bool:
    """Blocks. Opens a tunnel and closes it: the site gets no request."""
    return any(_reaches(proxy, origin, ca_file) for origin in origins)


def _reaches(proxy: str, origin: str, ca_file: str) -> bool:
    scheme, _, address = origin.partition("://")
    if scheme == "https" and address == host_of(origin):
        address += ":443"
    handle = pycurl.Curl()
    try:
        handle.setopt(pycurl.URL, f"http://{address}/")  # no TLS inside the tunnel
        handle.setopt(pycurl.PROXY, proxy)
        handle.setopt(pycurl.NOPROXY, "")
        handle.setopt(pycurl.PROXY_CAINFO, ca_file)
        handle.setopt(pycurl.HTTPPROXYTUNNEL, 1)
        handle.setopt(pycurl.CONNECT_ONLY, 1)
        handle.setopt(pycurl.NOSIGNAL, 1)
        handle.setopt(pycurl.TIMEOUT_MS, round(proxy_probe.PROBE_TIMEOUT * 1000))
        handle.perform()
    except pycurl.error:
        return handle.getinfo(pycurl.HTTP_CONNECTCODE) in _NOT_ALLOWED
    else:
        return True
    finally:
        handle.close()
