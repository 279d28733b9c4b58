"""Turns a spider that exists only in this process into a file that the job can load.

The file holds a pickle. It travels in the job's graph, as every spider's file does, and is never
put in Redis.
"""

from __future__ import annotations

import base64
import dataclasses
import functools
import io
import linecache
import logging
import os
import pickle
import secrets
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from streamspider.errors import InputError
from streamspider.flink.compat import FLINK_LOGGERS

MAX_PICKLE_BYTES = 8 * 2**20
_FILE = "inline_spider.py"
_TEXT = f"import {__name__}\n\nglobals().update({__name__}.{{}})\n"
# `dataclasses` tells these by identity. With copies of them, a dataclass would have no fields.
_SENTINELS = {
    id(getattr(dataclasses, name)): name
    for name in ("MISSING", "KW_ONLY", "_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR")
}

originals: dict[str, dict[str, object]] = {}
_by_value = threading.Lock()  # cloudpickle has one list of such modules for the whole process


def is_scrapy_class(spider: object) -> bool:
    scrapy = sys.modules.get("scrapy")
    return bool(scrapy and isinstance(spider, type) and issubclass(spider, scrapy.Spider))


@contextmanager
def stand_in(spider: object) -> Iterator[Path]:
    """A file that gives the spider itself, to check it by.

    Unpickling it here would not do: cloudpickle would write its copies into the caller's classes.
    """
    token = secrets.token_hex(8)
    originals[token] = _names_of_file(spider)
    try:
        with tempfile.TemporaryDirectory(prefix="streamspider-") as folder:
            file = Path(folder, _FILE)
            file.write_text(_TEXT.format(f"originals[{token!r}]"))
            yield file
    finally:
        del originals[token]


def source_of(spider: object) -> str:
    """The file for the workers. With the spider go its lines, import path and log levels."""
    data, files = _pickled(spider)
    if len(data) > MAX_PICKLE_BYTES:
        raise InputError(
            f"the spider and the variables that it uses take more than {MAX_PICKLE_BYTES:,} bytes:"
            " let it read its data from a file, or pass the data with the seeds"
        )
    lines = {file: linecache.getlines(file) for file in files}
    packed = pickle.dumps((data, lines, list(map(os.path.abspath, sys.path)), _log_levels()))
    return _TEXT.format(f"unpack({base64.b64encode(packed)!r})")


def unpack(packed: bytes) -> Any:
    """Runs in the job, and gives the names that the file defines."""
    data, lines, path, levels = pickle.loads(base64.b64decode(packed))
    sys.path += [folder for folder in path if folder not in sys.path]
    for file, its_lines in lines.items():
        linecache.cache[file] = (0, None, its_lines, file)  # without a time, it is never checked
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    return pickle.loads(data)


def _names_of_file(spider: object) -> dict[str, object]:
    """With a Scrapy spider go the pipelines that it names as `__main__.Name`."""
    listed = (getattr(spider, "custom_settings", None) or {}).get("ITEM_PIPELINES") or ()
    paths = (path.rpartition(".") for path in listed if isinstance(path, str))
    wanted, main = (
        {name for module, _, name in paths if module == "__main__"},
        sys.modules["__main__"],
    )
    return {name: getattr(main, name) for name in wanted if hasattr(main, name)} | {
        "spider": spider
    }


def _log_levels() -> dict[str, int]:
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return {
        name: logger.level
        for name, logger in loggers.items()
        if isinstance(logger, logging.Logger)
        and logger.level
        and name.partition(".")[0] not in ("streamspider", *FLINK_LOGGERS)
    }


class _Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    def __init__(self, out: io.BytesIO) -> None:
        super().__init__(out)
        self.files: set[str] = set()
        self.functions: list[FunctionType] = []

    def reducer_override(self, value: object) -> Any:
        if name := _SENTINELS.get(id(value)):
            return getattr, (dataclasses, name)
        if isinstance(value, functools._lru_cache_wrapper) and _goes_by_value(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # it holds a lock
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            self.files.add(value.__code__.co_filename)
            self.functions.append(value)
        return reduced


def _goes_by_value(function: Any) -> bool:
    modules = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return function.__module__ in modules or "<locals>" in function.__qualname__


def _cached(function: Any, parameters: Mapping[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _pickled(spider: object) -> tuple[bytes, set[str]]:
    """Its own modules go by value: importing one again might start this crawl again."""
    with _by_value, ExitStack() as stack:
        for name in _own_modules(spider) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        pickler = _Pickler(out := io.BytesIO())
        try:
            pickler.dump(_names_of_file(spider))
        except Exception as error:
            raise InputError(
                f"the spider cannot be sent to the workers: {_culprit(spider, pickler.functions)}"
                f" cannot be pickled ({error}); make it inside the function that uses it, or in a"
                " module that the spider imports"
            ) from None
    return out.getvalue(), pickler.files


def _own_modules(spider: object) -> set[str]:
    parts = [spider] if isinstance(spider, type) else []
    for value in () if parts else vars(spider).values():
        parts += value.values() if isinstance(value, Mapping) else [value]
    names = {part.__module__ for part in parts if isinstance(part, type | FunctionType)}
    return {name for name in names if name in sys.modules}


def _culprit(spider: object, functions: list[FunctionType]) -> str:
    """The innermost variable that cannot be pickled."""
    for function in reversed(functions):
        for name, value in _variables(function).items():
            if not isinstance(value, FunctionType) and not _can_pickle(value):
                return f'"{name}", which {function.__name__}() uses,'
    for name, value in vars(spider).items():
        if not name.startswith("_") and not _can_pickle(value):
            return f'its attribute "{name}"'
    return "something that it uses"


def _variables(function: FunctionType) -> dict[str, object]:
    code, known = function.__code__, function.__globals__
    found = {name: known[name] for name in _names_in(code) if name in known}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _can_pickle(value: object) -> bool:
    try:
        _Pickler(io.BytesIO()).dump(value)
    except Exception:
        return False
    return True
