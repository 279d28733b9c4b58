"""The gauges for sites."""

from __future__ import annotations

from collections.abc import Iterator

from prometheus_client import Metric

from streamspider.control.backend import Backend
from streamspider.news.sites import site_statuses
from streamspider.web.metrics import gauge


def site_metrics(backend: Backend) -> Iterator[Metric]:
    sites = site_statuses(backend.frontier.schedules.listing())
    yield gauge("sites", "Sites that have rules.", len(sites))
    stale = sum(bool(site.warning) for site in sites)
    yield gauge("sites_stale", "Sites whose rules have stopped matching.", stale)
