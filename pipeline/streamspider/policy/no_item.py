"""Why a page that was fetched has given no item."""

from __future__ import annotations

from streamspider.model import DROPPED, SHELLS, HttpResponse, Parsed

_LONGEST = 300


def why_no_item(parsed: Parsed, response: HttpResponse | None, stage: str) -> str:
    """It is stored with the page, so the common reasons are short."""
    return _reason(parsed, response, stage).partition("\n")[0][:_LONGEST]


def _reason(parsed: Parsed, response: HttpResponse | None, stage: str) -> str:
    if response and response.withheld:
        kind = response.header("content-type") or "its type"
        return f"its body was left out, as --download does not take {kind}"
    if parsed.lost:
        return f"an error has cost it: {parsed.lost}"
    for name, count in parsed.counts.items():
        if name.startswith(DROPPED) and count > 0 and not parsed.no_item:
            return f"its item was dropped: {name.removeprefix(DROPPED)}"
        if name.startswith(SHELLS):
            return f"it is an empty shell, which scripts would fill; {name.removeprefix(SHELLS)}"
    if parsed.verdict:
        return f'it has the verdict "{parsed.verdict.kind}": {parsed.verdict.reason}'
    if parsed.keeps_body:
        return "it is a file"
    if response and response.status == 304:
        return "it is unchanged"
    return parsed.no_item or f'the stage "{stage}" yielded none'
