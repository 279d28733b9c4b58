"""Send one request with the requests library, on the calling thread."""

from __future__ import annotations

import contextlib
import functools
import re
import socket
import ssl
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.cookies import RequestsCookieJar
from requests.utils import select_proxy
from urllib3.exceptions import ConnectTimeoutError

from streamspider.config.settings import WorkerOptions
from streamspider.fetch.connections import spare_connections
from streamspider.fetch.guard import check_target
from streamspider.fetch.incoming import Download, failure
from streamspider.fetch.outgoing import check_request, default_headers, own_headers, request_target
from streamspider.fetch.requests.exchange import Exchange, current_exchange
from streamspider.fetch.requests.faults import explain
from streamspider.model import Failure, HttpRequest, HttpResponse

_FOLD = re.compile(r"\r?\n[ \t]+")


class Sender:
    def __init__(
        self, options: WorkerOptions, ca_file: str, session: requests.Session | None
    ) -> None:
        self._headers = default_headers(options.user_agent)
        self._ca_file = ca_file if options.ca_file else None
        self._adapter = _Adapter(ca_file, spare_connections(options.concurrency))
        self._session = session
        if session is not None:
            session.trust_env = False  # no proxies from the environment, no .netrc

    def send(self, exchange: Exchange) -> HttpResponse | Failure:
        request = exchange.request
        proxy = request.proxy
        token = current_exchange.set(exchange)
        try:
            check_request(request)
            if not proxy and self._session is not None:
                proxy = select_proxy(request.url, self._session.proxies) or ""
                if (
                    proxy
                    and not request.allow_private
                    and (fault := check_target(_host(request.url)))
                ):
                    return failure(*fault, exchange.started)
            proxies = {}
            if proxy:
                exchange.proxy_addresses = _addresses(proxy)
                proxies = {"http": proxy, "https": proxy}
                proxies[f"{request.url.partition(':')[0]}://{_host(request.url)}"] = proxy
            if self._session is None:
                download = self._send_bare(request, proxies)
            elif request.foreign:
                download = self._send_bare(_without_login(self._session, request), proxies)
            else:
                download = self._send_in_session(self._session, request, proxies)
            return download.result(exchange.started)
        except (Exception, SystemExit) as error:  # a session runs the user's own code
            fault = exchange.refused or explain(error, request, bool(proxy))
            return failure(*fault, exchange.started, exchange.sent)
        finally:
            exchange.socket = None
            current_exchange.reset(token)

    def close(self) -> None:
        self._adapter.close()

    def _send_bare(self, request: HttpRequest, proxies: dict[str, str]) -> Download:
        headers = self._headers | own_headers(request)
        prepared = requests.Request(
            request.method, request.url, headers, data=request.body
        ).prepare()
        response = self._adapter.send(
            prepared, stream=True, timeout=request.timeout, proxies=proxies
        )
        return _read(request, response)

    def _send_in_session(
        self, session: requests.Session, request: HttpRequest, proxies: dict[str, str]
    ) -> Download:
        stock = requests.utils.default_headers()
        headers: dict[str, Any] = {
            name: value
            for name, value in self._headers.items()
            if name == "Accept-Encoding" or session.headers.get(name) in (None, stock[name])
        }
        headers |= own_headers(request)
        if request.body and "Content-Type" in session.headers:
            headers["Content-Type"] = next(
                (
                    value
                    for name, value in request.headers.items()
                    if name.lower() == "content-type"
                ),
                session.headers["Content-Type"],
            )
        # Auth classes expect text, which http.client sends as Latin-1.
        headers = {
            n: v.decode("latin-1") if isinstance(v, bytes) else v for n, v in headers.items()
        }
        if "Cookie" in headers:
            headers["Cookie"] = _with_session_cookies(session.cookies, request, headers["Cookie"])
        downloads = []

        def read(response: requests.Response, **_: object) -> None:
            downloads.append(_read(request, response))
            # Else requests would go on to prepare the redirect, and may choke on it.
            response.headers.pop("location", None)

        hooks = session.hooks.get("response") or []
        response = session.request(
            request.method,
            request.url,
            headers=headers,
            data=request.body,
            stream=True,
            allow_redirects=False,
            timeout=request.timeout,
            proxies=proxies,
            verify=self._ca_file if session.verify is True else None,
            hooks={"response": [*([hooks] if callable(hooks) else hooks), read]},
        )
        return downloads[-1] if downloads else _read(request, response)


def _read(request: HttpRequest, response: requests.Response) -> Download:
    with response:
        pairs = getattr(response.raw, "headers", response.headers).items()
        headers = [(name.lower(), _FOLD.sub(" ", value).strip(" \t")) for name, value in pairs]
        if response._content is False and hasattr(response.raw, "stream"):  # type: ignore[comparison-overlap, unused-ignore]
            pieces = response.raw.stream(2**16, decode_content=False)
        else:  # a hook or an adapter has read and decoded it already
            headers = [pair for pair in headers if pair[0] != "content-encoding"]
            pieces = iter([response.content])
        download = Download(request, response.status_code, headers)
        if not download.stopped:
            for piece in pieces:
                if not download.add(piece):
                    break
                if download.body and (exchange := current_exchange.get()):
                    exchange.large = True
        return download


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


def _addresses(proxy: str) -> set[tuple[Any, ...]]:
    parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, 1080)
    found = socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_STREAM)
    return {(parts.hostname, port)} | {address[:2] for *_, address in found}


def _with_session_cookies(jar: RequestsCookieJar, request: HttpRequest, header: str) -> str:
    """requests leaves its own cookies out when a Cookie header is given."""
    own = requests.Request("GET", request.url, cookies=jar).prepare().headers.get("Cookie") or ""
    pairs = [pair for pair in str(own).split("; ") if _name(pair) not in request.given_cookies]
    names = set(map(_name, pairs))
    pairs += [pair for pair in header.split("; ") if _name(pair) not in names]
    return "; ".join(filter(None, pairs))


def _name(cookie: str) -> str:
    return cookie.partition("=")[0]


def _without_login(session: requests.Session, request: HttpRequest) -> HttpRequest:
    """Of the session, it keeps the user agent and the cookies that name this host."""
    jar, headers = RequestsCookieJar(), dict(request.headers)
    for cookie in session.cookies.copy():
        if cookie.domain:  # else it is sent to every host
            jar.set_cookie(cookie)  # type: ignore[no-untyped-call, unused-ignore]
    if cookies := _with_session_cookies(jar, request, headers.get("Cookie", "")):
        headers["Cookie"] = cookies
    agent = session.headers.get("User-Agent")
    if isinstance(agent, str) and agent != requests.utils.default_user_agent():
        headers.setdefault("User-Agent", agent)
    return replace(request, headers=headers)


class _Adapter(HTTPAdapter):
    """Reads the CA file once, not per connection, and sends each URL as it is given."""

    def __init__(self, ca_file: str, connections: int) -> None:
        self._context = ssl.create_default_context(cafile=ca_file)
        super().__init__(pool_connections=connections, pool_maxsize=64)

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The shared context verifies."""

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.startswith("https:"):
            options["proxy_ssl_context"] = self._context
        return super().proxy_manager_for(proxy, **options)

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context} if host["scheme"] == "https" else pool

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _verbatim(type(pool).ConnectionCls)
        return pool


@functools.cache
def _verbatim(connection_class: Any) -> Any:
    """Connects to the addresses that were looked up, and sends the path as it is given.

    requests and urllib3 both rewrite escapes in the path, which breaks signed URLs.
    """

    def request(self: Any, method: str, url: str, *arguments: Any, **options: Any) -> None:
        if exchange := current_exchange.get():
            origin = "" if url.startswith("/") else "/".join(url.split("/")[:3])  # for a proxy
            url = origin + request_target(exchange.request.url)
        connection_class.request(self, method, url, *arguments, **options)

    def new_socket(self: Any) -> Any:
        exchange, name = current_exchange.get(), self._dns_host
        *others, last = (exchange and exchange.request.addresses) or (name,)
        timeout = self.timeout
        try:
            for address in others:
                self._dns_host, self.timeout = address, timeout / (len(others) + 1)
                with contextlib.suppress(ConnectTimeoutError):  # or any failure to connect
                    opened = connection_class._new_conn(self)
                    opened.settimeout(timeout)
                    return opened
            self._dns_host, self.timeout = last, timeout
            return connection_class._new_conn(self)
        finally:
            self._dns_host, self.timeout = name, timeout

    methods = {"request": request, "_new_conn": new_socket}
    return type(connection_class.__name__, (connection_class,), methods)
