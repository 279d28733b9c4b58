"""Loads the Lua scripts.

In a script, the line `--@include name` stands for `lua/includes/name.lua`, and `TaskKey.X`,
`DomainKey.X`, `ServerKey.X` and `Constant.X` for the values in keys.py and constants.py.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import NamedTuple

from streamspider.frontier.constants import FOR_SCRIPTS
from streamspider.frontier.keys import DomainKey, ServerKey, TaskKey

FOLDER = Path(__file__).parent / "lua"
_INCLUDE = re.compile(r"^--@include (\w+)\n", re.MULTILINE)
_VALUES: dict[str, Mapping[str, str | int]] = {
    "Constant": FOR_SCRIPTS,
    **{keys.__name__: keys.__members__ for keys in (TaskKey, DomainKey, ServerKey)},
}
_NAME = re.compile(rf"\b({'|'.join(_VALUES)})\.(\w+)")


class Script(NamedTuple):
    text: str
    digest: str


@cache
def script(name: str) -> Script:
    """`name` is the path below lua/, without its ending."""
    text = _NAME.sub(lambda found: json.dumps(_VALUES[found[1]][found[2]]), source(name))
    return Script(text, sha1(text.encode()).hexdigest())


def source(name: str) -> str:
    """The script with each of its includes pasted in once."""
    included: set[str] = set()

    def paste(match: re.Match[str]) -> str:
        if match[1] in included:
            return ""
        included.add(match[1])
        return _INCLUDE.sub(paste, (FOLDER / "includes" / f"{match[1]}.lua").read_text())

    return _INCLUDE.sub(paste, (FOLDER / f"{name}.lua").read_text())
