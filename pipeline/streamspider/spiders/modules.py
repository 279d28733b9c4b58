"""Runs source texts as modules that can import each other, but that nothing else sees."""

from __future__ import annotations

import builtins
import json
import linecache
import sys
import tomllib
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from streamspider.errors import InputError, PageError, the_extra
from streamspider.model import Json
from streamspider.spiders.api import config_of_running_file

# Among a Scrapy project's sources: its `root` folder, its `settings` module, the files to `run`.
MANIFEST = "project.json"
PLACE = ".place"  # after the name of a lone Scrapy file: where it lies
# Among a submitted spider's sources: the folder that tracebacks show its files in. Python looks up
# their lines by file name, and a worker may have several versions of one file.
VERSION = ".version"

_SCRAPY_PACKAGES = ("scrapy", "itemadapter", "itemloaders", "parsel", "twisted", "w3lib")

is_loading = ContextVar("is_loading", default=False)


class Modules:
    """Each module gets an `__import__` of its own.

    A finder would not do: importlib looks in `sys.modules` first, so two jobs in one process would
    share the first `prices.py` that ran. A source is named `prices.py`, or in a Scrapy project
    `<project>/shop/spiders/prices.py`.
    """

    def __init__(self, sources: Mapping[str, str], owner: str = "") -> None:
        self.sources = sources
        self._loaded: dict[str, ModuleType] = {}
        self._file_of: dict[str, str] = {}  # by `__name__`
        self._imported: dict[str, set[ModuleType]] = {}  # by file, the siblings that it imported
        self._folders = {str(up) for name in sources for up in PurePosixPath(name).parents}
        digest = blake2b(repr((owner, sorted(sources.items()))).encode(), digest_size=4).hexdigest()
        self._shown_in = f"{sources[VERSION]}/" if VERSION in sources else ""
        self.prefix = f"_spiders_{digest}_"  # of each `__name__`

    def load(self, file: str) -> ModuleType:
        if file not in self.sources:
            raise InputError(f"{file} is not among the job's files; start the job with it")
        with self.reporting(file):
            return self._run(file)

    def unload(self) -> None:
        """Lets go of the modules and lines of any `Modules` that was made like this one."""
        for name in [name for name in list(sys.modules) if name.startswith(self.prefix)]:
            sys.modules.pop(name, None)
        for file in self.sources:
            linecache.cache.pop(self._shown_in + file, None)

    def imported_by(self, file: str) -> set[ModuleType]:
        return self._imported.get(file, set())

    def find(self, name: str, importer: str) -> ModuleType | None:
        """The user's module that `import name` means in the file `importer`, if any."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "scrapy":
            return None
        project, beside = project_of(importer), str(PurePosixPath(importer).parent)
        if project and self._locate(project, top):
            return self._module(project, name)
        # A spider saved as `requests.py` must still reach the library of that name.
        is_script = f"{beside}/__init__.py" not in self.sources
        if is_script and name == top and name not in sys.modules:
            file = str(PurePosixPath(beside, f"{name}.py"))
            if file in self.sources and file != importer:
                return self._run(file)
        return None

    def named(self, name: str) -> ModuleType | None:
        """The module that has run under this `__name__`."""
        return self._loaded.get(self._file_of.get(name, ""))

    def names(self) -> list[str]:
        """The `__name__` of each module that has run."""
        return list(self._file_of)

    def manifest(self, file: str) -> Json:
        """Empty outside a Scrapy project."""
        return dict(json.loads(self.sources.get(f"{project_of(file)}/{MANIFEST}", "{}")))

    @contextmanager
    def reporting(self, file: str) -> Iterator[None]:
        """Turns whatever the user's code raises into a message with its file and line."""
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise InputError(self._describe(error, file)) from error

    def _locate(self, folder: str, name: str) -> str | None:
        path = "/".join([folder, *name.split(".")])
        package = f"{path}/__init__.py"
        if package not in self.sources and f"{path}.py" in self.sources:
            return f"{path}.py"
        return package if path in self._folders else None

    def _module(self, project: str, name: str) -> ModuleType:
        if not (file := self._locate(project, name)):
            raise ModuleNotFoundError(f"No module named {name!r}")
        return self._run(file)

    def _run(self, file: str) -> ModuleType:
        if file in self._loaded:
            return self._loaded[file]
        name, project = _module_name(file), project_of(file)
        above, _, last = name.rpartition(".")
        package = self._module(project, above) if project and above else None
        if file in self._loaded:  # its package has imported it
            return self._loaded[file]
        text = self.sources.get(file, "").removeprefix("\ufeff")
        module = ModuleType(self.prefix + name)
        # So that Scrapy code finds the data files beside it, on the machine that has them.
        path = self.sources.get(file + PLACE, file)
        if project:
            path = f"{self.manifest(file)['root']}/{file.partition('/')[2]}"
        vars(module).update(
            __file__=path, __builtins__={**vars(builtins), "__import__": self._import}
        )
        # Without a time of change, linecache keeps the lines for tracebacks for good.
        shown, lines = self._shown_in + file, [f"{line}\n" for line in text.split("\n")]
        linecache.cache[shown] = (len(text), None, lines, shown)
        token, loading = config_of_running_file.set(self._config(file)), is_loading.set(True)
        self._loaded[file] = sys.modules[module.__name__] = module  # dataclasses look there
        self._file_of[module.__name__] = file
        try:
            exec(compile(text, shown, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self._loaded[file]
            raise
        finally:
            config_of_running_file.reset(token)
            is_loading.reset(loading)
        if package:
            setattr(package, last, module)
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        importer = self._file_of.get((globals or {}).get("__name__", ""), "")
        if level:
            name = _absolute(name, level, importer)
        if name.partition(".")[0] == "scrapy":
            from streamspider.spiders.scrapy_bridge.scripts import guard_engine

            guard_engine()
        if not (module := self.find(name, importer)):
            return builtins.__import__(name, globals, locals, fromlist, 0)
        self._imported.setdefault(importer, set()).add(module)
        project = project_of(importer)
        if not fromlist:
            return self._module(project, name.partition(".")[0]) if "." in name else module
        for part in getattr(module, "__all__", ()) if "*" in fromlist else fromlist:
            if not hasattr(module, part) and (file := self._locate(project, f"{name}.{part}")):
                setattr(module, part, self._run(file))
        return module

    def _config(self, file: str) -> Json:
        name = f"{file.removesuffix('.py')}.toml"
        try:
            return tomllib.loads(self.sources.get(name, ""))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}") from None

    def _describe(self, error: BaseException, file: str) -> str:
        files = {self._shown_in + name: name for name in self.sources}
        if isinstance(error, SyntaxError) and error.filename in files:
            return f"{files[error.filename]} line {error.lineno}: {error.msg}"
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename in files]
        place = f"{files[own[-1].filename]} line {own[-1].lineno}" if own else file
        if isinstance(error, InputError | PageError):
            return f"{place}: {error}" if own else str(error)
        return f"{place}: {type(error).__name__}: {error}{_hint(error)}"


def project_of(file: str) -> str:
    """The first part of the name of a project's file. Empty for any other."""
    return file.partition("/")[0] if "/" in file else ""


def _module_name(file: str) -> str:
    path = file.partition("/")[2] or file
    return path.removesuffix(".py").removesuffix("/__init__").replace(".", "_").replace("/", ".")


def _absolute(name: str, level: int, importer: str) -> str:
    packages = importer.split("/")[1:-level]
    if not packages:
        raise ImportError(
            "a relative import needs a package of a Scrapy project, with scrapy.cfg above it"
        )
    return ".".join(filter(None, [*packages, name]))


def _hint(error: BaseException) -> str:
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    if error.name in _SCRAPY_PACKAGES:
        return f"; Scrapy spiders need {the_extra('scrapy')}"
    return "; install it beside streamspider"
