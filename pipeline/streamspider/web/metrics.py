"""Prometheus metrics, read from Redis at each scrape: any dashboard gives the whole cluster's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from streamspider.control.backend import Backend
from streamspider.control.health import with_health
from streamspider.errors import UnavailableError
from streamspider.frontier import REJECTED_STREAM
from streamspider.model import DEFAULT_TASK
from streamspider.plugins import hooks
from streamspider.web.context import Crawl

_OVERDUE_S = 60

router = APIRouter(tags=["metrics"])


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(crawl: Crawl) -> PlainTextResponse:
    """In Prometheus's text format. It answers also while Redis or the store is down."""
    text = generate_latest(_CrawlCollector(crawl.backend))
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


class _CrawlCollector(Collector):
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[Metric]:
        found: list[Metric] = []
        store_up = False
        with suppress(UnavailableError):
            found = [*_of_frontier(self._backend), *_of_tasks(self._backend)]
            found += _of_outcomes(self._backend)
            for of_plugin in hooks("metrics"):
                found += of_plugin(self._backend)
        with suppress(UnavailableError):
            self._backend.store.check()
            store_up = True
        yield gauge("redis_up", "Whether Redis answers.", bool(found))
        yield gauge("store_up", "Whether the SQL store answers.", store_up)
        yield from found


def _of_frontier(backend: Backend) -> Iterator[Metric]:
    overview = backend.frontier.overview
    totals, workers = overview.totals(), overview.workers()
    for name, total, help in (
        ("pages_fetched", "fetched", "Pages fetched, redirects included."),
        ("pages_failed", "failed", "Pages that failed for good."),
        ("tries_failed", "failed_tries", "Requests that failed without failing a page."),
        ("items", "items", "Items and articles kept."),
    ):
        yield CounterMetricFamily(f"streamspider_{name}", help, totals[total])
    waiting = sum(bool(worker.waiting) for worker in workers)
    memory = backend.frontier.info("memory")
    yield gauge("workers", "Live workers.", len(workers))
    yield gauge("workers_waiting", "Workers that wait for the store or for Redis.", waiting)
    yield gauge("leases", "Leases that workers hold.", totals["leases"])
    yield gauge("domains_waiting", "Domains that wait for their turn.", totals["domains"])
    troubled = overview.troubled()
    yield gauge("domains_troubled", "Blocked or unreachable domains that have work.", troubled)
    yield gauge("rejected", f"Entries set aside in {REJECTED_STREAM}.", totals["rejected"])
    yield gauge("redis_full", "Whether Redis is out of room.", bool(overview.full_message()))
    yield gauge("redis_used_bytes", "Memory that Redis uses.", memory["used_memory"])
    yield gauge("redis_max_bytes", "Its maxmemory; 0 if it has none.", memory["maxmemory"])


def _of_tasks(backend: Backend) -> Iterator[Metric]:
    """No label holds a task or a domain, of which there may be any number."""
    tasks = backend.frontier.tasks
    # The task `default` runs for ever, so it counts only while it has work.
    live = [
        task
        for task in tasks.live()
        if not task.finished_at and (task.id != DEFAULT_TASK or task.pending)
    ]
    states: Counter[str] = Counter(task.state for task in live)
    queues = Counter(task.queue for task in live)
    yield gauge("requests_pending", "Requests not yet done.", sum(one.pending for one in live))
    by_state = {state: states[state] for state in ("queued", "running", "paused")}
    yield _gauges("tasks", "Unfinished tasks.", "state", by_state)
    verdicts = [one.health for one in with_health(backend.frontier, live) if one.health]
    healths: Counter[str] = Counter(one.state for one in verdicts)
    by_health = {state: healths[state] for state in ("progressing", "waiting", "stuck")}
    yield _gauges("task_health", "Unfinished tasks by their health.", "health", by_health)
    warned = sum(bool(one.warnings) for one in verdicts)
    yield gauge("tasks_warned", "Unfinished tasks that have a warning.", warned)
    by_queue = {name: queues[name] for name in backend.frontier.queues.names()}
    yield _gauges("queue_tasks", "Unfinished tasks in a queue.", "queue", by_queue)


def _of_outcomes(backend: Backend) -> Iterator[Metric]:
    frontier = backend.frontier
    help = "Tasks that have ended with a warning of this kind."
    family = CounterMetricFamily("streamspider_task_warnings", help, labels=["kind"])
    for kind, total in frontier.activities.warning_totals().items():
        family.add_metric([kind], total)
    yield family
    due = frontier.schedules.listing(due_by=frontier.now() - _OVERDUE_S)
    overdue = sum(not one.paused for one in due)
    yield gauge("rounds_overdue", "Repeating tasks whose next round is late.", overdue)


def gauge(name: str, help: str, value: float) -> Metric:
    return GaugeMetricFamily(f"streamspider_{name}", help, float(value))


def _gauges(name: str, help: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"streamspider_{name}", help, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
