"""`try`: one page through a spider, without Flink or Redis."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from streamspider.cli.inputs import private_hosts
from streamspider.cli.job import catalog_of, with_code, worker_options
from streamspider.cli.terminal import say, show, show_json
from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions
from streamspider.errors import PageError, StreamspiderError
from streamspider.model import Request
from streamspider.parse.urls import seed_url
from streamspider.spiders.trial import try_url
from streamspider.worker.outcome import describe


def trial(flags: Namespace) -> int:
    worker, url = worker_options(flags), seed_url(flags.url)
    task, sources = with_code(TaskOptions.from_flags(flags), worker)
    task = replace(task, private_hosts=private_hosts([url]))
    catalog = catalog_of(sources, worker)
    try:
        harvest = try_url(url, catalog.handler(task), flags.stage, worker, task)
    except (StreamspiderError, PageError):
        raise
    except Exception as error:
        for line in describe(error).splitlines()[1:]:
            say(line)
        return 1
    requests = [
        *(Request(link, high=True) for link in harvest.high_links),
        *map(Request, harvest.low_links),
        *harvest.requests,
    ]
    is_high = any_of(task.high)
    links = {
        name: [one for one in requests if (one.high or is_high(one.url)) == high]
        for name, high in (("high", True), ("low", False))
    }
    items = [*harvest.items, *filter(None, [harvest.article])]
    if flags.json:
        urls = {name: [one.url for one in some] for name, some in links.items()}
        show_json({"title": harvest.title, "items": items, **urls})
        return 0
    show(f"Title: {harvest.title or '-'}")
    show(f"Items ({len(items)}):")
    for item in items:
        show_json(item, indent=None)
    for name, some in links.items():
        show(f"{name.capitalize()} links ({len(some)}):")
        for one in some:
            method = "" if one.method == "GET" else f"{one.method} "
            show(f"  {method}{one.url}{f'  -> {one.stage}' if one.stage else ''}")
    return 0
