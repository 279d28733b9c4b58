"""From flags to a job's configuration. Whatever could make the job fail is checked here."""

from __future__ import annotations

import os
import re
import secrets
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from streamspider.cli.main import guarded
from streamspider.cli.parser import job_parser
from streamspider.cli.terminal import say
from streamspider.config.settings import JobConfig, Location, TaskOptions, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.control.machine import other_store_warning, settle_store
from streamspider.errors import InputError, PageError, UnavailableError
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.proxy.addresses import read_proxies
from streamspider.flink.compat import exit_with
from streamspider.plugins import PLUGINS, RESERVED_NAMES, with_settled_spider

if TYPE_CHECKING:
    from streamspider.spiders.catalog import Catalog
    from streamspider.spiders.handler import Handler


def worker_options(flags: Namespace) -> WorkerOptions:
    """Files are read or found now, since workers run elsewhere."""
    worker = WorkerOptions.from_flags(flags)
    if ca_file := worker.ca_file:
        open_fetcher(WorkerOptions(ca_file=ca_file)).close()  # refuses a file that will not do
        ca_file = os.path.abspath(os.path.expanduser(ca_file))
    return replace(worker, proxies=read_proxies(worker), proxy_file="", ca_file=ca_file)


def need_browser(mode: str, worker: WorkerOptions) -> None:
    """Stops at once if every page would fail for want of one. `auto` may never need it."""
    if mode == "always":
        from streamspider.render.browser import find_browser

        find_browser(worker)


def with_handler(
    task: TaskOptions, worker: WorkerOptions, *, long_lived: bool = False
) -> tuple[TaskOptions, dict[str, str], Handler | None]:
    """The task with its spider's name in place of its file, and the user's source files.

    Also the spider's handler, unless no code of the user's is involved.
    """
    paths = [action.rpartition(":")[0] for action in worker.actions if ".py:" in action]
    if worker.spiders:
        if not os.path.isdir(os.path.expanduser(worker.spiders)):
            raise InputError(f"--spiders: {worker.spiders} is not a folder")
        paths.append(worker.spiders)
    if task.spider in PLUGINS and task.spider != TaskOptions.spider:
        _warn_of_namesake(task.spider)
    if not (paths or worker.actions or task.arguments) and task.spider in PLUGINS:
        return with_settled_spider(task, RESERVED_NAMES), {}, None

    from streamspider.spiders import loading

    if task.spider.endswith(".py"):
        paths.append(task.spider)
        task = replace(task, spider=loading.spider_name(task.spider))
    sources = loading.read_sources(paths)
    for action in worker.actions:
        loading.load_function(sources, action)
    catalog = catalog_of(sources, worker)
    is_known = task.spider in (*PLUGINS, *catalog.names())
    if not is_known and (file := loading.file_in_project(task.spider)):
        sources = loading.read_sources([*paths, file])
        catalog = catalog_of(sources, worker)
    if not catalog.problems:  # a file that does not load may be the one that is meant
        task = with_settled_spider(task, catalog.names())
    try:
        handler = catalog.handler(task)
    except PageError as error:
        raise InputError(f"--spider: {error}; or give a FILE.py") from None
    for warning in _warnings_of_all(catalog) if long_lived else handler.warnings:
        say(f"Warning: {warning}")
    running = catalog.names() if long_lived else [task.spider]
    if worker.workers > 1 and any(map(catalog.is_scrapys, running)):
        say(
            f"Warning: each of the {worker.workers} workers has its own instance of a Scrapy "
            "spider and its pipelines. They share nothing on self, and must not write to one file"
        )
    # The headers that it declares are not saved with the task, as they may be secret.
    return replace(task.with_declared(handler.options), headers=task.headers), sources, handler


def _warnings_of_all(catalog: Catalog) -> Iterator[str]:
    """What a project's spiders have in common is said once."""
    concerned: dict[str, list[str]] = {}
    for name in catalog.names():
        if name not in RESERVED_NAMES:
            for warning in catalog.handler(TaskOptions(spider=name)).warnings:
                concerned.setdefault(warning, []).append(name)
    for warning, names in concerned.items():
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        yield f"{', '.join(names[:3])}{more}: {warning}"


def _warn_of_namesake(name: str) -> None:
    from streamspider.spiders.projects import namesake

    if file := namesake(name):
        say(f'"{name}" is a built-in spider. For the Scrapy project\'s own, give --spider {file}')


def catalog_of(sources: dict[str, str], worker: WorkerOptions) -> Catalog:
    from streamspider.spiders.catalog import Catalog
    from streamspider.spiders.handler import Services

    return Catalog(sources, Services(worker.user_agent))


def job_config(backend: Backend, worker: WorkerOptions, sources: dict[str, str]) -> JobConfig:
    location = backend.location
    return JobConfig(
        id=secrets.token_hex(6),
        redis_url=backend.redis_url,
        store_url=_store_url(location),
        worker=worker,
        sources=sources,
    )


def _store_url(location: Location) -> str:
    if not location.store:
        return location.store_url  # absolute already, and SQLAlchemy is slow to import
    from streamspider.store.engines import anchored

    return anchored(location.store)


def long_lived_config(flags: Namespace, backend: Backend) -> JobConfig:
    worker = worker_options(flags)
    # URLs pushed by hand have the pushed domains as their scope.
    defaults = TaskOptions(**{"scope": "domain", **TaskOptions.given(flags)})
    defaults, sources, _ = with_handler(defaults, worker, long_lived=True)
    backend.frontier.now()
    if remark := settle_store(backend, flags.accept_store) or other_store_warning(backend):
        say(remark)
    backend.store.check()
    return replace(job_config(backend, worker, sources), defaults=defaults)


def submit_to_cluster(arguments: Sequence[str] | None = None) -> None:
    """All of `jobs/crawl.py`."""
    try:
        flags = job_parser().parse_args(arguments)
    except SystemExit as end:
        exit_with(2 if end.code else 0)

    def submit() -> None:
        from streamspider.flink.submit import submit_job

        _warn_of_secrets(flags)
        location = Location.from_flags(flags)
        if not location.redis:
            raise InputError("a cluster job needs a Redis that outlives this command: give --redis")
        with Backend(location) as backend:
            config = long_lived_config(flags, backend)
            if any("ITEM_PIPELINES" in text for text in config.sources.values()):
                say(
                    "Warning: item pipelines run on the cluster's machines. Give FILES_STORE, and "
                    "any file that they write, an absolute path on a shared disk"
                )
            backend.frontier.job.note_state("starting")
            try:
                submit_job(config)
            except BaseException:
                with suppress(UnavailableError):
                    backend.frontier.job.note_state("stopped")
                raise

    if status := guarded(submit):
        exit_with(status)


def _warn_of_secrets(flags: Namespace) -> None:
    urls = {"REDIS": flags.redis, "STORE": flags.store, "PROXY": " ".join(flags.proxies or ())}
    names = [name for name, url in urls.items() if re.search("@|password=", url or "")]
    names += ["WEBHOOK_SECRET"] * bool(flags.webhook_secret)
    if variables := ", ".join(f"STREAMSPIDER_{name}" for name in names):
        say(f"Others can read the arguments of `flink run`: pass secrets in {variables} instead.")
