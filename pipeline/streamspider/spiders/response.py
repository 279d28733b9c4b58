"""A fetched page, as a stage sees it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

import turbohtml
from requests.structures import CaseInsensitiveDict

from streamspider.errors import PageError
from streamspider.extract.walls import challenge_by_header, verdict_of
from streamspider.model import HttpResponse, Json, RenderChoice, Reply, Request
from streamspider.parse.hrefs import resolve_href
from streamspider.parse.html import decode_text, is_html, parse_html, title_of
from streamspider.parse.links import base_of
from streamspider.parse.routes import RouteResolver, has_route
from streamspider.parse.urls import with_route, without_credentials, without_route
from streamspider.parse.xml import is_xml, parse_xml
from streamspider.spiders.extras import as_file, users_context, with_extras
from streamspider.spiders.outputs import Form, Stage, stage_name, with_body
from streamspider.spiders.plans import checked_choice
from streamspider.spiders.selectors.links import Link, href_of
from streamspider.spiders.selectors.selection import Selection, selection_of
from streamspider.spiders.selectors.tree import Tree

if TYPE_CHECKING:
    from streamspider.extract.page import Content

# Links that no spider means to fetch, so that they are not counted as left out.
_NO_PAGE = re.compile(r"\s*(?:mailto|tel|sms|javascript|about):", re.IGNORECASE)


class NotRendered(PageError):
    """A stage has asked a plain page for what only a browser can give."""


class Response:
    """`meta` is everything inherited so far; `context` came with this request alone.

    A stage that has asked for failures gets their `error`, and no `status` if no answer came.
    """

    def __init__(
        self,
        request: Request,
        response: HttpResponse | None,
        body: bytes,
        error: str | None = None,
        *,
        routes: bool = False,
    ) -> None:
        self.url, self.error = request.url, error
        self.status: int | Any = response and response.status
        self.headers: Mapping[str, str] = CaseInsensitiveDict(response.headers if response else ())
        self.body = body
        # Copies, so that a stage's changes reach neither a retry nor the stored page.
        self.meta: Json = deepcopy(request.meta)
        self.context: Json = deepcopy(users_context(request))
        self._stage, self._junk_links = request.stage, 0
        self._content_type = response.header("content-type") if response else ""
        self._rendered = response.rendered if response else None
        self.rendered = self._rendered is not None
        self._keeps_routes = routes or self.rendered

    def __repr__(self) -> str:
        return f"<Response {self.status}>"

    @cached_property
    def text(self) -> str:
        return decode_text(self.body, self._content_type)

    @cached_property
    def verdict(self) -> str | None:
        """None for an ordinary page, else "blocked", "consent", "login", "error" or "empty"."""
        found = challenge_by_header(list(self.headers.items()))
        if not found and is_html(self._content_type, self.body):
            found = verdict_of(self._document, title_of(self._document))
        return found.kind if found else None

    @property
    def replies(self) -> list[Reply]:
        """The JSON that the page has fetched. It fails the page if that was not rendered."""
        if self._rendered is None and not self.error:
            raise NotRendered(
                "response.replies needs a rendered page, and this one was fetched plainly; "
                "write @spider.stage(render=True), or ask response.rendered first"
            )
        return list(self._rendered.replies) if self._rendered else []

    @property
    def screenshot(self) -> bytes | None:
        """A PNG, if the request has asked for it with `Render(screenshot=True)`."""
        return self._rendered.screenshot if self._rendered else None

    def json(self) -> Any:
        try:
            return json.loads(self.text, strict=False)
        except ValueError as error:
            raise ValueError(f"the response is not JSON ({error}): {self.text[:60]!r}") from None

    @cached_property
    def content(self) -> Content:
        """What `--spider content` would keep. It fails the page if that cannot be read."""
        from streamspider.extract.page import content_of_file, content_of_html
        from streamspider.extract.pdf import is_pdf

        url = without_credentials(self.url)
        if is_html(self._content_type, self.body) and not is_pdf(self.body):
            return content_of_html(self._document, url)
        if content := content_of_file(self.body, self._content_type, url):
            return content
        kind = self._content_type[:100] or "of no stated type"
        raise PageError(f"response.content reads HTML, PDF, text and Markdown; this is {kind}")

    def css(self, selector: str) -> Selection:
        return selection_of(self._tree.css(selector), self._tree)

    def xpath(
        self, expression: str, namespaces: Mapping[str, str] | None = None, **variables: Any
    ) -> Selection:
        """Elements, or strings for attributes and text. A single value comes as a list of one."""
        return selection_of(self._tree.xpath(expression, namespaces, variables), self._tree)

    def urljoin(self, href: str | None) -> str | None:
        """The link made whole, and otherwise as it is written. `absolute` also normalises it."""
        if href is None:
            return None
        base = self._base if is_html(self._content_type, self.body) else self.url
        return urljoin(base, href.strip())

    def absolute(self, href: str | None) -> str | None:
        """The normalised address that a link on this page leads to, or None if it is junk."""
        return self._absolute(href, self._keeps_routes)

    def _absolute(self, href: str | None, routes: bool) -> str | None:
        if href is None:
            return None
        is_page = is_html(self._content_type, self.body)
        if routes and has_route(href):
            if is_page:
                return self._routes.url(href)
            url = resolve_href(href, self.url, None)
            return url and with_route(url, href)
        if "#" in self.url and not without_route(href).strip():  # an anchor on this route
            return self.url
        if is_page:
            return resolve_href(href, self._base, self._document.encoding)
        return resolve_href(href, self.url, None)

    def follow(
        self,
        link: Link,
        stage: Stage | None = None,
        *,
        high: bool = False,
        meta: Json | None = None,
        context: Json | None = None,
        headers: Mapping[str, str] | None = None,
        form: Form | None = None,
        json: Any = None,
        method: str = "",
        key: str = "",
        errback: Stage | None = None,
        cookies: Mapping[str, str] | None = None,
        offsite: bool = False,
        render: RenderChoice = None,
    ) -> Request | None:
        """A request for this stage, unless another is named. `form` or `json` is posted.

        A missing or junk link gives None, which a stage may yield.
        """
        choice = checked_choice(render)
        url = self._absolute(href := href_of(link), self._keeps_routes or choice is not None)
        if url is None:
            self._junk_links += bool(href and not _NO_PAGE.match(href))
            return None
        name = self._stage if stage is None else stage_name(stage)
        request = Request(
            url, name, high, method, headers or {}, b"", meta or {}, context or {}, key, choice
        )
        return with_extras(with_body(request, form, json), errback, cookies, offsite)

    def download(
        self,
        link: Link,
        *,
        meta: Json | None = None,
        headers: Mapping[str, str] | None = None,
        errback: Stage | None = None,
    ) -> Request | None:
        """A request for a file on any site. It is stored, and no stage runs on it."""
        request = self.follow(link, meta=meta, headers=headers, errback=errback)
        return request and as_file(request)

    def follow_all(
        self,
        links: Iterable[Link] | None = None,
        stage: Stage | None = None,
        *,
        css: str | None = None,
        xpath: str | None = None,
        **options: Any,
    ) -> Iterator[Request]:
        """`follow` for each link that is not junk. `css` or `xpath` selects the links."""
        if [links, css, xpath].count(None) != 2:
            raise TypeError("follow_all takes one of links, css= and xpath=")
        if links is None:
            links = self.xpath(xpath or "") if css is None else self.css(css)
        if isinstance(links, str):
            raise TypeError("follow_all takes several links, such as response.css(selector)")
        return filter(None, (self.follow(link, stage, **options) for link in links))

    @cached_property
    def _document(self) -> turbohtml.Document:
        return parse_html(self.body, self._content_type)

    @cached_property
    def _tree(self) -> Tree:
        if is_xml(self._content_type, self.body) and (
            document := parse_xml(self.body, self._content_type)
        ):
            return Tree(document, is_xml=True)
        return Tree(self._document)

    @cached_property
    def _routes(self) -> RouteResolver:
        return RouteResolver(self._base, self._document)

    @cached_property
    def _base(self) -> str:
        return base_of(self._document, self.url)
