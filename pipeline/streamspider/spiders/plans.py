"""Checks what a spider says about rendering, and puts it into the request."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from streamspider.errors import PageError
from streamspider.model import Json, Render, RenderChoice, Request
from streamspider.policy.rendering import choosing

MAX_STEPS = 1000
MAX_SELECTOR_LENGTH = 1000
LOADABLE = ("images", "fonts", "media", "trackers")
_MODES = ("never", "auto", "always")
_DEFAULTS = dataclasses.asdict(Render())
_XPATH = re.compile(r"\(*\.{0,2}/")
_ONLY_OURS = re.compile(r"::(?:text|attr)\b|:contains\(")

Choice = str | Json  # a mode, or the fields of a `Render` that are not at their defaults


def checked_choice(given: RenderChoice) -> Choice | None:
    value: object = given
    if value is None:
        return None
    if isinstance(value, bool):
        return "always" if value else "never"
    if isinstance(value, str) and value.strip().lower() in _MODES:
        return value.strip().lower()
    if isinstance(value, Render):
        value = {name: getattr(value, name) for name in _DEFAULTS}
    if not isinstance(value, Mapping):
        raise PageError(
            f'render must be "never", "auto", "always" or a Render(...), not {repr(value)[:60]}'
        )
    for name in value.keys() - _DEFAULTS:
        raise PageError(f"render has no field {str(name)[:40]!r}; it has {', '.join(_DEFAULTS)}")
    plan = {name: _checked(name, value[name]) for name in _DEFAULTS if name in value}
    return {name: one for name, one in plan.items() if one and one != _DEFAULTS[name]} or "always"


def with_choice(
    request: Request, own: Choice | None, of_stage: Choice | None, of_task: str
) -> Request:
    """A URL that is to be drawn otherwise than usual for its stage is another request."""
    if (choice := own or of_stage) is None:
        return request
    if choice != (of_stage or of_task):
        mark = blake2b(repr(choice).encode(), digest_size=8).hexdigest()
        request = dataclasses.replace(request, key=f"{request.key};{mark}")
    return choosing(request, choice)


def _checked(name: str, value: Any) -> Any:
    if name in ("wait_for", "click"):
        return _selector(name, "" if value is None else value)
    if name == "load":
        return _kinds([value] if isinstance(value, str) else value)
    if name == "max_steps":
        if type(value) is not int or not 1 <= value <= MAX_STEPS:
            raise PageError(f"render's max_steps must be a whole number from 1 to {MAX_STEPS:,}")
    elif not isinstance(value, bool):
        hint = "; max_steps limits the scrolls" if name == "scroll" else ""
        raise PageError(f"render's {name} must be True or False{hint}")
    return value


def _selector(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise PageError(f"render's {name} must be a CSS selector, not {type(value).__name__}")
    if len(value) > MAX_SELECTOR_LENGTH:
        raise PageError(f"render's {name} is longer than {MAX_SELECTOR_LENGTH:,} characters")
    selector = value.strip().encode(errors="replace").decode()
    if _XPATH.match(selector) or _ONLY_OURS.search(selector):
        raise PageError(
            f"render's {name} must be CSS as a browser reads it: "
            "no XPath, ::text, ::attr() or :contains()"
        )
    return selector


def _kinds(value: object) -> list[str]:
    if isinstance(value, list | tuple | set | frozenset):
        kinds = {str(one).strip().lower() for one in value}
        if kinds.issubset(LOADABLE):
            return sorted(kinds)
    raise PageError(f"render's load must list some of {', '.join(LOADABLE)}")
