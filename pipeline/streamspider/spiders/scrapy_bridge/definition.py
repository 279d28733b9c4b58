"""What a file and its project say of a Scrapy spider, before there is an instance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import scrapy
from scrapy.pipelines.media import MediaPipeline
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy.utils.spider import iter_spider_classes

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.plugins import RESERVED_NAMES
from streamspider.spiders.modules import Modules
from streamspider.spiders.scrapy_bridge.settings import declared_options, with_attributes

_PIPELINES = "ITEM_PIPELINES"


class Definition:
    def __init__(self, spider: type[scrapy.Spider], modules: Modules, file: str) -> None:
        self.spider, self.modules, self.file = spider, modules, file
        self.project_settings = Settings()
        if name := modules.manifest(file).get("settings"):
            self.project_settings.setmodule(modules.find(name, file) or name, priority="project")
        self.settings = self.project_settings.copy()  # with the spider's own
        spider.update_settings(self.settings)
        with_attributes(self.settings, spider)
        TaskOptions(**declared_options(self.settings))  # so that a wrong value is reported now
        self.pipeline_classes = self.pipelines(self.settings)
        self.has_files = any(
            isinstance(one, type) and issubclass(one, MediaPipeline)
            for one in self.pipeline_classes
        )

    def pipelines(self, settings: Settings) -> list[Any]:
        """Their classes, in order."""
        listed = settings.getwithbase(_PIPELINES).items()
        orders = {self._load(path): order for path, order in listed if order is not None}
        return sorted(orders, key=lambda pipeline: float(orders[pipeline]))

    def _load(self, path: Any) -> Any:
        if not isinstance(path, str):
            return path
        name, _, attribute = path.rpartition(".")
        is_own = name == "__main__" or f"{name}.py" == self.file.rpartition("/")[2]
        module = self.modules.load(self.file) if is_own else None
        module = module or self.modules.named(name) or self.modules.find(name, self.file)
        if module and not hasattr(module, attribute):
            raise InputError(f"{_PIPELINES} names {path}, which does not exist; check its name")
        return getattr(module, attribute) if module else load_object(path)


@dataclass(frozen=True, eq=False)
class ScrapyFile:
    """Its spiders share its variables, and so one thread."""

    spiders: dict[str, Definition]


def scrapy_file(modules: Modules, file: str) -> ScrapyFile | None:
    module = modules.load(file)
    chosen = getattr(module, "spider", None)
    if isinstance(chosen, type) and issubclass(chosen, scrapy.Spider):
        if not getattr(chosen, "name", None):
            raise InputError(f'the spider {chosen.__name__} has no name; add name = "…" to it')
        classes = [chosen]
    else:
        classes = list(dict.fromkeys(iter_spider_classes(module)))
    spiders: dict[str, Definition] = {}
    for spider in classes:
        name = f"scrapy-{spider.name}" if spider.name in RESERVED_NAMES else str(spider.name)
        if name in spiders and "name" in vars(spider):
            raise InputError(f'{file} repeats the spider name "{spider.name}"; rename it')
        spiders[name] = Definition(spider, modules, file)  # an heir takes over the name
    return ScrapyFile(spiders) if spiders else None
