"""From scrapy-playwright's page methods to a plan, with a warning for each that has no twin."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from streamspider.spiders.plans import MAX_STEPS

_LONGEST_WAIT_MS = 3000  # a page is taken without its longer timers
_NOT_CSS = re.compile(
    r"^(?:\(*\.{0,2}/|[\w:-]+=|[\"'])|>>|:(?:has-text|text(?:-is|-matches)?|nth-match|near"
    r"|left-of|right-of|above|below|contains)\(|:visible|::(?:text|attr)\b"
)
_SCROLLS = re.compile(r"\bscroll(?:To|By|IntoView)\s*\(|\.scrollTop\s*\+?=")
_REPEATS = re.compile(r"\b(?:while|for|setInterval)\s*\(")
# A script that does any of this is more than a scroll.
_DOES_MORE = re.compile(
    r"\.(?:click|submit|remove\w*|append\w*|setAttribute|dispatchEvent)\s*\(|\bfetch\s*\("
    r"|\.(?:inner\w+|value|textContent)\s*\+?=(?!=)|\blocation\b"
)


@dataclass
class Translation:
    plan: dict[str, Any] = field(default_factory=dict)  # the fields of a `Render`
    awaited: list[str] = field(default_factory=list)  # selectors to check on the drawn page
    warnings: list[str] = field(default_factory=list)
    steps: int = 0


def translated(methods: Iterable[Any]) -> Translation:
    found = Translation()
    for one in methods:
        name = getattr(one, "method", None)
        if not isinstance(name, str):
            found.warnings.append("a page method that is a function, or no PageMethod, is not run")
        elif lack := _add(found, name, list(one.args), dict(one.kwargs)):
            found.warnings.append(f'PageMethod("{name[:40]}") {lack}')
    if found.steps:
        found.plan["max_steps"] = min(found.steps, MAX_STEPS)
    return found


def _add(found: Translation, name: str, args: list[Any], named: dict[str, Any]) -> str | None:
    """Says how it falls short, if it does."""
    first = args[0] if args else named.get("selector", named.get("expression"))
    if name in ("wait_for_selector", "click"):
        selector = str(first).strip().removeprefix("css=")
        if _NOT_CSS.search(selector):
            return "is not run: its selector must be plain CSS"
        if name == "click":
            return _click(found, selector)
        if named.get("state") in ("hidden", "detached"):
            return "does not wait for an element to go: the page is read once it is quiet"
        if found.steps or "wait_for" in found.plan:
            found.awaited.append(selector)
        else:
            found.plan["wait_for"] = selector
    elif name == "evaluate" and _SCROLLS.search(script := str(first)):
        found.plan["scroll"] = True
        found.steps += MAX_STEPS if _REPEATS.search(script) else 1
        if _DOES_MORE.search(script):
            return "only scrolls: the rest of its script is not run"
    elif name == "screenshot":
        found.plan |= {"screenshot": True, "load": ["fonts", "images"]}
        is_png = str(named.get("path") or ".png").lower().endswith(".png")
        if not (named.get("full_page") and is_png) or named.keys() - {"path", "full_page"}:
            return "gives the whole page as a PNG, whatever its arguments say"
    elif name == "wait_for_timeout":
        wait = args[0] if args else named.get("timeout")
        if isinstance(wait, int | float) and wait > _LONGEST_WAIT_MS:
            return "waits only until the page is quiet: wait for a selector instead"
    elif name != "wait_for_load_state":
        return "is not run, so the page is read without it"
    return None


def _click(found: Translation, selector: str) -> str | None:
    if found.plan.setdefault("click", selector) != selector:
        return "is run for one selector only, the first"
    found.steps += 1
    return None
