"""From what a spider asks for to what is sent: the task's headers, cookies and limits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.fetch.cookies import CookieJar
from streamspider.model import Downloads, HttpRequest, Request
from streamspider.parse.robots import MAX_ROBOTS_BYTES
from streamspider.parse.urls import host_of, without_route
from streamspider.policy.given_cookies import cookie_name, cookies_of
from streamspider.policy.listings import body_limit
from streamspider.policy.redirects import CREDENTIAL_HEADERS


class RequestBuilder:
    def __init__(
        self, worker: WorkerOptions, task: TaskOptions, downloads: Downloads | None = None
    ) -> None:
        types, self._wants_untyped, by_default = downloads or Downloads()
        self._extra_types = (task.download or by_default) + types
        self._worker, self._task = worker, task
        self._private_hosts = frozenset(task.private_hosts)
        self._public_headers = {
            name: value
            for name, value in task.header_map.items()
            if name.lower() not in CREDENTIAL_HEADERS
        }
        self.has_credentials = self._public_headers != task.header_map

    def task_headers(self, *, trusted: bool) -> dict[str, str]:
        """Only a `trusted` domain, one that a seed is on, is sent the task's credentials."""
        return self._task.header_map if trusted else self._public_headers

    def page(
        self, request: Request, jar: CookieJar, extra: Mapping[str, str], *, trusted: bool
    ) -> HttpRequest:
        headers = self.task_headers(trusted=trusted)
        if own := {**extra, **request.headers}:
            headers = headers | {name.title(): value for name, value in own.items()}
        if given := cookies_of(request):
            jar = CookieJar() if self._task.no_cookies else jar
            jar.update(request.url, given)
        built = self.plain(request.url, jar, headers)
        if given:
            built = replace(built, given_cookies=frozenset(map(cookie_name, given)))
        if (limit := body_limit(request, built.max_bytes)) != built.max_bytes:
            built = replace(built, max_bytes=limit)
        if request.method == "GET" and not request.body:
            return built
        return replace(built, method=request.method, body=request.body)

    def robots(self, url: str, jar: CookieJar) -> HttpRequest:
        built = self.plain(url, jar, {})
        return replace(built, max_bytes=MAX_ROBOTS_BYTES, truncate=True, extra_types=("*/*",))

    def plain(self, url: str, jar: CookieJar, headers: Mapping[str, str]) -> HttpRequest:
        if cookies := jar.header(url):
            given = headers.get("Cookie")
            headers = {**headers, "Cookie": f"{given}; {cookies}" if given else cookies}
        return HttpRequest(
            without_route(url),
            self._worker.timeout,
            self._task.max_body,
            headers=headers,
            extra_types=self._extra_types,
            wants_untyped=self._wants_untyped,
            allow_private=self._worker.allow_private or host_of(url) in self._private_hosts,
        )
