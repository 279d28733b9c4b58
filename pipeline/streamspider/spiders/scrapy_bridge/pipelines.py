"""A spider's item pipelines, in one worker."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from scrapy.exceptions import NotConfigured
from scrapy.pipelines.media import MediaPipeline
from scrapy.utils.deprecate import argument_is_required
from scrapy.utils.misc import build_from_crawler

from streamspider.spiders.scrapy_bridge.media import Media
from streamspider.spiders.scrapy_bridge.running import Running, settled


class Pipeline:
    def __init__(self, instance: Any, spider: object) -> None:
        self.instance, self.name = instance, type(instance).__name__
        self.media = Media(instance) if isinstance(instance, MediaPipeline) else None
        self._methods: dict[str, tuple[Callable[..., Any], tuple[object, ...]]] = {
            name: (method, (spider,) * argument_is_required(method, "spider"))
            for name in ("open_spider", "process_item", "close_spider")
            if (method := getattr(instance, name, None))
        }

    async def call(self, name: str, *item: Any) -> Any:
        """Older pipelines take the spider too. One that lacks the method passes the item on."""
        if name not in self._methods:
            return item[0] if item else None
        method, spider = self._methods[name]
        return await settled(method(*item, *spider), f"{self.name}.{name}()")


async def open_pipelines(running: Running) -> list[Pipeline]:
    pipelines = []
    for cls in running.definition.pipelines(running.settings):
        try:
            pipelines.append(Pipeline(build_from_crawler(cls, running.crawler), running.spider))
        except NotConfigured as error:
            running.log.warning(
                "%s is not run: %s", cls.__name__, str(error) or "it is not configured"
            )
    for pipeline in pipelines:
        await pipeline.call("open_spider")
    return pipelines


async def close_pipelines(running: Running, pipelines: list[Pipeline]) -> None:
    for pipeline in reversed(pipelines):
        try:
            await pipeline.call("close_spider")
        except Exception:
            running.log.exception("%s.close_spider() failed", pipeline.name)
