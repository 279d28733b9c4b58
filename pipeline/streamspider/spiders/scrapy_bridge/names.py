"""Names for a spider's classes and functions that mean the same in every worker."""

from __future__ import annotations

import sys
from collections import Counter
from functools import cached_property, reduce
from types import CodeType, FunctionType
from typing import Any

from streamspider.errors import PageError
from streamspider.spiders.scrapy_bridge.code import code_within, own_classes, own_methods
from streamspider.spiders.scrapy_bridge.definition import Definition


class Names:
    """A name finds only what is loaded or is the user's own: it imports no library."""

    def __init__(self, definition: Definition) -> None:
        self._spider, self._modules = definition.spider, definition.modules
        self._file = definition.file

    def of_class(self, cls: type) -> str | None:
        name = self._name(cls)
        return name if self._class(name) is cls else None

    def to_class(self, name: str) -> type:
        if not isinstance(found := self._class(name), type):
            raise _gone(name)
        return found

    def of_function(self, function: FunctionType) -> str | None:
        return self._name_of_code.get(id(function.__code__))

    def to_code(self, name: str) -> tuple[CodeType, dict[str, Any]]:
        """With the global variables that it sees."""
        if name not in self._code:
            raise _gone(name)
        return self._code[name]

    def _name(self, cls: type) -> str:
        return f"{cls.__module__.replace(self._modules.prefix, '.')}:{cls.__qualname__}"

    def _class(self, name: str) -> Any:
        if name in self._classes:
            return self._classes[name]
        module, _, path = name.partition(":")
        if module.startswith("."):
            found = self._modules.named(self._modules.prefix + module[1:])
            found = found or self._modules.find(module[1:], self._file)
        else:
            found = sys.modules.get(module)
        return reduce(lambda within, part: getattr(within, part, None), path.split("."), found)

    @cached_property
    def _in_reach(self) -> list[Any]:
        """What the spider's methods can name. One from a notebook has no module to look in."""
        scopes = {id(one.__globals__): one.__globals__ for _, one in own_methods(self._spider)}
        attributes = [value for base in own_classes(self._spider) for value in vars(base).values()]
        return [*attributes, *(value for scope in scopes.values() for value in scope.values())]

    @cached_property
    def _classes(self) -> dict[str, type]:
        return {self._name(one): one for one in self._in_reach if isinstance(one, type)}

    @cached_property
    def _code(self) -> dict[str, tuple[CodeType, dict[str, Any]]]:
        homes = {base.__module__ for base in own_classes(self._spider)}
        functions = [one for _, one in own_methods(self._spider)] + [
            one
            for one in self._in_reach
            if isinstance(one, FunctionType)
            and (one.__module__ in homes or self._modules.named(one.__module__))
        ]
        found = {}
        for function in functions:
            on_line: Counter[str] = Counter()
            for code in code_within(function.__code__):
                place = f"{code.co_qualname}, line {code.co_firstlineno} of {code.co_filename}"
                found[place + "'" * on_line[place]] = code, function.__globals__
                on_line[place] += 1
        return found

    @cached_property
    def _name_of_code(self) -> dict[int, str]:
        return {id(code): name for name, (code, _) in self._code.items()}


def _gone(name: str) -> PageError:
    return PageError(
        f"the request needs {name.lstrip('.')}, which the spider no longer has; "
        "put it back, or start a new task"
    )
