"""A stored page, as the spider gets a fetched one."""

from __future__ import annotations

from streamspider.model import HttpResponse, Page


def response_of(page: Page | None) -> HttpResponse | None:
    """Its `raw` is decoded already. None if its body was not kept, or cannot be decoded."""
    if page is None or page.body is None or page.body_coding:
        return None
    return HttpResponse(page.status or 200, page.headers, page.body, 0.0, page.seconds)
