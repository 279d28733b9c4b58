"""Looks into the functions that a user has written for a spider."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

STARTS = ("start", "start_requests")


def own_classes(cls: type) -> list[type]:
    """The class and its bases, but for Scrapy's and Python's."""
    libraries = ("scrapy", "builtins", "abc", "typing")
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in libraries]


def own_methods(cls: type) -> Iterator[tuple[str, FunctionType]]:
    for base in own_classes(cls):
        for name, value in vars(base).items():
            function = getattr(value, "__func__", value)
            if isinstance(function, FunctionType):
                yield name, function
                if function is not (inner := inspect.unwrap(function)):
                    yield from [(name, inner)] if isinstance(inner, FunctionType) else []


def namespaces_of(*instances: object) -> Iterator[Mapping[str, object]]:
    """Their attributes, those of their classes, and their methods' globals."""
    for instance in instances:
        yield getattr(instance, "__dict__", {})
        yield from map(vars, own_classes(type(instance)))
        yield from (method.__globals__ for _, method in own_methods(type(instance)))


def code_within(code: CodeType) -> Iterator[CodeType]:
    """Itself, and that of its lambdas, comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_within(constant)


def words_of(function: FunctionType) -> set[str]:
    """The names and the strings in it."""
    words: set[str] = set()
    for code in code_within(function.__code__):
        words.update(code.co_names, strings_in(code.co_consts))
    return words


def strings_in(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list | tuple | set | frozenset):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner, depth - 1)
