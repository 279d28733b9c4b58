"""Reads the declared surface: Python names, commands, routes and messages.

Each reader yields pairs of a subject and a fact about it. A later release may have more facts, but
of those that begin with "requires" it may only have fewer.
"""

import argparse
import dataclasses
import inspect
import json
import re
import sys
from importlib.metadata import version
from pathlib import Path
from typing import get_args, get_type_hints

import streamspider
import streamspider.flink
from streamspider.cli.parser import build_parser, job_parser

TASK_OPTIONS = {
    "spider": "pages",
    "delay": 2,
    "max_depth": 3,
    "max_pages": 4,
    "scope": "prefix",
    "include": ["a"],
    "exclude": ["b"],
    "high": ["c"],
    "headers": ["X-Team: tea"],
    "no_body": True,
    "download": ["image/*"],
    "max_body": "1mb",
    "retries": 5,
    "connections": 6,
    "background": True,
    "webhook": "http://127.0.0.1/hook",
}
# What `**options` stands for. A later release may spell these out.
_FORWARDED = {
    "Client.submit": TASK_OPTIONS,
    "Response.follow_all": ("high", "meta", "context", "headers", "form", "json", "method", "key"),
}
_NOT_MADE_BY_USERS = ("Response", "Element", "Selection")


def python_names():
    for package in streamspider, streamspider.flink:
        for name in package.__all__:
            yield package.__name__, f"exports {name}"
            value = getattr(package, name)
            if inspect.isclass(value):
                yield from _class(name, value)
            elif inspect.isfunction(value):
                yield from _signature(name, value)
    for name, kind in _handed_out().items():
        yield from _class(name, kind)


def _handed_out():
    def inside(owner, field):
        return get_args(get_type_hints(owner)[field])[0]

    status, selection = streamspider.Status, get_type_hints(streamspider.Response.css)["return"]
    return {
        "Selection": selection,
        "Element": sys.modules[selection.__module__].Element,
        "StageStatus": inside(streamspider.TaskStatus, "stages"),
        "DomainStatus": inside(status, "domains"),
        "WorkerStatus": inside(status, "workers"),
        "SiteStatus": inside(status, "sites"),
        "ScheduleStatus": inside(status, "schedules"),
        "Rejected": inside(status, "rejected"),
    }


def _class(name, kind):
    for base in kind.__mro__[1:-1]:
        yield name, f"is a {base.__name__}"
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    for place, field in enumerate(fields, 1):
        yield name, f"field {place} is {field.name}"
        if callable(field.default_factory):
            yield name, f"{field.name} defaults to {field.default_factory()!r}"
    if not issubclass(kind, Exception | dict) and name not in _NOT_MADE_BY_USERS:
        yield from _signature(name, kind)
    own = {key for base in kind.__mro__ if base.__module__ != "builtins" for key in vars(base)}
    for member in sorted(own - {field.name for field in fields}):
        if member in ("__enter__", "__exit__"):
            yield name, f"has {member}"
        elif member.startswith("_"):
            continue
        elif inspect.isfunction(function := inspect.getattr_static(kind, member)):
            yield name, f"has the method {member}"
            yield from _signature(f"{name}.{member}", function)
        else:
            yield name, f"has the attribute {member}"


def _signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    for place, one in enumerate((one for one in parameters if one.name != "self"), 1):
        if one.kind is one.VAR_KEYWORD:
            yield from ((name, f"takes {key}=") for key in _FORWARDED.get(name, ()))
        elif one.kind is not one.VAR_POSITIONAL:
            if one.kind is not one.KEYWORD_ONLY:
                yield name, f"argument {place} is {one.name}"
            if one.kind is not one.POSITIONAL_ONLY:
                yield name, f"takes {one.name}="
            if one.default is one.empty:
                yield name, f"requires {one.name}"
            elif repr(one.default) != "<factory>":
                yield name, f"{one.name} defaults to {one.default!r}"


def commands():
    yield from _command("streamspider", build_parser())
    yield from _command("jobs/crawl.py", job_parser())


def _command(name, parser):
    place = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield name, f"has the command {word}"
                yield from _command(f"{name} {word}", inner)
            continue
        place += not action.option_strings
        for flag in action.option_strings or [f"argument {place}"]:
            values = {0: "no value", None: "a value"}.get(action.nargs, f"{action.nargs} values")
            yield name, f"{flag} takes {values}"
            if action.nargs == "?":  # one may still be given
                yield name, f"{flag} takes a value"
            if isinstance(action, argparse._AppendAction):
                yield name, f"{flag} repeats"
            if action.required and action.nargs != "*":
                yield name, f"requires {flag}"
            yield from ((name, f"{flag} may be {choice}") for choice in action.choices or ())
            # A setting's flag has no default of its own, so that its variable can apply.
            shown = re.search(r"\(default: (.*)\)$", action.help or "")
            default = shown[1] if shown else action.default
            if default and default != argparse.SUPPRESS:
                default = str(default).replace(version("streamspider"), "VERSION")
                yield name, f"{flag} defaults to {default}"


def routes(openapi):
    for path, methods in openapi["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield route, f"is named {operation['operationId']}"
            for one in operation.get("parameters", ()):
                place = f"{one['in']} {one['name']}"
                yield from _schema(openapi, route, place, one["schema"])
                if one.get("required"):
                    yield route, f"requires {place}"
            body = operation.get("requestBody", {})
            if body.get("required"):
                yield route, "requires a body"
            for content in body.get("content", {}).values():
                yield from _schema(openapi, route, "body", content["schema"])
            for status, response in operation["responses"].items():
                yield route, f"answers {status}"
                for media_type, content in response.get("content", {}).items():
                    yield route, f"answers {status} as {media_type}"
                    yield from _schema(openapi, route, status, content.get("schema", {}))


def _schema(openapi, route, place, schema):
    if reference := schema.get("$ref"):
        schema = openapi["components"]["schemas"][reference.rpartition("/")[2]] | schema
    if "anyOf" not in schema:
        yield route, f"{place} is {schema.get('type', 'anything')}"
    for word in "default", "format":
        if word in schema:
            yield route, f"{place} has the {word} {json.dumps(schema[word])}"
    yield from ((route, f"{place} may be {choice}") for choice in schema.get("enum", ()))
    for one in schema.get("anyOf", ()):
        yield from _schema(openapi, route, place, one)
    if "items" in schema:
        yield from _schema(openapi, route, f"{place}[]", schema["items"])
    if isinstance(values := schema.get("additionalProperties"), dict):
        yield from _schema(openapi, route, f"{place}.*", values)
    for name, inner in schema.get("properties", {}).items():
        yield from _schema(openapi, route, f"{place}.{name}", inner)
        if place.startswith("body"):
            # A subject of its own, since a new optional object may have required fields.
            verb = "requires" if name in schema.get("required", ()) else "may omit"
            yield f"{route} {place}", f"{verb} {name}"


def messages():
    [file] = Path(streamspider.__file__).parent.rglob("streamspider.proto")
    text = re.sub("//.*", "", file.read_text())
    package = re.search(r"package (\S+);", text)[1]
    for name, body in re.findall(r"message (\w+) \{(.*?)\}", text, re.DOTALL):
        for field in body.split(";")[:-1]:
            yield f"{package}.{name}", " ".join(field.split())
