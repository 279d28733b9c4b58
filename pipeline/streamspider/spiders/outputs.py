"""Builds and checks what spiders yield, so that nothing later can choke on it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

import orjson

from streamspider.config.settings import header_line
from streamspider.errors import PageError
from streamspider.model import Request

# As JSON. Escaped for MySQL it can double, and still fits MariaDB's default packet of 16 MiB.
MAX_ITEM_BYTES = 8_000_000
MAX_BODY_BYTES = 2**20
MAX_META_BYTES = 16 * 1024  # also for a request's context, headers and key
MAX_NESTING = 32
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

Stage = str | Callable[..., Any]
Form = Mapping[str, Any] | Iterable[tuple[str, Any]]


def stage_name(stage: Stage) -> str:
    return stage if isinstance(stage, str) else getattr(stage, "__name__", repr(stage))


def with_body(request: Request, form: Form | None, json: Any) -> Request:
    """Encodes the form or JSON, and fills in the content type and the method if none is given."""
    if form is not None and json is not None:
        raise PageError("a request has both form and json; give one")
    body, headers = b"", {}
    if form is not None:
        body = urlencode(form if isinstance(form, Mapping) else list(form), doseq=True).encode()
        headers["Content-Type"] = "application/x-www-form-urlencoded"
    elif json is not None:
        body = orjson.dumps(_plain(json, "a request's json", 0))
        headers["Content-Type"] = "application/json"
    method = request.method or ("POST" if headers else "GET")
    headers |= {str(name).title(): value for name, value in request.headers.items()}
    return dataclasses.replace(request, method=method, headers=headers, body=body)


def checked_request(request: Request, url: str, stage: str) -> Request:
    """The request with this URL and stage, and every other field in its plain form."""
    method = str(request.method).upper()
    if method not in _METHODS:
        raise PageError(f"{request.method!r} is not one of the methods {', '.join(_METHODS)}")
    given: object = request.body
    body = given.encode(errors="replace") if isinstance(given, str) else given
    if not isinstance(body, bytes) or len(body) > MAX_BODY_BYTES:
        raise PageError(f"a request's body must be bytes or text, {MAX_BODY_BYTES:,} at most")
    if body and method in ("GET", "HEAD"):
        raise PageError(f"a {method} request has a body; use POST, or put the values in the URL")
    key = _plain(str(request.key), "a request's key", 0)
    if len(key) > MAX_META_BYTES:
        raise PageError(f"a request's key is longer than {MAX_META_BYTES:,} characters")
    headers = checked_fields(request.headers, "a request's headers", MAX_META_BYTES)
    return Request(
        url,
        stage,
        bool(request.high),
        method,
        dict(_header(name, value) for name, value in headers.items()),
        body,
        checked_fields(request.meta, "a request's meta", MAX_META_BYTES),
        checked_fields(request.context, "a request's context", MAX_META_BYTES),
        key,
    )


def is_item(output: object) -> bool:
    """A dict, a dataclass, or an instance of an attrs or Pydantic class."""
    return isinstance(output, Mapping) or _is_model(output) or _field_names(output) is not None


def checked_fields(fields: object, what: str, limit: int) -> dict[str, Any]:
    """A copy that is safe as JSON."""
    plain = _plain(fields, what, 0)
    if not isinstance(plain, dict):
        raise PageError(f"{what} must be a dict, not {type(fields).__name__}")
    if len(orjson.dumps(plain)) > limit:
        raise PageError(f"{what} is larger than {limit:,} bytes as JSON")
    return plain


def _header(name: str, value: object) -> tuple[str, str]:
    try:
        if ":" in name or not isinstance(value, str | int):
            raise ValueError("give a plain name, and text as its value")
        if not str(value).isascii():
            raise ValueError("use ASCII, with percent-encoding for anything else")
        name, _, text = header_line(f"{name}: {value}").partition(": ")
    except ValueError as error:
        raise PageError(f"a request's header {name[:40]!r} is refused: {error}") from None
    return name.title(), text


def _field_names(value: Any) -> list[str] | None:
    if dataclasses.is_dataclass(type(value)):
        return [field.name for field in dataclasses.fields(value)]
    if (fields := getattr(type(value), "__attrs_attrs__", None)) is not None:
        return [field.name for field in fields]
    return None


def _is_model(value: object) -> bool:
    return any(
        base.__name__ == "BaseModel" and base.__module__.startswith("pydantic.")
        for base in type(value).__mro__
    )


def _dumped(model: Any) -> Any:
    """As Pydantic writes it, so that the model's serializers and exclusions count."""
    if not hasattr(model, "model_dump"):  # Pydantic 1
        return model.dict()
    try:
        return model.model_dump(mode="json")
    except ValueError:  # a type that Pydantic does not know, but `_plain` may
        return model.model_dump()


def _plain(value: Any, what: str, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise PageError(f"{what} is nested more than {MAX_NESTING} deep")
    match value:
        case None | bool():
            return value
        case Enum():
            return _plain(value.value, what, depth)
        case str():
            return value.encode(errors="replace").decode()  # JSON can carry half an emoji
        case int():
            return int(value) if -(2**63) <= value < 2**63 else str(value)
        case float():
            return float(value) if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID():
            return str(value)
        case Mapping():
            return {
                str(_plain(name, what, depth)): _plain(inner, what, depth + 1)
                for name, inner in value.items()
            }
        case list() | tuple():
            return [_plain(inner, what, depth + 1) for inner in value]
        case set() | frozenset():
            return _plain(sorted(value, key=str), what, depth)
    if _is_model(value):
        return _plain(_dumped(value), what, depth)
    if type(value).__module__.startswith(("pydantic.", "pydantic_core.")):  # such as a URL
        return _plain(str(value), what, depth)
    if (names := _field_names(value)) is not None:
        return _plain({name: getattr(value, name) for name in names}, what, depth)
    hint = (
        "use its .text, .attr() or .get()"
        if hasattr(value, "attr")
        else "turn it into text or a number"
    )
    raise PageError(f"{what} holds a value of type {type(value).__name__}; {hint}")
