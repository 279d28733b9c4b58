"""`doctor`: one line for each thing that a crawl needs. It installs nothing."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import requests

from streamspider.cli.inputs import backend_of
from streamspider.cli.terminal import show
from streamspider.config.settings import JOB_NAME, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.control.machine import check_store, full_disks
from streamspider.errors import InputError, StoreLostError, StreamspiderError
from streamspider.fetch.connections import descriptor_warning
from streamspider.local.programs import find_program, java_version
from streamspider.store.engines import describe, parse_url

Finding = tuple[Literal["ok", "warning", "problem"], str, str]  # level, subject, text

_ENDED = ("FINISHED", "CANCELED", "FAILED")
_TIMEOUT_S = 5


def doctor(flags: Namespace) -> int:
    cluster = flags.flink and _rest_address(flags.flink)
    with backend_of(flags) as backend:
        checks: dict[str, Callable[[], Iterator[Finding]]] = {
            "Java": lambda: _java(needed=not cluster),
            "Browser": lambda: _browser(WorkerOptions(browser=_named_browser(flags))),
            "Machine": lambda: _machine(backend),
            "Store": lambda: _store(backend),
            "Redis": lambda: _redis(backend, expects_workers=bool(cluster)),
        }
        if cluster:
            checks["Flink"] = lambda: _cluster(cluster)
        levels = []
        for level, subject, text in _findings(checks):
            show(f"{level:<8} {subject:<13} {text}")
            levels.append(level)
    return int("problem" in levels)


def _findings(checks: dict[str, Callable[[], Iterator[Finding]]]) -> Iterator[Finding]:
    for subject, check in checks.items():
        try:
            yield from check()
        except StreamspiderError as error:
            yield "problem", subject, str(error)


def _java(needed: bool) -> Iterator[Finding]:
    if java := find_program("java"):
        yield "ok", "Java", f"{java_version(java)} at {java}"
    else:
        step = "put one on PATH, or let `streamspider crawl` or `run` install one"
        yield "problem" if needed else "warning", "Java", f"there is no Java 11 to 21: {step}"


def _named_browser(flags: Namespace) -> str:
    return str(WorkerOptions.given(flags).get("browser", ""))


def _browser(options: WorkerOptions) -> Iterator[Finding]:
    """Having none is no fault, unless one was named."""
    from streamspider.render.browser import check_browser, find_browser

    try:
        find_browser(options)
    except InputError as error:
        if options.browser:
            raise
        yield "warning", "Browser", f"only for --render: {error}"
        return
    try:
        browser, warnings = check_browser(options)
    except StreamspiderError as error:
        yield "problem" if options.browser else "warning", "Browser", str(error)
        return
    yield "ok", "Browser", f"{browser} draws a page"
    for warning in warnings:
        yield "warning", "Browser", warning


def _machine(backend: Backend) -> Iterator[Finding]:
    if warning := descriptor_warning(WorkerOptions().concurrency):
        yield "warning", "Open files", warning
    with suppress(InputError):  # a wrong store URL has its own line
        for warning in full_disks(backend):
            yield "problem", "Disk", warning


def _store(backend: Backend) -> Iterator[Finding]:
    url = parse_url(backend.location.store_url)
    if backend.location.redis or (backend.location.folder / "redis").is_dir():
        try:
            check_store(backend)
        except StoreLostError:
            raise
        except StreamspiderError:
            pass  # the checks that follow name it
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").exists():
        yield "warning", "Store", f"{url.database} is not there yet: the first crawl makes it"
        return
    backend.store.check()
    yield "ok", "Store", f"{describe(url)} answers"


def _redis(backend: Backend, expects_workers: bool) -> Iterator[Finding]:
    if not backend.location.redis:
        if not (program := find_program("redis-server")):
            raise StreamspiderError(
                "there is no redis-server 7.0 or later: put one on PATH, give --redis URL, "
                "or let `streamspider crawl` or `run` install one"
            )
        if not (backend.location.folder / "redis").is_dir():
            yield "ok", "Redis", f"{program} will be started by the first crawl"
            if expects_workers:
                yield "problem", "Workers", "they cannot be seen: give the cluster job's --redis"
            return
    # Connecting refuses an old version, a Redis Cluster and a policy that evicts.
    info = backend.frontier.info("default")
    yield "ok", "Redis", f"{info['redis_version']} at {backend.frontier.address}"
    yield _persistence(info)
    yield _memory(info, backend.frontier.overview.full_message())
    yield from _retention(backend)
    yield _workers(backend, expects_workers)
    jobs = {worker.job for worker in backend.frontier.overview.workers()}
    if limit := backend.frontier.notes.limit(jobs):
        yield "warning", "Workers", limit


def _persistence(info: dict[str, Any]) -> Finding:
    if not info["aof_enabled"]:
        step = "set `appendonly yes`"
        return "warning", "Persistence", f"a crash of Redis would lose queued URLs: {step}"
    if info["aof_last_write_status"] != "ok":
        return "problem", "Persistence", "Redis cannot write its append-only file: check its disk"
    return "ok", "Persistence", "an append-only file is kept"


def _memory(info: dict[str, Any], full: str | None) -> Finding:
    if full:
        return "problem", "Memory", full
    limit = f"of {info['maxmemory'] / 2**20:,.0f} MB" if info["maxmemory"] else "without a limit"
    used = f"{info['used_memory'] / 2**20:,.0f} MB used {limit}"
    return "ok", "Memory", f"{used}; the eviction policy is {info['maxmemory_policy']}"


def _retention(backend: Backend) -> Iterator[Finding]:
    if age := backend.frontier.notes.retention():
        yield "ok", "Retention", f"rounds that found nothing new are deleted after {age}"
    elif backend.frontier.schedules.listing():
        fault = "rounds that find nothing new are stored for ever"
        step = "`streamspider retention 30d` deletes old ones, and keeps all results"
        yield "warning", "Retention", f"{fault}: {step}"


def _workers(backend: Backend, expected: bool) -> Finding:
    overview = backend.frontier.overview
    workers = overview.workers()
    if waiting := next((worker.waiting for worker in workers if worker.waiting), None):
        return "problem", "Workers", f"they wait: {waiting}"
    if workers:
        return "ok", "Workers", f"{len(workers)} live"
    if expected:
        return "problem", "Workers", "none calls this Redis: check the job, and its --redis"
    totals, step = overview.totals(), "start `streamspider run`"
    if (
        totals["new_seeds"] + totals["new_domains"] + totals["inbox"]
        or any(task.state == "running" and task.pending for task in backend.frontier.tasks.live())
        or any(not repeat.paused for repeat in backend.frontier.schedules.listing())
    ):
        return "problem", "Workers", f"work is waiting, but none is running: {step}"
    return "warning", "Workers", f"none is running, and no work waits: {step} to take tasks"


def _rest_address(text: str) -> str:
    address = text if "://" in text else f"http://{text}"
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(query="", fragment="").geturl().rstrip("/")
    except ValueError:
        pass
    raise InputError("--flink: give the cluster's REST address, such as http://localhost:8081")


def _cluster(address: str) -> Iterator[Finding]:
    shown = re.sub(r"(?<=://).*@", "", address)
    try:
        overview, listing = _get(f"{address}/overview"), _get(f"{address}/jobs/overview")
        theirs, managers = overview["flink-version"], overview["taskmanagers"]
        slots = f"{overview['slots-available']} of {overview['slots-total']} slots free"
        jobs = [job for job in listing["jobs"] if job["name"] == JOB_NAME]
        jobs.sort(key=lambda job: (job["state"] not in _ENDED, job["start-time"]))
    except (requests.ConnectionError, requests.Timeout):
        raise StreamspiderError(
            f"{shown} does not answer: start the cluster, or check rest.bind-address"
        ) from None
    except (requests.RequestException, LookupError, TypeError):
        raise StreamspiderError(
            f"{shown} does not answer as Flink does: give its REST address, usually on port 8081"
        ) from None
    ours = version("apache-flink")
    if str(theirs).split(".")[:2] == ours.split(".")[:2]:
        yield "ok", "Flink", f"{theirs} at {shown}"
    else:
        yield "problem", "Flink", f"{shown} runs {theirs}: the job needs Flink {ours}"
    if managers:
        yield "ok", "TaskManagers", f"{managers}, with {slots}"
    else:
        yield "problem", "TaskManagers", "none has registered: start one with `taskmanager.sh`"
    yield _job(jobs[-1] if jobs else None, shown)


def _get(url: str) -> Any:
    answer = requests.get(url, timeout=_TIMEOUT_S)
    answer.raise_for_status()
    return answer.json()


def _job(job: dict[str, Any] | None, address: str) -> Finding:
    if job is None:
        return "problem", "Job", "there is none: submit it with `flink run -py jobs/crawl.py`"
    running, total = job["tasks"]["running"], job["tasks"]["total"]
    state = f"{job['jid']} is {job['state'].lower()}, with {running} of {total} subtasks running"
    if job["state"] == "RUNNING" and running == total:
        return "ok", "Job", state
    step = "submit it again" if job["state"] in _ENDED else "check for free slots"
    return "problem", "Job", f"{state}: {step}, and see its exceptions at {address}"
