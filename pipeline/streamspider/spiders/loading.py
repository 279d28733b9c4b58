"""Users' Python files. They are read where a job is submitted, and travel with it as text."""

from __future__ import annotations

import ast
import builtins
import linecache
import logging
import os
import sys
import tomllib
import traceback
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from streamspider.errors import InputError
from streamspider.model import Json
from streamspider.spiders.api import Spider, config_of_running_file

MAX_SOURCE_BYTES = 2**20

log = logging.getLogger(__name__)


def read_sources(paths: str | Path | Iterable[str | Path]) -> dict[str, str]:
    """File name to text, for Python files or folders of them.

    With NAME.py come NAME.toml and the modules beside it that it imports.
    """
    sources: dict[str, str] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        path = Path(os.path.expanduser(given))
        if not path.is_dir():
            _add(path, sources)
            continue
        for file in sorted(path.glob("[!.]*.py")):
            try:
                _add(file, sources)
            except InputError as error:
                log.warning("%s", error)
    return sources


def spider_name(path: str | Path) -> str:
    """Runs the file, so that any mistake in it is reported now."""
    name = Path(path).name
    spider = Modules(read_sources(path)).spider(name) if name.endswith(".py") else None
    if spider is None:
        raise InputError(f'{path} defines no spider; add spider = Spider("name") to a .py file')
    return spider.name


def load_function(sources: Mapping[str, str], reference: str) -> Callable[..., Any]:
    """The function that `FILE.py:FUNCTION` names."""
    path, _, name = reference.rpartition(":")
    if not path.endswith(".py") or not name:
        raise InputError(f'"{reference}" names no function; write it as FILE.py:FUNCTION')
    function: Callable[..., Any] | None = getattr(
        Modules(sources).load(Path(path).name), name, None
    )
    if not callable(function):
        raise InputError(f'{path} has no function "{name}"; check its name')
    return function


class Modules:
    """Runs source texts as modules that can import each other, but that nothing else sees.

    Each module gets an `__import__` of its own. A finder would not do: importlib looks in
    `sys.modules` first, so two jobs in one process would share the first `prices.py` that ran.
    """

    def __init__(self, sources: Mapping[str, str], owner: str = "") -> None:
        self._sources = sources
        self._loaded: dict[str, ModuleType] = {}
        self._imported: dict[str, set[ModuleType]] = {}  # by file, the siblings that it imported
        digest = blake2b(repr((owner, sorted(sources.items()))).encode(), digest_size=4).hexdigest()
        self._prefix = f"_spiders_{digest}_"

    def spider(self, file: str) -> Spider | None:
        """The spider that this file defines, if any."""
        found = self._spiders(self.load(file))
        found = found.difference(*map(self._spiders, self._imported.get(file, ())))
        if len(found) > 1:
            raise InputError(f"{file} defines several spiders; give each its own file")
        if found and not next(iter(found))._stages:
            raise InputError(f"the spider of {file} has no stage; add one with @spider.stage")
        return found.pop() if found else None

    def load(self, file: str) -> ModuleType:
        if file not in self._sources:
            raise InputError(f"{file} is not among the job's files; start the job with it")
        try:
            return self._run(file)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise InputError(self._describe(error, file)) from error

    @staticmethod
    def _spiders(module: ModuleType) -> set[Spider]:
        return {value for value in vars(module).values() if isinstance(value, Spider)}

    def _run(self, file: str) -> ModuleType:
        if file in self._loaded:
            return self._loaded[file]
        text = self._sources[file].removeprefix("\ufeff")
        module = ModuleType(self._prefix + Path(file).stem)
        vars(module).update(
            __file__=file, __builtins__={**vars(builtins), "__import__": self._import}
        )
        # Without a time of change, linecache keeps the lines for tracebacks for good.
        linecache.cache[file] = (len(text), None, [f"{line}\n" for line in text.split("\n")], file)
        token = config_of_running_file.set(self._config(file))
        self._loaded[file] = sys.modules[module.__name__] = module  # dataclasses look there
        try:
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self._loaded[file]
            raise
        finally:
            config_of_running_file.reset(token)
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        importer, file = (globals or {}).get("__file__", ""), f"{name}.py"
        # A spider saved as `requests.py` or `json.py` must still reach the library of that name.
        is_library = file == importer or name in sys.stdlib_module_names or name in sys.modules
        if file in self._sources and not is_library:
            self._imported.setdefault(importer, set()).add(sibling := self._run(file))
            return sibling
        return builtins.__import__(name, globals, locals, fromlist, level)

    def _config(self, file: str) -> Json:
        name = f"{Path(file).stem}.toml"
        try:
            return tomllib.loads(self._sources.get(name, ""))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}") from None

    def _describe(self, error: BaseException, file: str) -> str:
        if isinstance(error, SyntaxError) and error.filename in self._sources:
            return f"{error.filename} line {error.lineno}: {error.msg}"
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename in self._sources]
        place = f"{own[-1].filename} line {own[-1].lineno}" if own else file
        if isinstance(error, InputError):
            return f"{place}: {error}" if own else str(error)
        hint = "; install it beside streamspider" if isinstance(error, ModuleNotFoundError) else ""
        return f"{place}: {type(error).__name__}: {error}{hint}"


def _add(path: Path, sources: dict[str, str]) -> None:
    text = _read(path)
    if path.name in sources:
        if sources[path.name] != text:
            raise InputError(f"two different files are named {path.name}; rename one")
        return
    if path.suffix != ".py":
        sources[path.name] = text
        return
    if path.with_suffix(".toml").is_file():
        _add(path.with_suffix(".toml"), sources)
    sources[path.name] = text
    for name in _imported_names(text):
        if (sibling := path.with_name(f"{name}.py")).is_file():
            _add(sibling, sources)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_SOURCE_BYTES + 1)
        if len(data) <= MAX_SOURCE_BYTES:
            return decode_source(data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    raise InputError(f"{path} is larger than {MAX_SOURCE_BYTES:,} bytes; submit data as seeds")


def _imported_names(text: str) -> list[str]:
    """Only for submitting: in Python 3.11, `ast.parse` can fail when two threads call it."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return []  # reported when the file is run
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return names + [
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module
    ]
