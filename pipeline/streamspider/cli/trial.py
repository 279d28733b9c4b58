"""`try`: one page through a spider, without Flink or Redis."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from streamspider.cli.desk import json_object, source_of, spider_of, spider_output_on_stderr
from streamspider.cli.job import need_browser, worker_options
from streamspider.cli.terminal import say, show, show_json
from streamspider.control.choices import shell_line
from streamspider.errors import InputError, PageError, StreamspiderError, describe
from streamspider.model import DROPPED, LEFT_OUT, SHELLS, Entry, Request, Seed
from streamspider.parse.urls import without_credentials
from streamspider.policy.rendering import mode_of, routed
from streamspider.spiders.extras import is_file
from streamspider.spiders.handler import Handler
from streamspider.spiders.saved import NO_URL, saved_response
from streamspider.spiders.trial import Trial, read_page, request_for, try_request, with_links


def trial(flags: Namespace) -> int:
    try:
        with spider_output_on_stderr():
            found = _run(flags)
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
    for name in found.parsed.counts:
        if name.startswith(SHELLS):
            warn(shell_line(name))
    if found.only_as_seed:
        say(
            "Warning: this page gives its item only as a seed. A crawl that finds it by a link "
            "keeps none, unless the site has a rule file that names it."
        )
    (_show_as_json if flags.json else _show)(found)
    return 0


def warn(warning: str) -> None:
    say(f"Warning: {warning}")


def _run(flags: Namespace) -> Trial:
    worker, (url, file) = worker_options(flags), source_of(flags)
    meta, context = json_object(flags.meta, "--meta"), json_object(flags.context, "--context")
    handler, task = spider_of(flags, worker, url)
    try:
        request = request_for(url or NO_URL, handler, flags.stage, meta, context)
        request = routed(handler.prepared(request), task)
        if not url or (handler.starts_itself and not (file or flags.stage)):
            first, seeds = _first_request(handler, Seed(url, meta=meta), flags.stage)
            first = replace(first, context={**first.context, **context})
            need_browser(mode_of(first, task), worker)
            return try_request(first, handler, worker, task, seeds, warn)
        if not file:
            need_browser(mode_of(request, task), worker)
            return try_request(request, handler, worker, task, warn=warn)
        entry = Entry(request, seed=True)
        found = read_page(handler, entry, saved_response(file, task.max_body), task)
        if target := found.parsed.refresh_to:
            say(f"This page only redirects, to {target}")
        return with_links(found, handler, entry, task)
    finally:
        handler.close("finished")


def _first_request(handler: Handler, seed: Seed, stage: str) -> tuple[Request, list[str]]:
    """Of a spider that starts itself, with the URLs of all its start requests."""
    if not handler.starts_itself:
        raise InputError("give a URL or a saved page: this spider has no start URLs of its own")
    if stage:
        raise InputError("with --stage, give the URL of a page for that stage")
    if not (requests := list(handler.start(seed))):
        raise PageError("the spider starts with no request")
    first, urls = requests[0], [one.url for one in requests]
    if urls != [seed.url]:
        others = f", the first of {len(urls):,} start requests" if len(urls) > 1 else ""
        say(f"Trying {without_credentials(first.url)}{others}")
    return replace(first, meta={**seed.meta, **first.meta}), urls


def _counted(found: Trial, prefix: str) -> dict[str, int]:
    counts = found.parsed.counts.items()
    return {name.removeprefix(prefix): count for name, count in counts if name.startswith(prefix)}


def _show_as_json(found: Trial) -> None:
    parsed, drawn = found.parsed, found.rendered
    show_json(
        {
            "title": parsed.title,
            "items": parsed.all_items,
            "high": [one.url for one in found.high],
            "low": [one.url for one in found.low],
            "dropped": found.dropped,
            "verdict": parsed.verdict and parsed.verdict.kind,
            "error": found.error,
            "left_out": _counted(found, LEFT_OUT),
            "dropped_items": _counted(found, DROPPED),
            "stop": parsed.stop or None,
            "auto": found.auto or None,
            "rendered": drawn
            and {
                "subrequests": drawn.subrequests,
                "refused": [one._asdict() for one in drawn.refused],
                "warning": drawn.warning or None,
            },
        }
    )


def _show(found: Trial) -> None:
    parsed = found.parsed
    show(f"Title: {parsed.title or '-'}")
    if found.error:
        show(f"Failed: {found.error} (the spider has asked to see failures)")
    if parsed.verdict:
        show(f"Verdict: {parsed.verdict.kind} ({parsed.verdict.reason})")
    if found.auto:
        show(f"Auto: {found.auto}")
    if drawn := found.rendered:
        show(f"Rendered, with {drawn.subrequests:,} subrequests")
        for url, reason in drawn.refused:
            show(f"  refused: {url}  ({reason})")
    show(f"Items ({len(parsed.all_items)}):")
    for item in parsed.all_items:
        show_json(item, indent=None)
    for name, some in ("High", found.high), ("Low", found.low):
        show(f"{name} links ({len(some)}):")
        for one in some:
            method = "" if one.method == "GET" else f"{one.method} "
            target = "  (a file)" if is_file(one) else f"  -> {one.stage}" if one.stage else ""
            show(f"  {method}{one.url}{target}")
    if found.dropped:
        show(f"Dropped links ({len(found.dropped)}):")
        for link in found.dropped:
            show(f"  {link.url}  ({link.reason})")
    for what, prefix in ("Requests left out", LEFT_OUT), ("Items dropped", DROPPED):
        for reason, count in _counted(found, prefix).items():
            show(f"{what} ({count:,}): {reason}")
    if parsed.stop:
        show(f"The spider ends its task here: {parsed.stop}")
