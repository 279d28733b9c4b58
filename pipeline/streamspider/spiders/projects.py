"""Scrapy projects on disk: which files belong to one, and what travels with its spiders.

Nothing here imports Scrapy.
"""

from __future__ import annotations

import configparser
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath

from streamspider.errors import InputError
from streamspider.spiders.modules import MANIFEST, Modules, project_of
from streamspider.spiders.source_files import mentions, read_file

_CONFIG = "scrapy.cfg"


class Project:
    def __init__(self, root: Path) -> None:
        self.root, self._name = root, root.name or "project"
        self._texts: dict[str, str] = {}
        self._read_so_far: set[Path] = set()

    @cached_property
    def modules(self) -> Modules:
        """All of its code, to look for a spider in."""
        self._read_named(self.root, self._spider_modules)
        return Modules(self._sources([]))

    def source_name(self, path: Path) -> str:
        return f"{self._name}/{_absolute(path).relative_to(self.root).as_posix()}"

    def owns(self, path: Path) -> bool:
        """A spider or action of ours that merely lies in the folder is not the project's."""
        imported = mentions(read_file(path)).imported
        if "streamspider" in imported and "scrapy" not in imported:
            return False
        return bool(imported & {"scrapy", "", self._settings.partition(".")[0]}) or (
            path.with_name("__init__.py").is_file()
        )

    def spider_files(self) -> list[Path]:
        """Those that SPIDER_MODULES names."""
        return [file for name in self._spider_modules for file in _files_of(self.root, name)]

    def files_in(self, folder: Path) -> list[Path]:
        """What `--spiders` means by this folder."""
        files = sorted(folder.glob("[!.]*.py"))
        if _absolute(folder) == self.root:
            return [*self.spider_files(), *filter(_imports_streamspider, files)]
        return _files_below(folder) if (folder / "__init__.py").is_file() else files

    def add(self, path: Path, sources: dict[str, str]) -> None:
        """Adds the project's code, and notes that this file is to be run."""
        before = json.loads(sources.get(f"{self._name}/{MANIFEST}", "{}"))
        if before.get("root", str(self.root)) != str(self.root):
            raise InputError(f"two different Scrapy projects are named {self._name}; rename one")
        self._read([_absolute(path)])
        sources |= self._sources(sorted({*before.get("run", ()), self.source_name(path)}))

    @cached_property
    def _settings(self) -> str:
        """The name of its settings module."""
        path, config = self.root / _CONFIG, configparser.ConfigParser(interpolation=None)
        try:
            config.read_string(read_file(path), _CONFIG)
        except configparser.Error as error:
            raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
        name = os.environ.get("SCRAPY_SETTINGS_MODULE") or config.get(
            "settings", os.environ.get("SCRAPY_PROJECT", "default"), fallback=""
        )
        if name and not _files_of(self.root, name):
            raise InputError(f'there is no settings module "{name}" beside {path}; check its name')
        return name

    @cached_property
    def _spider_modules(self) -> list[str]:
        if not self._settings:
            return []
        modules, config = Modules(self._sources([])), f"{self._name}/{_CONFIG}"
        with modules.reporting(config):
            names = getattr(modules.find(self._settings, config), "SPIDER_MODULES", [])
        return names.split(",") if isinstance(names, str) else list(names)

    def _sources(self, run: list[str]) -> dict[str, str]:
        self._read_named(self.root, [self._settings])
        manifest = {"root": str(self.root), "settings": self._settings, "run": run}
        return {**self._texts, f"{self._name}/{MANIFEST}": json.dumps(manifest)}

    def _read_named(self, folder: Path, names: Iterable[str]) -> None:
        """Whole top-level packages, since settings name their modules in strings."""
        for name in names:
            top = name.partition(".")[0]
            if top and folder / top not in self._read_so_far:
                self._read_so_far.add(folder / top)
                self._read(_files_of(folder, top))

    def _read(self, files: Iterable[Path]) -> None:
        for file in files:
            if (name := self.source_name(file)) in self._texts:
                continue
            text = self._texts[name] = read_file(file)
            imported, quoted = mentions(text)
            self._read_named(self.root, imported | {one for one in quoted if self._is_module(one)})
            if file.with_name("__init__.py").is_file():
                self._read_named(self.root, file.relative_to(self.root).parts[:1])
            else:
                self._read_named(file.parent, imported)

    def _is_module(self, name: str) -> bool:
        return (self.root / f"{name}.py").is_file() or (self.root / name / "__init__.py").is_file()


def around(path: Path) -> Project | None:
    """The project that this file or folder lies in."""
    path = _absolute(path)
    root = next((one for one in (path, *path.parents) if os.path.isfile(one / _CONFIG)), None)
    return Project(root) if root else None


def namesake(name: str) -> str | None:
    """The file that seems to give a spider this name, in the project around the working folder."""
    naming = re.compile(rf"""^\s+name\s*=\s*["']{re.escape(name)}["']""", re.MULTILINE)
    with suppress(InputError):
        if project := around(Path.cwd()):
            for file in _files_of(project.root, project._settings.partition(".")[0]):
                if naming.search(read_file(file)):
                    return os.path.relpath(file)
    return None


def files_to_run(sources: Mapping[str, str]) -> list[str]:
    """Those that may define a spider. The rest of a project runs when it is imported."""
    files = [name for name in sources if name.endswith(".py") and not project_of(name)]
    for name, text in sources.items():
        if name == f"{project_of(name)}/{MANIFEST}":
            files += json.loads(text)["run"]
    return sorted(files)


def source_name(sources: Mapping[str, str], path: str | Path) -> str:
    """The name under which the file that a user gave is among the sources."""
    name = PurePath(path).name
    in_projects = (file for file in files_to_run(sources) if PurePath(file).name == name)
    return name if name in sources else next(in_projects, name)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _imports_streamspider(path: Path) -> bool:
    with suppress(InputError):
        return "streamspider" in mentions(read_file(path)).imported
    return False


def _files_of(folder: Path, module: str) -> list[Path]:
    if not module:
        return []
    path = folder.joinpath(*module.split("."))
    single = path.with_name(f"{path.name}.py")
    return [single] if single.is_file() else _files_below(path)


def _files_below(folder: Path) -> list[Path]:
    """Without what no import can reach, such as `.venv` or `spider.old.py`."""
    files = sorted(folder.rglob("*.py"))
    return [file for file in files if "." not in str(file.relative_to(folder).with_suffix(""))]
