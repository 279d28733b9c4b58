"""Between a site's rule text and the form that editors fill.

The text is the truth. Only the keys whose values the form changed are written anew, so other keys
and comments stay as they were.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from streamspider.news.extract.selector import parse_selector
from streamspider.news.rules.editing import rewritten, values_of
from streamspider.news.rules.site_rules import MAX_VALUES
from streamspider.web.api.shapes import Body

RULES = "rules"  # stands for a file's name in messages
_LISTS = ("start", "articles", "follow", "ignore", "remove")
_FIELDS = ("title", "text", "published", "source", "author")
_REGEX = "_regex"  # after a field's name, for the part of its text that is kept
_Lines = list[str] | None


class SiteForm(Body):
    """An empty value removes the key. Null leaves it alone, or is too rich for a form.

    A field's fallback rules stand one on each line.
    """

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
    title_regex: str | None = None
    text_regex: str | None = None
    published_regex: str | None = None
    source_regex: str | None = None
    author_regex: str | None = None


class Draft(BaseModel):
    text: str
    form: SiteForm
    other_keys: list[str] = Field(description="Those of the text that the form lacks")


def read_draft(text: str) -> Draft:
    rules = values_of(text, RULES)
    fields = rules.get("fields", {})
    form = {name: _shown(rules, name) for name in _keys()}
    others = [key for key in rules if key != "fields" and key not in form]
    others += [f"fields.{name}" for name in fields if name not in _FIELDS]
    for name in _FIELDS:
        form[name], form[name + _REGEX] = _shown_field(fields.get(name, []))
    return Draft(text=text, form=SiteForm(**form), other_keys=others)


def apply_form(text: str, form: SiteForm) -> str:
    rules = values_of(text, RULES)
    for name in _keys():
        if (typed := getattr(form, name)) is not None:
            value = list(filter(None, map(str.strip, typed))) if name in _LISTS else typed.strip()
            if value != _shown(rules, name):
                _put(rules, name, value)
    before = rules.get("fields", {})
    fields = dict(before)
    for name in _FIELDS:
        shown = _shown_field(fields.get(name, []))
        typed = getattr(form, name), getattr(form, name + _REGEX)
        query, regex = (
            old if new is None else new.strip() for old, new in zip(shown, typed, strict=True)
        )
        if query is not None and (query, regex) != shown:
            _put(fields, name, _field(query, regex, fields.get(name, [])))
    if fields != before:
        _put(rules, "fields", fields)
    return rewritten(text, rules, RULES)


def _keys() -> list[str]:
    """The form's names that are keys at the top of the text."""
    return [name for name in SiteForm.model_fields if name.removesuffix(_REGEX) not in _FIELDS]


def _put(holder: dict[str, Any], name: str, value: Any) -> None:
    if value:
        holder[name] = value
    else:
        holder.pop(name, None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_line(value: Any) -> bool:
    return isinstance(value, str) and "\n" not in value.strip()


def _shown(rules: dict[str, Any], name: str) -> Any:
    values = _listed(rules.get(name, []))
    if not all(map(_is_line, values)) or len(values) > (MAX_VALUES if name in _LISTS else 1):
        return None
    values = [one.strip() for one in values]
    return values if name in _LISTS else "".join(values)


def _shown_field(field: Any) -> tuple[str | None, str | None]:
    """Its selectors, one on each line, and their regular expression if they all have the same."""
    queries, regexes = zip(*map(_shown_rule, _listed(field) or [""]), strict=True)
    if None in queries:
        return None, None
    return "\n".join(queries), regexes[0] if len(set(regexes)) == 1 else None


def _field(queries: str, regex: str | None, old: Any) -> Any:
    """Without `regex`, a selector that stays keeps its own."""
    unused, rules = list(_listed(old)), []
    for query in filter(None, map(str.strip, queries.split("\n"))):
        same = [index for index, rule in enumerate(unused) if _shown_rule(rule)[0] == query]
        rule = unused.pop(same[0]) if same else query
        rules.append(rule if regex is None else _rule(query, regex, rule))
    return rules[0] if len(rules) == 1 else rules


def _shown_rule(rule: Any) -> tuple[str, str] | tuple[None, None]:
    """Its selector and regular expression."""
    if _is_line(rule):
        return rule.strip(), ""
    if not isinstance(rule, dict) or not all(map(_is_line, rule.values())):
        return None, None
    parts = {key: value.strip() for key, value in rule.items()}
    regex = parts.pop("regex", "")
    if parts.keys() == {"css", "attr"}:
        return f"{parts['css']}::attr({parts['attr'].removeprefix('@')})", regex
    if list(parts) in (["css"], ["xpath"]):
        return parts.popitem()[1], regex
    return None, None


def _rule(query: str, regex: str, old: Any) -> str | dict[str, str]:
    if isinstance(old, dict):
        rule = dict(old)
        _put(rule, "regex", regex)
        return rule
    if not regex:
        return query
    kind = "css"
    with suppress(ValueError):  # a wrong selector is named when the rules are tried or saved
        kind = "xpath" if parse_selector(query).xpath else "css"
    return {kind: query, "regex": regex}
