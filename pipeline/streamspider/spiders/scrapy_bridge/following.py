"""Which of a callback's requests go to the frontier, and under which key."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import scrapy
from scrapy.http import Response

from streamspider.config.settings import TaskOptions
from streamspider.model import LEFT_OUT, Entry, Request
from streamspider.parse.routes import has_route
from streamspider.parse.urls import without_route
from streamspider.policy.left_out import REASONS
from streamspider.spiders.scrapy_bridge.incoming import inherited_from
from streamspider.spiders.scrapy_bridge.outgoing import Outgoing, unique_key
from streamspider.spiders.scrapy_bridge.sharing import shared_by

_REMEMBERED_REQUESTS = 200_000
_NAMES: dict[str | None, str] = {REASONS[rule]: rule for rule in ("offsite", "deep_limit")}


class Follower:
    """Drops the requests that this worker has made before, such as a site's navigation.

    It notes which page made each, so that a page which is parsed again makes them again.
    """

    def __init__(self, outgoing: Outgoing, options: TaskOptions, depth_limit: int) -> None:
        self._outgoing, self._max_depth = outgoing, options.max_depth
        self._depth_limit = depth_limit if options.max_depth is None else 0
        self._made_by: dict[int, int] = {}

    def follow(
        self,
        requests: Iterable[scrapy.Request],
        entry: Entry,
        parent: Response | None,
        depth: int,
        counts: Counter[str],
    ) -> tuple[list[Request], dict[str, list[str]]]:
        """Also the URLs left out, by rule. `depth` is the page's, as its spider sees it."""
        page, seed = identity(entry), repr(entry.request.meta)
        me, made_by = hash(page), self._made_by
        inherited = inherited_from(entry)
        made: set[int] = set()
        repeats: Counter[tuple[str, str, bytes]] = Counter()
        kept = []
        left_out: dict[str, list[str]] = {}
        for request in requests:
            link: str | None = request.url
            if "#" in request.url:
                link = (
                    self._outgoing.address(request, parent)
                    if has_route(request.url)
                    else without_route(request.url)
                )
            as_written = hash((link, request.method, request.body, seed))
            is_filtered = not request.dont_filter
            if is_filtered and (as_written in made or made_by.get(as_written, me) != me):
                continue
            url, key = self._outgoing.address(request, parent), ""
            reason = self._outgoing.refusal(request, url) or self._deepen(request, depth, entry)
            if reason or not url:
                counts[f"{LEFT_OUT}{reason}"] += 1
                if url:
                    left_out.setdefault(_NAMES.get(reason, "too_long"), []).append(url)
                continue
            if is_filtered:
                made.add(as_written)
            else:
                repeats[same := (url, request.method, request.body)] += 1
                key = unique_key(page, same, repeats[same])
            kept.append((request, url, key))
        shared = shared_by([request for request, _, _ in kept])
        found = [
            self._outgoing.convert(request, url, parent, key, {**inherited, **more})
            for (request, url, key), more in zip(kept, shared, strict=True)
        ]
        if self._max_depth is None or entry.depth < self._max_depth:
            if len(made_by) > _REMEMBERED_REQUESTS:
                made_by.clear()
            made_by.update(dict.fromkeys(made, me))
        return found, left_out

    def _deepen(self, request: scrapy.Request, parent_depth: int, entry: Entry) -> str | None:
        """Sets the request's depth, or says that it is too deep."""
        depth = 0 if request.meta.pop("depth_reset", False) else parent_depth + 1
        if self._depth_limit and depth > self._depth_limit:
            return REASONS["deep_limit"]
        request.meta["depth"] = depth
        if depth == entry.depth + 1:  # which the frontier knows
            del request.meta["depth"]
        return None


def identity(entry: Entry) -> tuple[str, str, bytes, str]:
    """The same each time that this entry is parsed."""
    request = entry.request
    return request.url, request.method, request.body, request.key
