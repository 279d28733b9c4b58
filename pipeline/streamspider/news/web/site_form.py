"""Between a site's rule text and the form that editors fill.

The text is the truth. Only the keys whose values the form changed are written anew, so other keys
and comments stay as they were.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml
from pydantic import BaseModel, Field

from streamspider.errors import InputError
from streamspider.news.rules.file import compose
from streamspider.news.rules.site_rules import MAX_VALUES, STANDARD_FIELDS
from streamspider.web.api.shapes import Body

RULES = "rules"  # stands for a file's name in messages
_LISTS = ("start", "articles", "follow", "ignore", "remove")
_Lines = list[str] | None


class SiteForm(Body):
    """An empty value removes the key. Null leaves it alone, or is too rich for a form."""

    name: str | None = None
    start: _Lines = Field(default=None, max_length=MAX_VALUES)
    every: str | None = None
    timezone: str | None = None
    delay: str | None = None
    max_age: str | None = None
    articles: _Lines = Field(default=None, max_length=MAX_VALUES)
    follow: _Lines = Field(default=None, max_length=MAX_VALUES)
    ignore: _Lines = Field(default=None, max_length=MAX_VALUES)
    title: str | None = None
    text: str | None = None
    published: str | None = None
    source: str | None = None
    author: str | None = None
    remove: _Lines = Field(default=None, max_length=MAX_VALUES)
    next_page: str | None = None
    render: str | None = None
    recheck: str | None = None


class Draft(BaseModel):
    text: str
    form: SiteForm
    other_keys: list[str] = Field(description="Those of the text that the form lacks")


def read_draft(text: str) -> Draft:
    rules = _rules(_root(text))
    fields = rules.get("fields", {})
    others = [key for key in rules if key != "fields" and not _in_form(key, field=False)]
    others += [f"fields.{name}" for name in fields if not _in_form(name, field=True)]
    form = {name: _shown(rules, name) for name in SiteForm.model_fields}
    return Draft(text=text, form=SiteForm(**form), other_keys=others)


def apply_form(text: str, form: SiteForm) -> str:
    root = _root(text)
    before, after = _rules(root), _rules(root)
    for name, typed in form.model_dump(exclude_none=True).items():
        value = [one.strip() for one in typed if one.strip()] if name in _LISTS else typed.strip()
        if value == _shown(before, name):
            continue
        holder = after.setdefault("fields", {}) if name in STANDARD_FIELDS else after
        if value:
            holder[name] = value
        else:
            holder.pop(name, None)
    if after == before:
        return text
    if not after.get("fields"):
        after.pop("fields", None)
    with suppress(InputError):
        if _rules(_root(spliced := _splice(text, root, before, after))) == after:
            return spliced
    return _written(after)  # its keys are not each on their own lines


def _in_form(name: str, field: bool) -> bool:
    return name in SiteForm.model_fields and (name in STANDARD_FIELDS) == field


def _shown(rules: dict[str, Any], name: str) -> Any:
    holder = rules.get("fields", {}) if name in STANDARD_FIELDS else rules
    value = holder.get(name, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) and "\n" not in one.strip() for one in values):
        return None
    values = [one.strip() for one in values]
    if len(values) > (MAX_VALUES if name in _LISTS else 1):
        return None
    return values if name in _LISTS else "".join(values)


def _root(text: str) -> yaml.MappingNode:
    root = compose(text, RULES) or yaml.MappingNode("", [])
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f'{RULES} line 1: begin with "start: https://news.example.com/"')
    return root


def _rules(root: yaml.MappingNode) -> dict[str, Any]:
    rules: dict[str, Any] = _data(root)
    if not isinstance(rules.get("fields", {}), dict):
        raise InputError('fields: below it, indent lines such as "title: h1"')
    return rules


def _key(node: yaml.Node) -> str:
    return re.sub(r"[ -]", "_", str(node.value).strip().lower())


def _data(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_data(one) for one in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    mapping = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or _key(key) in mapping:
            raise InputError(f"{RULES} line {key.start_mark.line + 1}: give each key once, plainly")
        mapping[_key(key)] = _data(value)
    return mapping


def _splice(
    text: str, root: yaml.MappingNode, before: dict[str, Any], after: dict[str, Any]
) -> str:
    lines = re.split(r"\r+\n?|\n", text.rstrip()) if text.strip() else []
    end = len(lines)
    for node, _ in reversed(root.value):
        key, start = _key(node), node.start_mark.line
        if after.get(key) != before[key]:
            new = _written({key: after[key]}).splitlines() if key in after else []
            comments = [line for line in lines[start:end] if line.lstrip()[:1] in ("", "#")]
            lines[start:end] = new + comments
        end = start
    added = {key: value for key, value in after.items() if key not in before}
    return "".join(f"{line}\n" for line in lines) + _written(added)


class _Dumper(yaml.SafeDumper):
    """Rules are read as text, so `2` and `no` need no quotes."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


def _written(rules: dict[str, Any]) -> str:
    if not rules:
        return ""
    return yaml.dump(rules, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
