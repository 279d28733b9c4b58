"""The scripts of a page that could change it."""

from __future__ import annotations

import re

from turbohtml import Document

from streamspider.parse.urls import host_of, normalize
from streamspider.policy.trackers import is_tracker

_RUNS = re.compile(r"(?i)\s*(?:module)?\s*|.*(?:javascript|ecmascript|babel).*")
_COUNTS_VISITORS = re.compile(r"gtag\(|dataLayer|GoogleAnalyticsObject|_gaq|_paq|_hmt|fbq\(")
_CHANGES_PAGE = re.compile(
    r"HTML|textContent|innerText|querySelector|getElementById|document\.write|fetch\(|\$\("
    r"|location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)"
)
_LONGEST_SNIPPET = 1500


def scripts_of(document: Document, url: str) -> list[str]:
    """The address of each, without its query, or "" if it is inline. Analytics are left out."""
    found = [""] if document.select_one("body[onload]") else []
    for script in document.select("script"):
        if not _RUNS.fullmatch((script.attr("type") or "")[:100]):
            continue
        if source := script.attr("src"):
            address = normalize(source, url)
            if not (address and is_tracker(host_of(address))):
                found.append((address or "").partition("?")[0])
        elif (code := script.text.strip()) and not _is_snippet(code):
            found.append("")
    return found


def _is_snippet(code: str) -> bool:
    is_short = len(code) <= _LONGEST_SNIPPET
    return is_short and bool(_COUNTS_VISITORS.search(code)) and not _CHANGES_PAGE.search(code)
