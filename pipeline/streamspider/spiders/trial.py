"""One page through a spider, without Flink or Redis."""

from __future__ import annotations

from dataclasses import replace

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError, PageError
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Entry, Parsed, Request
from streamspider.parse.urls import seed_url
from streamspider.spiders.handler import Blocked, Handler, Retry


def try_url(
    url: str, handler: Handler, stage: str, worker: WorkerOptions, task: TaskOptions
) -> Parsed:
    """Raises PageError where a crawl would fail or retry the page. "" is the first stage."""
    if stage and stage not in handler.stages:
        raise InputError(f'there is no stage "{stage}"; choose from {", ".join(handler.stages)}')
    is_first = stage in ("", next(iter(handler.stages)))
    request = Request(seed_url(url), "" if is_first else stage)
    headers = handler.extra_headers(Entry(request, seed=True))
    with PoliteFetcher(worker, task, handler.session()) as fetcher:
        fetched = fetcher.get(replace(request, headers=headers))
    if not 200 <= fetched.reply.status < 300:
        raise PageError(f"the site answered with status {fetched.reply.status}")
    entry = Entry(replace(request, url=fetched.url), seed=True)
    try:
        return handler.handle(entry, fetched.reply, fetched.body)
    except Retry as error:
        raise PageError(f"the spider asked for a retry: {str(error) or 'no reason'}") from None
    except Blocked as error:
        raise PageError(f"the spider reported a block: {str(error) or 'no reason'}") from None
