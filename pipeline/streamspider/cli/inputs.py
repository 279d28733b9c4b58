"""From flags to what commands work with."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator

from streamspider.cli.terminal import say
from streamspider.client import Client
from streamspider.config.settings import Location
from streamspider.control.backend import Backend
from streamspider.errors import InputError
from streamspider.model import Seed


def backend_of(flags: Namespace, create: bool = False) -> Backend:
    return Backend(Location.from_flags(flags), create)


def client_of(flags: Namespace, create: bool = False) -> Client:
    return Client(data=flags.data, redis=flags.redis, store=flags.store, create=create)


def has_seeds(flags: Namespace) -> bool:
    return bool(flags.urls or flags.keyword or flags.seeds)


def seeds_of(flags: Namespace) -> Iterator[Seed]:
    """A bad argument is an error. Bad lines of a file are reported, and the good ones go on."""
    from streamspider.parse.seeds import read_seeds
    from streamspider.parse.urls import seed_url

    if not has_seeds(flags):
        raise InputError("there is nothing to crawl: give a URL, or --seeds FILE")
    for word in flags.urls:
        if (word.endswith(".py") and os.path.isfile(word)) or (
            word.isidentifier() and os.path.isfile("scrapy.cfg")
        ):
            raise InputError(
                f'"{word}" is not an http(s) address: for a spider, give --spider {word}'
            )
    yield from [Seed(seed_url(url, routes=True)) for url in flags.urls]
    yield from (Seed(keyword=keyword) for keyword in flags.keyword)
    if flags.seeds:
        yield from read_seeds(flags.seeds, say)


def private_hosts(urls: Iterable[str], hosts: Iterable[str] = ()) -> tuple[str, ...]:
    """Whoever types a private address means it, so those hosts are let through the guard."""
    from streamspider.fetch.guard import is_private_host
    from streamspider.parse.urls import host_of

    return tuple(sorted(filter(is_private_host, {*hosts, *map(host_of, filter(None, urls))})))
