"""A task's scope is a set of marks. A URL is in scope if the set has any of the URL's marks."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from streamspider.model import Entry
from streamspider.parse.domains import top_domain
from streamspider.parse.urls import by_origin, host_of, place_of


def seed_marks(url: str, scope: str) -> list[str]:
    """What a submitted URL adds."""
    host = host_of(url)
    if scope == "site":
        return [_bare(host)]
    if scope == "domain":
        return [top_domain(host)]
    return [_bare(host) + _folder(url)] if scope == "prefix" else []


def redirect_marks(url: str, scope: str) -> list[str]:
    """What the target of a seed's redirect adds: its host alone, without subdomains."""
    return seed_marks(url, scope) if scope in ("prefix", "any") else ["=" + host_of(url)]


def of_redirected_seed(entry: Entry, scope: str) -> set[str]:
    """The scope of a task with one seed, whose redirects, if any, have led to this entry."""
    first, *targets = (name.rpartition(" ")[2] for name in (*entry.chain, entry.request.url))
    return set(seed_marks(first, scope)).union(*(redirect_marks(url, scope) for url in targets))


def home_mark(domain: str) -> str:
    """Marks a seed's top domain, the only kind that is sent the task's credentials."""
    return "@" + domain


def domain_of_mark(mark: str) -> str:
    return top_domain(mark.lstrip("=@").partition("/")[0])


def marks_of(url: str, scope: str) -> tuple[str, ...]:
    if scope == "any":
        return ()
    host = host_of(url)
    if scope == "prefix":
        path = place_of(url).partition("?")[0] + "/"
        return tuple(_bare(host) + path[: at + 1] for at, char in enumerate(path) if char == "/")
    return _host_marks(host, scope)


def marks_of_all(urls: Iterable[str], scope: str) -> set[str]:
    telling = urls if scope == "prefix" else (run[0] for run in by_origin(urls))
    return {mark for url in telling for mark in marks_of(url, scope)}


def all_marks_of(url: str) -> list[str]:
    """Under any kind of scope."""
    return [mark for scope in ("site", "domain", "prefix") for mark in marks_of(url, scope)]


@lru_cache(maxsize=4096)
def _host_marks(host: str, scope: str) -> tuple[str, ...]:
    domain = top_domain(host)
    if scope == "domain":
        return "=" + host, domain
    labels = host.split(".")
    parents = range(len(labels) - domain.count("."))
    return "=" + host, *(".".join(labels[start:]) for start in parents)


def _bare(host: str) -> str:
    return host if host == top_domain(host) else host.removeprefix("www.")


def _folder(url: str) -> str:
    """A last segment without a dot, as in `/docs`, counts as a folder."""
    folder, _, name = place_of(url).partition("?")[0].rpartition("/")
    return f"{folder}/{name}/" if name and "." not in name else f"{folder}/"
