"""What a long-lived job tells submitters, and its log, about its spiders."""

from __future__ import annotations

import logging

from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.errors import PageError
from streamspider.frontier import JobStatus
from streamspider.plugins import RESERVED_NAMES
from streamspider.spiders.catalog import Catalog

log = logging.getLogger(__name__)


def job_status(config: JobConfig, catalog: Catalog) -> JobStatus:
    """Also logs each spider's warnings."""
    need_seeds = []
    for name in (name for name in catalog.names() if name not in RESERVED_NAMES):
        try:
            handler = catalog.handler(TaskOptions(spider=name))
        except (PageError, ValueError):  # it may need a task's arguments
            continue
        need_seeds += [] if handler.starts_itself else [name]
        for warning in handler.warnings:
            log.warning('spider "%s": %s', name, warning)
    return JobStatus("running", catalog.names(), need_seeds, config.worker.accept_code)
