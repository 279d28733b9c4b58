"""`try`: one page through a spider, without Flink or Redis."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from streamspider.cli.inputs import private_hosts
from streamspider.cli.job import catalog_of, with_code, worker_options
from streamspider.cli.terminal import say, show, show_json
from streamspider.config.settings import TaskOptions
from streamspider.errors import PageError, StreamspiderError, describe
from streamspider.parse.urls import seed_url
from streamspider.spiders.trial import try_url


def trial(flags: Namespace) -> int:
    worker, url = worker_options(flags), seed_url(flags.url)
    task, sources = with_code(TaskOptions.from_flags(flags), worker)
    task = replace(task, private_hosts=private_hosts([url]))
    catalog = catalog_of(sources, worker)
    try:
        found = try_url(url, catalog.handler(task), flags.stage, worker, task)
    except StreamspiderError:
        raise
    except Exception as error:
        text = str(error) if isinstance(error, PageError) else describe(error)
        _, *traceback = text.splitlines() or [""]
        if not traceback or not traceback[0].startswith("Traceback"):
            raise
        for line in traceback:
            say(line)
        return 1
    links, title = {"high": found.high, "low": found.low}, found.parsed.title
    items, verdict = found.parsed.all_items, found.parsed.verdict
    if flags.json:
        urls = {name: [one.url for one in some] for name, some in links.items()}
        show_json(
            {
                "title": title,
                "items": items,
                **urls,
                "dropped": found.dropped,
                "verdict": verdict and verdict.kind,
            }
        )
        return 0
    show(f"Title: {title or '-'}")
    if verdict:
        show(f"Verdict: {verdict.kind} ({verdict.reason})")
    show(f"Items ({len(items)}):")
    for item in items:
        show_json(item, indent=None)
    for name, some in links.items():
        show(f"{name.capitalize()} links ({len(some)}):")
        for one in some:
            method = "" if one.method == "GET" else f"{one.method} "
            show(f"  {method}{one.url}{f'  -> {one.stage}' if one.stage else ''}")
    if found.dropped:
        show(f"Dropped links ({len(found.dropped)}):")
        for link in found.dropped:
            show(f"  {link.url}  ({link.reason})")
    return 0
