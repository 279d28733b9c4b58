"""What every request passes first: other web pages can neither drive nor read the dashboard."""

from __future__ import annotations

import re
from ipaddress import ip_address

import orjson
from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamspider.web.login import LOGIN_PATH, Login

MAX_BODY_BYTES = 8 * 2**20
_MAX_LOGIN_BYTES = 16 * 2**10
_FOREIGN = "other web pages may not use the dashboard: open it itself"
_HOST_CHANGED = "a proxy has changed the `Host` header: make it pass that on, with its port"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",  # for the links to crawled pages
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp, login: Login) -> None:
        self._app, self._login = app, login

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            body = await self._admit(Request(scope, receive))
        except HTTPException as error:
            refusal = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            return await refusal(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    async def _admit(self, request: Request) -> bytes:
        path, host = request.scope["path"], request.headers.get("host", "").lower()
        # A page whose name was rebound to this machine sends its own name, and has no token.
        if not self._login.required and not _is_loopback(host):
            raise HTTPException(403, "open the dashboard as localhost, or start it with --token")
        # Any page may link to the front page, which holds no data.
        if path != "/" and _is_foreign(request, host):
            is_own_page = request.headers.get("sec-fetch-site") == "same-origin"
            raise HTTPException(403, _HOST_CHANGED if is_own_page else _FOREIGN)
        if path not in ("/", LOGIN_PATH) and not path.startswith("/static/"):
            self._login.check(request)
        if request.method != "POST":
            return b""
        return await _json_body(request, _MAX_LOGIN_BYTES if path == LOGIN_PATH else MAX_BODY_BYTES)


def _is_loopback(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]")
    try:
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


def _is_foreign(request: Request, host: str) -> bool:
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return True
    return request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


async def _json_body(request: Request, limit: int) -> bytes:
    # No form can send this type, and no script of another page without asking first.
    content_type = request.headers.get("content-type", "").partition(";")[0]
    if content_type.strip().lower() != "application/json":
        raise HTTPException(415, "send JSON, with `Content-Type: application/json`")
    too_large = HTTPException(
        413, f"the request is over {limit // 1024:,} kB: send less, or use `streamspider submit`"
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    try:
        orjson.loads(body or b"{}")  # stricter than FastAPI: no NaN, lone surrogate or deep nesting
    except orjson.JSONDecodeError as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    return bytes(body)
