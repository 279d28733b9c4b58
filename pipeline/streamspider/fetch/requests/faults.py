"""Name the fault behind an exception from requests, urllib3 or a user's session."""

from __future__ import annotations

import http.client
import re
import socket
import ssl

import socks
from requests import exceptions
from urllib3.exceptions import HTTPError, LocationValueError

from streamspider.fetch import blame
from streamspider.fetch.incoming import HEADERS_TOO_LARGE
from streamspider.fetch.requests.head import MalformedReplyError
from streamspider.model import Fault, HttpRequest


def explain(error: BaseException, request: HttpRequest, proxied: bool) -> tuple[Fault, str]:
    causes = _causes(error)

    def caused_by(*kinds: type[BaseException]) -> BaseException | None:
        return next((cause for cause in causes if isinstance(cause, kinds)), None)

    if any(getattr(cause, "errno", None) in blame.LOCAL_ERRORS for cause in causes):
        return blame.NO_DESCRIPTOR
    if isinstance(malformed := caused_by(MalformedReplyError), MalformedReplyError):
        return malformed.fault
    if refused := caused_by(ssl.SSLCertVerificationError):
        return Fault.TLS, f"the certificate is refused: {getattr(refused, 'verify_message', '')}"
    if proxied:
        for cause in causes:
            if tunnel := re.match(r"Tunnel connection failed: (\d+)", str(cause)):
                return blame.tunnel_refused(int(tunnel[1]))
        if caused_by(socks.SOCKS5AuthError):
            return blame.PROXY_LOGIN
        if caused_by(socks.SOCKS5Error):
            return Fault.CONNECTION, "the proxy did not connect to the site"
        if caused_by(socks.ProxyConnectionError, ConnectionRefusedError, socket.gaierror):
            return blame.PROXY_DOWN
    if caused_by(socket.gaierror):
        if blame.out_of_descriptors():
            return blame.NO_DESCRIPTOR
        return Fault.DNS, "the host name does not resolve"
    if caused_by(TimeoutError):
        return blame.timed_out(request, 0)
    if caused_by(http.client.LineTooLong) or "got more than 100 headers" in str(causes[-1]):
        return HEADERS_TOO_LARGE
    if caused_by(exceptions.InvalidURL, LocationValueError):
        return Fault.INVALID, "the URL is malformed"
    if caused_by(http.client.IncompleteRead):
        return Fault.CONNECTION, "the body was cut short"
    if caused_by(http.client.RemoteDisconnected):
        return Fault.CONNECTION, "the server closed the connection without an answer"
    if caused_by(ConnectionRefusedError):
        return Fault.CONNECTION, "cannot connect: Connection refused"
    if isinstance(error, exceptions.InvalidHeader) and len(causes) == 1:
        return Fault.INVALID, "a header holds a character that HTTP forbids"
    root = causes[-1]
    detail = re.sub(r"//[^/\s]*@", "//", f"{type(root).__name__}: {ascii(str(root))[1:-1]}")[:200]
    if caused_by(OSError, HTTPError, http.client.HTTPException):
        return Fault.CONNECTION, f"the exchange broke off: {detail}"
    return Fault.INVALID, detail


def _causes(error: BaseException) -> list[BaseException]:
    """The error and all that led to it, the root last."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
