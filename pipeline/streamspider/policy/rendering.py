"""Is this request rendered, and what does the browser do with its page?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from streamspider.config.settings import TaskOptions
from streamspider.model import Json, Render, RenderMode, Request
from streamspider.parse.urls import without_route
from streamspider.policy.files import is_file_request

# In a request's context: a mode, or the fields of a `Render` that are not at their defaults.
RENDER = "@render"

_NO_PLAN = Render()


def mode_of(request: Request, options: TaskOptions) -> RenderMode:
    """The request's own choice wins over its task's. Only a browser can draw a route."""
    if not request.context and options.render == "never":
        return "never"
    if request.method == "HEAD" or is_file_request(request):
        return "never"
    choice = request.context.get(RENDER, options.render)
    if isinstance(choice, Mapping) or (choice == "auto" and "#" in request.url):
        return "always"
    return cast(RenderMode, choice)


def plan_of(request: Request) -> Render:
    choice = request.context.get(RENDER)
    if not isinstance(choice, Mapping):
        return _NO_PLAN
    return Render(**{**choice, "load": tuple(choice.get("load", ()))})


def choosing(request: Request, choice: str | Json) -> Request:
    return replace(request, context={**request.context, RENDER: choice})


def routed(request: Request, options: TaskOptions) -> Request:
    """A route such as `#/guide` is a page of its own only for a request that is rendered."""
    if "#" in request.url and mode_of(request, options) == "never":
        return replace(request, url=without_route(request.url))
    return request
