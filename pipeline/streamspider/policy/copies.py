"""Which links of a copy would only lead to more copies. All its other links are followed."""

from __future__ import annotations

import re
from collections.abc import Iterable

_FREE_COPIES = 3
_LIST_MARK = re.compile(r"[,+|~]|%2C|%7C", re.IGNORECASE)


def looping_links(url: str, links: Iterable[str], copies: int) -> set[str]:
    """The links that lead deeper from a copy which offers the very steps that led to it.

    That is how relative links behave on a site that gives one page for every path. One such step
    may be chance, as at `/en/`, until the page has many `copies`.
    """
    folders = _folders(url)
    if len(folders) < 2:
        return set()
    parent = "/".join(folders[:-1]) + "/"
    deeper, steps = set(), set[str]()
    for link in links:
        if link.partition("://")[2].startswith(parent):
            theirs = _folders(link)
            if len(theirs) > len(folders):
                deeper.add(link)
                stays_inside = theirs[len(folders) - 1] == folders[-1]
                steps.update(theirs[len(folders) - (not stays_inside) :])
    needed = 1 if copies > _FREE_COPIES else 2
    return deeper if len(folders) > needed and steps.issuperset(folders[-needed:]) else set()


def filter_sets(url: str, canonical: str, links: Iterable[str]) -> dict[str, str]:
    """For each link that changes one filter of this page, its filters in a fixed order.

    The page says that it is a view of `canonical`, so one order of each set is enough.
    """
    path, base = url.partition("?")[0], canonical.partition("?")[0].rstrip("/")
    in_path = base.count("/") > 2 and path.rstrip("/").startswith(base + "/")
    if not in_path and path.rstrip("/") != base:
        return {}
    own, sets = _filters(url, base), {}
    for link in links:
        if link.startswith(base + "/" if in_path else path + "?"):
            filters = _filters(link, base)
            if len(filters) > 1 and len(set(filters).symmetric_difference(own)) <= 2:
                sets[link] = " ".join([base, *sorted(filters)])
    return sets


def _folders(url: str) -> list[str]:
    """The host, and then each folder of the path."""
    return url.partition("://")[2].partition("?")[0].split("/")[:-1]


def _filters(url: str, base: str) -> list[str]:
    """A bare number keeps its place: `/3/7` may be page 7 of group 3."""
    path, _, query = url[len(base) :].partition("?")
    segments = filter(None, path.split("/"))
    filters = [f"/{at}/{one}" if one.isdigit() else f"/{one}" for at, one in enumerate(segments)]
    for parameter in filter(None, query.split("&")):
        name, _, value = parameter.partition("=")
        filters += (f"{name}={one}" for one in _LIST_MARK.split(value))
    return filters
