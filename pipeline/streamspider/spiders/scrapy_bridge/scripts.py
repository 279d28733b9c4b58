"""Spider files that are also scripts, and so start Scrapy's own engine."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, wraps
from typing import Any

from scrapy import cmdline
from scrapy.crawler import CrawlerRunnerBase

from streamspider.errors import InputError
from streamspider.spiders.modules import is_loading

_PROJECTS_OWN = r"\s*(?:settings *= *)?(?:get_project_settings\(\))?\s*\)"
_GIVES_SETTINGS = re.compile(rf"(?m)^[^#\n]*Crawler(?:Process|Runner)\((?!{_PROJECTS_OWN})")
_GIVES_ARGUMENTS = re.compile(r"(?m)^[^#\n]*(?:process|runner)\.crawl\([\w.\s\"']+,\s*[\w*]")


@cache
def guard_engine() -> None:
    """So that loading a file never runs a crawl of Scrapy's, which would keep no delay of ours."""
    CrawlerRunnerBase.__init__ = _guarded(CrawlerRunnerBase.__init__)  # type: ignore[method-assign]
    cmdline.execute = _guarded(cmdline.execute)


def script_warnings(text: str) -> Iterator[str]:
    if _GIVES_SETTINGS.search(text):
        yield "settings given to CrawlerProcess have no effect: put them in custom_settings"
    if _GIVES_ARGUMENTS.search(text):
        yield "arguments given to process.crawl() have no effect: give them with -a NAME=VALUE"


def _guarded(start: Callable[..., None]) -> Callable[..., None]:
    @wraps(start)
    def guarded(*arguments: Any, **keywords: Any) -> None:
        if is_loading.get():
            raise InputError(
                "this starts Scrapy's own engine whenever the file is loaded; "
                'put that part under if __name__ == "__main__":'
            )
        start(*arguments, **keywords)

    return guarded
