"""The spiders that a job has: the built-in ones and those in its users' files."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError
from streamspider.plugins import PLUGINS, RESERVED_NAMES, hook, is_built_in
from streamspider.spiders.api import Spider
from streamspider.spiders.handler import Handler, Services
from streamspider.spiders.loading import names_of, spiders_of
from streamspider.spiders.modules import Modules
from streamspider.spiders.projects import files_to_run

if TYPE_CHECKING:
    from streamspider.spiders.scrapy_bridge.definition import ScrapyFile

log = logging.getLogger(__name__)

# Is given a file's name, and the function that runs the file. What that returns, if anything, is
# the `spider` of the file's handlers.
Loader = Callable[[str, Callable[[], Any]], Any]


class Catalog:
    def __init__(
        self, sources: Mapping[str, str], services: Services, load: Loader = lambda _, run: run()
    ) -> None:
        self._services = services
        self._spiders: dict[str, Spider | ScrapyFile] = {}
        self._name_of_file: dict[str, str] = {}
        self.problems: list[str] = []  # one for each file that could not be loaded
        for file in files_to_run(sources):
            # Spiders run side by side, so each has its own copy of the helpers that it imports.
            modules = Modules(sources, owner=file)
            try:
                if spider := load(file, partial(spiders_of, modules, file)):
                    self._add(spider, file)
            except InputError as error:
                self.problems.append(str(error))
                log.warning("%s is left out: %s", file, error)

    def names(self) -> list[str]:
        """A built-in spider that yields its name is left out: here that name is a user's."""
        return [*RESERVED_NAMES, *sorted(self._spiders)]

    def handler(self, options: TaskOptions) -> Handler:
        """A new handler for a task. Its `spider` is a name, or the path of a loaded file."""
        handler = self._make_handler(options)
        if options.with_declared(handler.options).render != "never":
            handler.shell_advice = ""
        return handler

    def _make_handler(self, options: TaskOptions) -> Handler:
        name = self._name_of_file.get(PurePath(options.spider).name, options.spider)
        overridden = options.built_in == "by default" and name in self._spiders
        if is_built_in(options) and not overridden and (make_handler := hook(name, "handler")):
            _refuse_arguments(name, options)
            handler: Handler = make_handler(options, self._services)
            return handler
        if name not in self._spiders:
            broken = "".join(f"; not loaded: {problem}" for problem in self.problems[:3])
            if name in PLUGINS:
                raise PageError(
                    f'this task is for your own spider "{name}", not the built-in one, '
                    f"and this job lacks it; start the job with --spiders DIR{broken}"
                )
            has = ", ".join(dict.fromkeys([*PLUGINS, *self.names()]))
            raise PageError(f'this job has no spider "{name}"; it has {has}{broken}')
        spider = self._spiders[name]
        if not isinstance(spider, Spider):
            from streamspider.spiders.scrapy_bridge.handler import ScrapyHandler

            return ScrapyHandler(spider, name, options, self._services)
        from streamspider.spiders.staged import StagedHandler  # imports requests

        _refuse_arguments(name, options)
        return StagedHandler(spider, options)

    def is_scrapys(self, name: str) -> bool:
        return name in self._spiders and not isinstance(self._spiders[name], Spider)

    def _add(self, spider: Spider | ScrapyFile, file: str) -> None:
        names = names_of(spider)
        for name in names:
            if name in self._spiders:
                raise InputError(f'{file} repeats the spider name "{name}"; rename it')
        self._spiders |= dict.fromkeys(names, spider)
        if len(names) == 1:
            self._name_of_file[PurePath(file).name] = names[0]


def _refuse_arguments(name: str, options: TaskOptions) -> None:
    if options.arguments:
        raise InputError(
            f'-a is for Scrapy spiders, and "{name}" is none; leave it out, and pass values '
            "in the seeds' metadata or in the spider's TOML file"
        )
