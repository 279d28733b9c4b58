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
    stale = sum(site.warning_kind == "rules" for site in sites)
    yield gauge("sites_stale", "Sites whose rules have stopped matching.", stale)
    failing = sum(site.warning_kind == "failing" for site in sites)
    yield gauge("sites_failing", "Sites whose last round could read few pages or none.", failing)
