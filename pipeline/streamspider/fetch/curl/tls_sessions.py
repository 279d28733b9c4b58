"""Lets a new connection resume its site's TLS session, which spares both sides the certificates.

libcurl keeps the sessions of only 25 sites in one cache, so each site gets a cache of its own.
"""

from __future__ import annotations

import pycurl
from cachetools import LRUCache

from streamspider.model import HttpRequest
from streamspider.parse.urls import origin_of

MOST_SITES = 5000


class TlsSessions:
    def __init__(self) -> None:
        self._caches: LRUCache[tuple[str, str], pycurl.CurlShare] = LRUCache(MOST_SITES)

    def cache_for(self, request: HttpRequest) -> pycurl.CurlShare | None:
        if not request.url.startswith("https:"):
            return None
        # A session that came back through another proxy would tell the site that both are us.
        site = origin_of(request.url), request.proxy
        if (cache := self._caches.get(site)) is None:
            cache = self._caches[site] = pycurl.CurlShare()
            cache.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_SSL_SESSION)
        return cache
