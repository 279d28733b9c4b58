"""Users' regular expressions. RE2 matches in linear time, so no pattern can hang a worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import re2


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    """An object like `re.Pattern`. Raises ValueError with a message for the user."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0]
        reason = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
        hint = ""
        if "perl operator" in reason or "invalid escape" in reason:
            hint = "; look-around and back-references are not supported"
        elif pattern.startswith("*"):
            hint = '; write ".*" for "any text"'
        raise ValueError(f'"{pattern}" is not a regular expression ({reason}){hint}') from None


def any_of(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test for whether any of the patterns occurs in a text."""
    compiled = [compile_pattern(pattern) for pattern in patterns]
    return lambda text: any(pattern.search(text) for pattern in compiled)
