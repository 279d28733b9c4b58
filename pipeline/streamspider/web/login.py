"""The token: shown as a bearer header, or once by a browser, which then gets a cookie."""

from __future__ import annotations

import hmac
import secrets
import time
from collections import Counter, OrderedDict
from hashlib import sha256

from fastapi import APIRouter, HTTPException, Request, Response

from streamspider.web.api.shapes import Body

MOST_WRONG_TOKENS = 20  # from one address, in a minute
MOST_LOGINS = 1000  # beyond it, the one that was used longest ago ends
LOGIN_PATH = "/api/login"

router = APIRouter(tags=["login"])


class Login:
    """Used on the event loop only."""

    def __init__(self, token: str) -> None:
        self.required = bool(token)
        self._token = token
        # The digest of each browser's cookie, the last used last. Browsers send a cookie to every
        # port of a host, so it is not the token itself.
        self._logins: OrderedDict[bytes, None] = OrderedDict()
        self._wrong: Counter[str] = Counter()
        self._counted_since = time.monotonic()

    def check(self, request: Request) -> None:
        if not self.required:
            return
        if (login := _login_of(request)) in self._logins:
            self._logins.move_to_end(login)
            return
        scheme, _, shown = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorized("log in, or send the token as `Authorization: Bearer TOKEN`")
        self._check_token(request, shown)

    def admit(self, request: Request, token: str, response: Response) -> None:
        if self.required:
            self._check_token(request, token)
            self.end(request)
            secret = secrets.token_urlsafe(32)
            self._logins[_digest(secret)] = None
            if len(self._logins) > MOST_LOGINS:
                self._logins.popitem(last=False)
            secure = request.headers.get("origin", "").startswith("https:")
            response.set_cookie(
                _cookie(request), secret, httponly=True, samesite="strict", secure=secure
            )

    def end(self, request: Request) -> None:
        self._logins.pop(_login_of(request), None)

    def _check_token(self, request: Request, shown: str) -> None:
        if time.monotonic() - self._counted_since > 60:
            self._wrong, self._counted_since = Counter(), time.monotonic()
        address = request.client.host if request.client else ""
        if self._wrong[address] >= MOST_WRONG_TOKENS:
            raise HTTPException(429, "too many wrong tokens: wait a minute", {"Retry-After": "60"})
        if not _same(shown.strip(), self._token):
            self._wrong[address] += 1
            raise _unauthorized("that is not the token: ask whoever runs this crawler")


def _same(shown: str, secret: str) -> bool:
    """Compares digests, so that not even the length shows in the time taken."""
    return hmac.compare_digest(_digest(shown), _digest(secret))


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()


def _login_of(request: Request) -> bytes:
    return _digest(request.cookies.get(_cookie(request), ""))


def _cookie(request: Request) -> str:
    return f"streamspider-{request.scope['server'][1]}"


def _unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class Token(Body):
    token: str


@router.post(LOGIN_PATH, status_code=204)
async def log_in(request: Request, body: Token, response: Response) -> None:
    """Trades the token for a cookie, which is good until a logout or a restart."""
    request.app.state.login.admit(request, body.token, response)


@router.post("/api/logout", status_code=204)
async def log_out(request: Request, response: Response) -> None:
    """Ends the login whose cookie is sent, and no other."""
    request.app.state.login.end(request)
    response.delete_cookie(_cookie(request), httponly=True, samesite="strict")
