"""Declare a setting once: its flag, variable, validation and reference entry follow."""

from __future__ import annotations

import argparse
import dataclasses
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from streamspider.errors import InputError

_LARGEST_SIZE = 10**14  # more than any machine has, and exact in Lua and JSON

T = TypeVar("T")
Check = Callable[[Any], Any]
_UNCARRIED = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Setting:
    help: str
    check: Check
    metavar: str
    flag: str | None  # None: set by the program, not by users
    short: str = ""  # a second spelling of the flag


def setting(
    default: T, check: Check, metavar: str, help: str, *, flag: str | None = "", short: str = ""
) -> T:
    """A field of `Options`. A tuple default makes the flag repeatable, a bool one a switch."""
    metadata = {"setting": Setting(help, check, metavar, flag, short)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of settings, checked however it is made."""

    from_environment: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, default, declared in self.declared():
            value = getattr(self, name)
            if value is default:
                continue
            try:
                if isinstance(default, tuple):
                    values = value if isinstance(value, list | tuple | set) else [value]
                    value = tuple(declared.check(one) for one in values)
                else:
                    value = declared.check(value)
            except (ValueError, TypeError) as error:
                raise InputError(f"{declared.flag or name}: {error}") from None
            object.__setattr__(self, name, value)

    @classmethod
    def declared(cls) -> Iterator[tuple[str, Any, Setting]]:
        group: type = cls  # mypy takes the class of a dataclass for unhashable
        return iter(_declared(group))

    @classmethod
    def public_names(cls) -> list[str]:
        return [name for name, _, declared in cls.declared() if declared.flag]

    @classmethod
    def variable(cls, flag: str) -> str | None:
        name = "STREAMSPIDER_" + flag[2:].upper().replace("-", "_")
        return name if cls.from_environment else None

    @classmethod
    def add_flags(cls, parser: argparse.ArgumentParser, title: str) -> None:
        group = parser.add_argument_group(title)
        for name, default, declared in cls.declared():
            if declared.flag is None:
                continue
            how: dict[str, Any] = {"metavar": declared.metavar}
            text = declared.help
            if isinstance(default, bool):
                how = {"action": "store_const", "const": True}
            elif isinstance(default, tuple):
                how["action"] = "append"
            elif default not in (None, ""):
                text += f" (default: {default})"
            spellings = filter(None, (declared.short, declared.flag))
            group.add_argument(*spellings, dest=name, help=text.replace("%", "%%"), **how)

    @classmethod
    def given(cls, flags: argparse.Namespace) -> dict[str, Any]:
        """What the user set: a flag wins over its environment variable."""
        values = {}
        for name, default, declared in cls.declared():
            if declared.flag is None:
                continue
            value = getattr(flags, name, None)
            variable = cls.variable(declared.flag)
            if value is None and variable and (text := os.environ.get(variable)):
                value = text.split() if isinstance(default, tuple) else text
            if value is not None:
                values[name] = value
        return values

    @classmethod
    def from_flags(cls, flags: argparse.Namespace) -> Self:
        return cls.from_user(cls.given(flags))

    @classmethod
    def from_user(cls, values: Mapping[str, Any]) -> Self:
        """From a mapping that a user wrote. Unknown and internal names are refused."""
        check_names(values, cls.public_names())
        return cls(**values)

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults, fit for JSON and for `cls(**values)`."""
        return {
            name: getattr(self, name)
            for name, default, _ in self.declared()
            if getattr(self, name) != default
        }


@cache
def _declared(group: type[Options]) -> list[tuple[str, Any, Setting]]:
    """Cached, since each task has its options made several times."""
    found = []
    for field in dataclasses.fields(group):
        declared: Setting = field.metadata["setting"]
        if declared.flag == "":
            declared = dataclasses.replace(declared, flag="--" + field.name.replace("_", "-"))
        found.append((field.name, field.default, declared))
    return found


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            near = get_close_matches(name, known, n=1)
            hint = f'did you mean "{near[0]}"?' if near else f"choose from {', '.join(known)}"
            raise InputError(f"unknown option {name!r}: {hint}")


def is_text(value: object) -> bool:
    """Whether Redis, SQL and a command line can all carry it."""
    return isinstance(value, str) and not _UNCARRIED.search(value)


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"{value!r} is not text")
    if not is_text(str(value)):
        raise ValueError("it holds a NUL, or bytes that are not UTF-8")
    return str(value)


def switch(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("true", "1", "yes", "false", "0", "no"):
        raise ValueError(f"{value!r} is neither true nor false")
    return word in ("true", "1", "yes")


def one_of(*choices: str) -> Check:
    def check(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return str(value).lower()

    return check


def number(least: float, most: float, *, whole: bool = False) -> Check:
    def check(value: Any) -> float:
        try:
            parsed = float(str(value))
        except ValueError:
            parsed = math.nan
        if not least <= parsed <= most or (whole and not parsed.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{value!r} is not {kind} from {least:,} to {most:,}")
        return int(parsed) if whole else parsed

    return check


def size(value: Any) -> int:
    """Bytes, from a spelling such as `500kb` or `16 MB`."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([kmg]?)i?b?", str(value).strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a size such as 500kb, 16mb or 2gb")
    return min(int(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")), _LARGEST_SIZE)
