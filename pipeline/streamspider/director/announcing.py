"""What a long-lived job tells submitters, and its log, about its spiders."""

from __future__ import annotations

from contextlib import suppress

from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.errors import PageError
from streamspider.frontier import JobStatus
from streamspider.plugins import RESERVED_NAMES
from streamspider.worker.loaded_spiders import LoadedSpiders


def job_status(config: JobConfig, spiders: LoadedSpiders) -> JobStatus:
    """Also logs each spider's warnings."""
    names, need_seeds = spiders.catalog.names(), []
    for options in (TaskOptions(spider=name) for name in names if name not in RESERVED_NAMES):
        with suppress(PageError, ValueError):  # its tasks will say what is wrong
            handler = spiders.catalog.handler(options)
            if not handler.starts_itself:
                need_seeds.append(options.spider)
            spiders.log_warnings(options.spider, handler)
    return JobStatus("running", names, need_seeds, config.worker.accept_code)
