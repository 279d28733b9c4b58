"""Puts the dashboard together: pages, API, metrics, and errors as one sentence."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from streamspider.config.settings import VERSION
from streamspider.errors import (
    ConflictError,
    InputError,
    PageError,
    StreamspiderError,
    UnavailableError,
    UnknownNameError,
)
from streamspider.plugins import hooks
from streamspider.web import login, metrics
from streamspider.web.api import results, status, task_lists, tasks, watches
from streamspider.web.api.shapes import Problem
from streamspider.web.context import Context
from streamspider.web.gate import Gate

_STATIC = Path(__file__).parent / "static"
# The first that fits.
_STATUS = {
    UnknownNameError: 404,
    ConflictError: 409,
    InputError: 400,
    UnavailableError: 503,
    PageError: 502,
    StreamspiderError: 500,
}
_PROBLEM: dict[str, Any] = {"model": Problem, "description": "The cause and the next step"}


def create_app(context: Context, token: str) -> ASGIApp:
    app = FastAPI(
        title="streamspider",
        version=VERSION,
        description="A dashboard that has a token wants it as `Authorization: Bearer TOKEN`.",
        docs_url=None,  # those pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": _PROBLEM, "5XX": _PROBLEM},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context, app.state.login = context, login.Login(token)
    for part in status, tasks, task_lists, results, watches, metrics, login:
        app.include_router(part.router)
    for router in hooks("routes"):
        app.include_router(router)
    app.add_api_route("/", _front_page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in _STATUS:
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    app.add_exception_handler(Exception, _apologise)
    return Gate(app, app.state.login)


async def _front_page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


async def _explain(request: Request, error: Exception) -> JSONResponse:
    code = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
    return JSONResponse({"detail": str(error)}, code)


async def _explain_invalid(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may hold a password."""
    assert isinstance(error, RequestValidationError)
    faults = (
        f"{'.'.join(map(str, one['loc'][1:] or one['loc']))[:100]}: {one['msg']}"
        for one in error.errors()[:10]
    )
    return JSONResponse({"detail": "\n".join(faults)}, 400)


async def _apologise(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "the dashboard failed: its terminal has the details"}, 500)
