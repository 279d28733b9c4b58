"""Writes what a request carries as JSON, and reads it back as the same types. Nothing is pickled.

A value that JSON lacks becomes `{"$": [kind, ...]}`.
"""

from __future__ import annotations

import inspect
import math
import re
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath
from types import CellType, FunctionType, MethodType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import scrapy
from itemadapter import ItemAdapter
from itemloaders import ItemLoader

from streamspider.errors import PageError
from streamspider.spiders.outputs import MAX_NESTING
from streamspider.spiders.scrapy_bridge.names import Names

_MARK = "$"


def _write_datetime(value: datetime) -> list[str]:
    return [value.isoformat(), value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else ""]


def _read_datetime(written: list[str]) -> datetime:
    value = datetime.fromisoformat(written[0])
    return value.astimezone(ZoneInfo(written[1])) if written[1] else value


def _base64(value: bytes) -> str:
    return b64encode(value).decode()


# How each is written, and how it is read.
_SCALARS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    int: (hex, partial(int, base=16)),
    float: (str, float),
    bytes: (_base64, b64decode),
    bytearray: (_base64, lambda text: bytearray(b64decode(text))),
    datetime: (_write_datetime, _read_datetime),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda one: [one.days, one.seconds, one.microseconds], lambda all: timedelta(*all)),
    range: (lambda one: [one.start, one.stop, one.step], lambda all: range(*all)),
    re.Pattern: (lambda one: [one.pattern, one.flags], lambda all: re.compile(*all)),
    **{
        kind: (str, kind)
        for kind in (Decimal, Fraction, complex, UUID, PurePosixPath, type(Path()))
    },
}
_COLLECTIONS = (tuple, set, frozenset, deque)
_MAPPINGS = (dict, OrderedDict, Counter)
_FACTORIES = (int, float, str, list, dict, set)  # of a defaultdict
_BY_NAME: dict[str, Any] = {
    kind.__name__: kind for kind in (*_SCALARS, *_COLLECTIONS, *_MAPPINGS, *_FACTORIES)
}


class CannotTravelError(PageError):
    """Its message grows by one step of the path to the value at each level that it passes."""

    def __init__(self, what: str, hint: str = "turn it into plain data") -> None:
        self.path, self._what, self._hint = "", what, hint

    def __str__(self) -> str:
        return (
            f"{self.path[:200]} is {self._what}, which cannot travel with a request; {self._hint}"
        )


class Travel:
    def __init__(self, spider: scrapy.Spider, names: Names) -> None:
        self._spider, self._names = spider, names

    def pack(self, value: Any, path: str, depth: int = 0) -> Any:
        """`path` is what users call the value."""
        kind = type(value)
        if kind is str or kind is bool or value is None:
            return value
        try:
            return self._pack(value, kind, depth + 1)
        except CannotTravelError as error:
            error.path = path + error.path
            raise

    def unpack(self, packed: Any) -> Any:
        if isinstance(packed, list):
            return [self.unpack(inner) for inner in packed]
        if not isinstance(packed, dict):
            return packed
        if _MARK in packed:
            return self._unpack(*map(self.unpack, packed[_MARK]))
        return {name: self.unpack(inner) for name, inner in packed.items()}

    def _pack(self, value: Any, kind: type, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise CannotTravelError(f"nested more than {MAX_NESTING} deep", "does it hold itself?")
        if (kind is int and abs(value) < 2**63) or (kind is float and math.isfinite(value)):
            return value
        if kind is dict and _MARK not in value and all(type(name) is str for name in value):
            return {name: self.pack(one, f"[{name!r}]", depth) for name, one in value.items()}
        if kind is list:
            return self._each(value, depth)
        if isinstance(value, str) and not isinstance(value, Enum):
            return str(value)  # as lxml's, which know their element
        return {_MARK: self._marked(value, kind, depth)}

    def _marked(self, value: Any, kind: type, depth: int) -> list[Any]:
        if kind is MethodType:
            return ["method", self._method_name(value)]
        if kind in _SCALARS:
            return [kind.__name__, _SCALARS[kind][0](value)]
        if kind is deque:
            return ["deque", self._each(value, depth), value.maxlen]
        if kind in _COLLECTIONS:
            return [kind.__name__, self._each(value, depth)]
        if kind in _MAPPINGS:
            return [kind.__name__, self._pairs(value.items(), depth)]
        if kind is defaultdict and value.default_factory in _FACTORIES:
            return [
                "defaultdict",
                value.default_factory.__name__,
                self._pairs(value.items(), depth),
            ]
        if value is self._spider:
            return ["spider"]
        if kind is partial:
            parts = {".func": value.func, ".args": value.args, ".keywords": value.keywords}
            return ["partial", *(self.pack(one, path, depth) for path, one in parts.items())]
        if kind is FunctionType:
            return ["function", *self._function(value, depth)]
        if isinstance(value, type) and ItemAdapter.is_item_class(value):
            return ["class", self._class_name(value)]
        if isinstance(value, Enum):
            return ["enum", self._class_name(kind), self.pack(value.value, ".value", depth)]
        if isinstance(value, tuple) and hasattr(kind, "_make"):
            return ["namedtuple", self._class_name(kind), self._each(value, depth)]
        if ItemAdapter.is_item(value) and not isinstance(value, defaultdict):
            return ["item", self._class_name(kind), self._pairs(ItemAdapter(value).items(), depth)]
        raise CannotTravelError(f"of type {kind.__name__}", _hint(value))

    def _unpack(self, kind: str, *parts: Any) -> Any:
        written: list[Any] = [kind, *parts]
        match written:
            case "method", name:
                if not callable(method := getattr(self._spider, name, None)):
                    raise PageError(f'the spider has no method "{name}"')
                return method
            case ("spider",):
                return self._spider
            case "partial", function, arguments, keywords:
                return partial(function, *arguments, **keywords)
            case "function", name, cells, defaults, keywords:
                code, scope = self._names.to_code(name)
                function = FunctionType(code, scope, None, defaults, tuple(map(CellType, cells)))
                function.__kwdefaults__ = keywords
                return function
            case "defaultdict", factory, pairs:
                return defaultdict(_BY_NAME[factory], pairs)
            case "class" | "enum" | "namedtuple" | "item", name, *values:
                return _instance(self._names.to_class(name), *values)
        known = _BY_NAME[kind]
        if known in _SCALARS:
            return _SCALARS[known][1](*parts)
        return known(dict(*parts)) if known in _MAPPINGS else known(*parts)

    def _each(self, values: Iterable[Any], depth: int) -> list[Any]:
        return [self.pack(one, f"[{index}]", depth) for index, one in enumerate(values)]

    def _pairs(self, pairs: Iterable[tuple[Any, Any]], depth: int) -> list[Any]:
        return [
            [self.pack(name, "'s key", depth), self.pack(one, f"[{name!r}]", depth)]
            for name, one in pairs
        ]

    def _class_name(self, cls: type) -> str:
        if not (name := self._names.of_class(cls)):
            hint = "define that class at the top of a file"
            raise CannotTravelError(f"of type {cls.__name__}", hint)
        return name

    def _method_name(self, method: MethodType) -> str:
        spider = self._spider
        if getattr(spider, method.__name__, None) == method:
            return method.__name__
        for name in dir(spider):  # a decorator, or two underscores, have changed its name
            found = inspect.getattr_static(spider, name, None)
            if found is method.__func__ and getattr(spider, name) == method:
                return name
        owner = type(method.__self__).__name__
        raise CannotTravelError(f"a method of {owner}", "use a method of the spider")

    def _function(self, function: FunctionType, depth: int) -> list[Any]:
        """Its code stays where it is. What travels is its name and the variables that it uses."""
        if not (name := self._names.of_function(function)):
            what = f"the function {function.__qualname__}"
            raise CannotTravelError(what, "use a method of the spider, and cb_kwargs")
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        return [
            name,
            [self.pack(cell.cell_contents, f"'s variable {one}", depth) for one, cell in cells],
            self.pack(function.__defaults__, "'s default", depth),
            self.pack(function.__kwdefaults__, "'s default", depth),
        ]


def _instance(cls: Any, *values: Any) -> Any:
    """Without running the class's own `__init__`, which has done its work once."""
    if not values:
        return cls
    if issubclass(cls, Enum):
        return cls(values[0])
    if issubclass(cls, tuple):
        return tuple.__new__(cls, values[0])
    if not ItemAdapter.is_item_class(cls):
        raise PageError(f"{cls.__name__} is no longer a class of items")
    fields = dict(values[0])
    if hasattr(cls, "model_construct"):  # pydantic
        return cls.model_construct(**fields)
    item = cls.__new__(cls)
    put: Callable[[Any, Any, Any], None] = object.__setattr__
    if isinstance(item, scrapy.Item):
        scrapy.Item.__init__(item)
        put = scrapy.Item.__setitem__
    elif isinstance(item, dict):
        put = OrderedDict.__setitem__ if isinstance(item, OrderedDict) else dict.__setitem__
    for name, value in fields.items():
        put(item, name, value)
    return item


def _hint(value: Any) -> str:
    if isinstance(value, ItemLoader):
        return "pass loader.load_item(), and make a new loader with item=… in the callback"
    if hasattr(value, "getall"):
        return "pass its .get() or .getall()"
    return "pass the plain values that are needed of it"
