"""Users' Python files. They are read where a job is submitted, and travel with it as text."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from streamspider.errors import InputError
from streamspider.spiders import projects
from streamspider.spiders.api import Spider
from streamspider.spiders.modules import Modules
from streamspider.spiders.source_files import add_file

if TYPE_CHECKING:
    from streamspider.spiders.scrapy_bridge.definition import ScrapyFile

log = logging.getLogger(__name__)


def read_sources(paths: str | Path | Iterable[str | Path]) -> dict[str, str]:
    """File name to text, for Python files or folders of them.

    With NAME.py come NAME.toml and the modules beside it that it imports. With a file of a Scrapy
    project comes the project's code, under names that begin with the project's folder.
    """
    sources: dict[str, str] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(os.path.expanduser(given))
        project = projects.around(path)
        if not path.is_dir():
            _add(path, project, sources)
            continue
        for file in project.files_in(path) if project else sorted(path.glob("[!.]*.py")):
            try:
                _add(file, project, sources)
            except InputError as error:
                log.warning("%s", error)
    return sources


def spider_name(path: str | Path) -> str:
    """Runs the file, so that any mistake in it is reported now."""
    found = None
    if str(path).endswith(".py"):
        sources = read_sources(path)
        file = projects.source_name(sources, path)
        found = spiders_of(Modules(sources, file), file)
    if found is None:
        raise InputError(f'{path} defines no spider; add spider = Spider("name") to a .py file')
    if len(names := names_of(found)) > 1:
        raise InputError(
            f"{path} defines several spiders; choose one of {', '.join(names)} with "
            f"--spiders {Path(path).parent} --spider NAME"
        )
    return names[0]


def file_in_project(name: str) -> Path | None:
    """Where the Scrapy project around the working folder defines this spider, if there is one."""
    if not (project := projects.around(Path.cwd())):
        return None
    files: dict[str, list[Path]] = {}
    problems = []
    for path in project.spider_files():
        file = project.source_name(path)
        try:
            found = spiders_of(project.modules, file)
        except InputError as error:
            problems.append(str(error))
            continue
        for one in names_of(found) if found else ():
            files.setdefault(one, []).append(path)
    if name not in files:
        broken = "".join(f"; not loaded: {problem}" for problem in [*dict.fromkeys(problems)][:3])
        has = ", ".join(sorted(files)) or "none"
        raise InputError(
            f'the Scrapy project in {project.root} has no spider "{name}"; it has {has}{broken}'
        )
    if len(files[name]) > 1:
        both = " and ".join(str(path.relative_to(project.root)) for path in files[name])
        raise InputError(f'{both} name their spider "{name}"; give one of the files instead')
    return files[name][0]


def spiders_of(modules: Modules, file: str) -> Spider | ScrapyFile | None:
    """Runs the file. It may define one spider of ours, or any number of Scrapy's."""
    module = modules.load(file)
    found = _own_spiders(module).difference(*map(_own_spiders, modules.imported_by(file)))
    theirs = None
    if "scrapy" in sys.modules:
        from streamspider.spiders.scrapy_bridge.definition import scrapy_file

        with modules.reporting(file):
            theirs = scrapy_file(modules, file)
    if len(found) + bool(theirs) > 1:
        raise InputError(f"{file} defines several spiders; give each its own file")
    if found and not next(iter(found))._stages:
        raise InputError(f"the spider of {file} has no stage; add one with @spider.stage")
    return found.pop() if found else theirs


def names_of(found: Spider | ScrapyFile) -> list[str]:
    return [found.name] if isinstance(found, Spider) else list(found.spiders)


def load_function(sources: Mapping[str, str], reference: str) -> Callable[..., Any]:
    """The function that `FILE.py:FUNCTION` names."""
    path, _, name = reference.rpartition(":")
    if not path.endswith(".py") or not name:
        raise InputError(f'"{reference}" names no function; write it as FILE.py:FUNCTION')
    file = projects.source_name(sources, path)
    function: Callable[..., Any] | None = getattr(Modules(sources).load(file), name, None)
    if not callable(function):
        raise InputError(f'{path} has no function "{name}"; check its name')
    return function


def _add(path: Path, project: projects.Project | None, sources: dict[str, str]) -> None:
    if project and project.owns(path):
        project.add(path, sources)
    else:
        add_file(path, sources)


def _own_spiders(module: ModuleType) -> set[Spider]:
    return {value for value in vars(module).values() if isinstance(value, Spider)}
