"""One reusable libcurl handle, and the request that it is working on."""

from __future__ import annotations

import os
import socket
import time
from dataclasses import dataclass
from typing import Any

import pycurl

from streamspider.fetch import blame, replies
from streamspider.fetch.curl.detour import REFUSED, SLOPPY
from streamspider.fetch.guard import is_private_address, refusal
from streamspider.fetch.incoming import HEADERS_TOO_LARGE, Download, failure
from streamspider.fetch.outgoing import check_request, host_and_port, own_headers, request_target
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse
from streamspider.parse.urls import origin_of
from streamspider.policy.problems import is_idempotent

DNS_LIFETIME_S = 60  # in libcurl's own cache, where each request renews its addresses
# libcurl's codes that pycurl has no name for.
_E_PROXY, _E_TOO_LARGE = 97, 100
# CURLproxycode: a SOCKS proxy has accepted us, and answers about the target or not at all.
_SOCKS_TARGET_ERRORS = frozenset({4, 12, 14, 15, *range(17, 26)})
_SOCKS_LOGIN_ERRORS = frozenset({11, 13, 33})
# Any socket buffer holds this much, so our stalls cannot have slowed a server that sent less.
_BUFFERED_BYTES = 32 * 1024
_UNREADABLE = (
    pycurl.E_FTP_WEIRD_SERVER_REPLY,
    pycurl.E_UNSUPPORTED_PROTOCOL,
    pycurl.E_BAD_CONTENT_ENCODING,
)
_NOT_HTTP = (Fault.CONNECTION, "the server's answer is not HTTP")
_DROPPED = (Fault.CONNECTION, "the server closed the connection without an answer")


@dataclass(slots=True)
class StallClock:
    total: float = 0.0  # seconds for which nobody attended to the sockets
    idle: float = 0.0  # seconds for which we waited on them
    behind: float = 0.0  # seconds for which some that were ready had to wait their turn


class Transfer:
    """Options are set only when they differ from the last request's."""

    request: HttpRequest

    def __init__(self, headers: dict[str, bytes], ca_file: str, stalls: StallClock) -> None:
        self._default_headers = headers
        self._stalls = stalls
        self._lines: list[bytes] = []
        self._download: Download | None = None
        self._fault: tuple[Fault, str] | None = None
        self._sent = self._new_connection = False
        self._plain_get = True
        self._headers: dict[str, str] | None = None
        self._proxy = self._target = ""
        self._tls_sessions: pycurl.CurlShare | None = None
        self.sweeps_dns: bool | None = None  # whether it drops old addresses from libcurl's cache

        handle = self.handle = pycurl.Curl()
        handle.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        handle.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_2TLS)
        handle.setopt(pycurl.NOSIGNAL, 1)
        handle.setopt(pycurl.HTTP09_ALLOWED, 1)  # so that `_write` sees what came in place of HTTP
        handle.setopt(pycurl.PATH_AS_IS, 1)
        handle.setopt(pycurl.BUFFERSIZE, 2**17)
        # Empty values override the environment's http_proxy and no_proxy.
        handle.setopt(pycurl.PROXY, "")
        handle.setopt(pycurl.NOPROXY, "")
        handle.setopt(pycurl.CAINFO, ca_file)
        handle.setopt(pycurl.PROXY_CAINFO, ca_file)
        handle.unsetopt(pycurl.CAPATH)  # with one, libcurl reads the CA file for each connection
        handle.setopt(pycurl.HEADERFUNCTION, self._lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, self._write)
        handle.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        handle.setopt(pycurl.PREREQFUNCTION, self._before_request)

    def prepare(self, request: HttpRequest, now: float, sweeps_dns: bool) -> None:
        check_request(request)
        if sweeps_dns is not self.sweeps_dns:
            self.handle.setopt(pycurl.DNS_CACHE_TIMEOUT, DNS_LIFETIME_S if sweeps_dns else -1)
            self.sweeps_dns = sweeps_dns
        self.request, self.started, self.deadline = request, now, now + request.timeout
        self._guarded = not (request.allow_private or request.proxy)
        self._stalls_at_start = self._stalls_at_last_step = self._stalls.total
        self._idle_at_start, self._behind_at_start = self._stalls.idle, self._stalls.behind
        handle = self.handle
        handle.setopt(pycurl.URL, request.url)
        if request.addresses:  # the plus lets libcurl sweep them from its cache
            host, port = host_and_port(request.url)
            addresses = ",".join(f"[{one}]" if ":" in one else one for one in request.addresses)
            handle.setopt(pycurl.RESOLVE, [f"+{host}:{port}:{addresses}"])
        # libcurl puts escapes in upper case, which breaks signed URLs. pycurl cannot unset this.
        if self._target or "%" in request.url:
            self._target = request_target(request.url)
            if request.proxy.startswith("http") and request.url.startswith("http:"):
                self._target = origin_of(request.url) + self._target
            handle.setopt(pycurl.REQUEST_TARGET, self._target)
        plain_get = request.method == "GET" and not request.body
        if not (plain_get and self._plain_get):
            self._set_method(request.method.upper(), request.body)
            self._plain_get, self._headers = plain_get, None
        if request.headers != self._headers:
            headers = self._default_headers | own_headers(request)
            lines = [n.encode() + (b": " + v if v else b";") for n, v in headers.items()]
            if not plain_get:  # a name alone removes a header that libcurl would add
                lines += [b"Expect:"] + [b"Content-Type:"] * ("Content-Type" not in headers)
            handle.setopt(pycurl.HTTPHEADER, lines)
            self._headers = dict(request.headers)
        if request.proxy != self._proxy:
            handle.setopt(pycurl.PROXY, request.proxy)
            self._proxy = request.proxy

    def resume_from(self, tls_sessions: pycurl.CurlShare | None) -> None:
        if tls_sessions is not self._tls_sessions:
            self.handle.unsetopt(pycurl.SHARE)
            if tls_sessions is not None:
                self.handle.setopt(pycurl.SHARE, tls_sessions)
            self._tls_sessions = tls_sessions

    def extend_deadline(self, now: float) -> float:
        """By the time lost to other sockets. A large body comes only as fast as we read it."""
        owed = self._stalls.behind - self._behind_at_start
        if self._download and self._download.body:
            busy = now - self.started - (self._stalls.idle - self._idle_at_start)
            owed = max(owed, blame.time_owed(self._download.size, busy))
        self.deadline = self.started + self.request.timeout + owed
        return self.deadline

    def clear(self) -> None:
        self._lines.clear()
        self._download = self._fault = None
        self._sent = self._new_connection = False

    def result(self, code: int = 0, message: str = "") -> HttpResponse | Failure:
        download = self._download or self._read_head()
        if code and download and not self._lines[0].startswith(b"HTTP/2"):
            code = 0 if _ends_at_close(download, message) else code
        if download and (not code or download.stopped):
            return download.result(self.started)
        return failure(*self._explain(code, message), self.started, self._sent)

    def _set_method(self, method: str, body: bytes) -> None:
        handle = self.handle
        handle.setopt(pycurl.HTTPGET, 1)
        if method == "HEAD":
            handle.setopt(pycurl.NOBODY, 1)
        elif body or method in ("POST", "PUT", "PATCH"):
            handle.setopt(pycurl.COPYPOSTFIELDS, body)
        handle.setopt(pycurl.CUSTOMREQUEST, method)

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if self._sent:
            self._fault = self._why_repeated()
        elif self._guarded and is_private_address(address.addr[0]):
            self._fault = refusal(address.addr[0])
        else:
            self._fault = None  # the host has an address worth trying
            self._new_connection = True
            self._stalls_at_last_step = self._stalls.total
            try:
                opened = socket.socket(address.family, address.socktype, address.protocol)
                os.close(os.dup(opened.fileno()))  # pycurl needs a copy, and would not say so
            except OSError as error:
                if error.errno in blame.LOCAL_ERRORS:
                    self._fault = blame.NO_DESCRIPTOR
            else:
                return opened
        return pycurl.SOCKET_BAD

    def _before_request(self, address: str, _local: str, _port: int, _local_port: int) -> int:
        """Runs on new and on reused connections."""
        self._stalls_at_last_step = self._stalls.total
        if self._sent:
            # libcurl repeats a request whose reused connection died, with no regard for the delay.
            self._fault = self._why_repeated()
        elif self._guarded and is_private_address(address):
            self._fault = refusal(address)
        elif self._stalls.total - self._stalls_at_start > blame.LONGEST_STALL:
            self._fault = blame.STALLED
        elif (now := time.monotonic()) > self.deadline and now > self.extend_deadline(now):
            self._fault = blame.timed_out(self.request, self._stalls.total - self._stalls_at_start)
        else:
            self._sent, self._fault = True, None
            self._lines.clear()  # of a proxy's answer to CONNECT
            return pycurl.PREREQFUNC_OK
        return pycurl.PREREQFUNC_ABORT

    def _why_repeated(self) -> tuple[Fault, str]:
        """libcurl repeats what HTTP/2 refused (RFC 9113, 8.7), and what a reused connection lost.

        It does not say which, so in doubt only a request that is safe to repeat counts as refused.
        """
        may_be_http2 = self.request.url.startswith("https:")
        if may_be_http2 and (self._new_connection or is_idempotent(self.request)):
            return REFUSED
        return _DROPPED

    def _write(self, piece: bytes) -> int | None:
        download = self._download
        if download is None:
            download = self._download = self._read_head()
            if download is None:
                self._fault = SLOPPY if piece[:1] in b"\r\n" else _NOT_HTTP  # blank lines first
            if download is None or download.stopped:
                return 0
        return None if download.add(piece) else 0

    def _read_head(self) -> Download | None:
        """The final answer's status and headers, once they are all here."""
        if not self._sent:
            return None
        status = 0
        headers: list[tuple[str, str]] = []
        for line in b"".join(self._lines).decode("latin-1").split("\n")[:-1]:
            if not status:
                code = line.partition(" ")[2].lstrip()[:3]
                status, headers = int(code) if code.isdecimal() else 0, []
            elif line in ("\r", ""):
                if status >= 200:
                    return Download(self.request, status, headers)
                status = 0
            elif line[0] in " \t" and headers:
                name, value = headers.pop()
                headers.append((name, value + " " + line.strip(" \t\r")))
            else:
                name, colon, value = line.partition(":")
                if colon:
                    headers.append((name.lower(), value.strip(" \t\r")))
        return None

    def _explain(self, code: int, message: str) -> tuple[Fault, str]:
        if self._fault:
            return self._fault
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return blame.timed_out(self.request, self._time_lost())
        if code == _E_TOO_LARGE or (self._lines and "too large" in message.lower()):
            return HEADERS_TOO_LARGE
        if code == pycurl.E_URL_MALFORMAT:
            return Fault.INVALID, "the URL is malformed"
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            return Fault.TLS, f"the certificate is refused: {message}"
        if code in (pycurl.E_OUT_OF_MEMORY, pycurl.E_SSL_CACERT_BADFILE):
            return Fault.OURS, f"libcurl: {message}"
        if self._sent and (fault := self._explain_reply(code, message.lower())):
            return fault
        if not self._sent:
            if blame.out_of_descriptors():
                return blame.NO_DESCRIPTOR
            if self._proxy and (fault := self._explain_proxy(code)):
                return fault
        if code == pycurl.E_COULDNT_RESOLVE_HOST:
            return Fault.DNS, "the host name does not resolve"
        if code == pycurl.E_COULDNT_CONNECT:
            cause = self.handle.getinfo(pycurl.OS_ERRNO)
            return Fault.CONNECTION, f"cannot connect: {os.strerror(cause) if cause else message}"
        if code == pycurl.E_PARTIAL_FILE:
            return Fault.CONNECTION, "the body was cut short"
        if code == pycurl.E_GOT_NOTHING:
            return _DROPPED
        return Fault.CONNECTION, f"the exchange broke off: {message or 'no final answer'}"

    def _explain_reply(self, code: int, message: str) -> tuple[Fault, str] | None:
        if "refused_stream" in message or "http_1_1_required" in message:
            return REFUSED
        if code not in _UNREADABLE:
            return None
        if "invalid status line" in message or "http/0.9" in message:
            return _NOT_HTTP
        if "nul byte" in message:
            return replies.NUL_IN_HEADER
        if "multiple location" in message:
            return replies.TWO_LOCATIONS
        has_length = any(line.lower().startswith(b"content-length:") for line in self._lines)
        if has_length and "content-length" in message:
            return replies.TWO_LENGTHS
        return SLOPPY

    def _explain_proxy(self, code: int) -> tuple[Fault, str] | None:
        if (status := self.handle.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return blame.tunnel_refused(status)
        if code in (pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT):
            return blame.PROXY_DOWN
        if code == _E_PROXY:
            detail = self.handle.getinfo(pycurl.PROXY_ERROR)
            if detail in _SOCKS_TARGET_ERRORS:
                return Fault.CONNECTION, "the proxy did not connect to the site"
            if detail in _SOCKS_LOGIN_ERRORS:
                return blame.PROXY_LOGIN
            return blame.PROXY_HANDSHAKE
        return None

    def _time_lost(self) -> float:
        """Seconds of stall that held this request up: not those in which it awaited the server."""
        if self._sent:
            waiting = self._download is None or self._download.size < _BUFFERED_BYTES
        else:
            connected = self.handle.getinfo(pycurl.CONNECT_TIME) > 0
            waiting = not connected and self.handle.getinfo(pycurl.NAMELOOKUP_TIME) > 0
        until = self._stalls_at_last_step if waiting else self._stalls.total
        return until - self._stalls_at_start


def _ends_at_close(download: Download, message: str) -> bool:
    """Whether the body has no stated end, and all that is wrong is that TLS said no goodbye."""
    if "close_notify" not in message and "unexpected eof" not in message.lower():
        return False
    headers = dict(download.headers)
    chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    return not (chunked or "content-length" in headers)
