"""Refuses options of an export that do not go together, since ignoring one gives other rows."""

from __future__ import annotations

from streamspider.errors import InputError
from streamspider.export.formats import Kind

_NOT_WITH = {
    "changes": ("latest", "bodies", "unique"),
    "latest": ("since", "key", "bodies", "unique"),
}


def kind_of(**options: object) -> Kind:
    """What the rows are. The options have the names of their flags."""
    given = {name for name, value in options.items() if value is not None and value is not False}
    for name, others in _NOT_WITH.items():
        if name in given and (other := next((one for one in others if one in given), None)):
            raise InputError(f"--{name} does not go with --{other}: leave one of them out")
    if "changes" in given:
        return "changes"
    if "latest" in given:
        return "items"
    if "watch" in given:
        raise InputError("--watch needs --latest for its present state, or --changes")
    if stray := sorted(given & {"since", "key"}):
        raise InputError(f"--{stray[0]} chooses among the changes of a watch: add --changes")
    return "items" if "items" in given else "pages"
