"""Join an article that is split over several pages.

The pages read so far travel with the request for the next, so any worker can go on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime

from turbohtml import Document, Element

from streamspider.model import Json, Request
from streamspider.news.extract.addresses import first_pages_of, page_number
from streamspider.news.extract.selector import Selector
from streamspider.news.model import Article
from streamspider.parse.hrefs import resolve_href
from streamspider.parse.links import base_of
from streamspider.parse.urls import host_of, with_route, without_route
from streamspider.policy.listings import vouching

MAX_PARTS = 50
MAX_JOINED_LENGTH = 1_000_000

_PAGE_IN_TITLE = re.compile(
    r"\W{0,3}(?:[(（\[【][\d/一二三四五六七八九十]+|第.{1,3}[页頁]|page \d+(?: of \d+)?)\W?$", re.I
)


def next_page_of(document: Document, url: str, selectors: Sequence[Selector]) -> str | None:
    for selector in selectors:
        for match in selector.matches(document)[:20]:
            if isinstance(match, Element) and selector.gives_elements:
                link = match if match.attr("href") else match.select_one("a[href]")
                href = link.attr("href") if link else None
            else:
                href = selector.value_of(match)
            target = _target(href, document, url) if href else None
            if target and target != url and host_of(target) == host_of(url):
                return target
    return None


def marked_next_page(document: Document, url: str, first: str) -> str | None:
    """Where `rel="next"` leads, if that is the address of the first page with a number."""
    for link in document.select('[rel~="next" i][href]')[:20]:
        target = _target(link.attr("href") or "", document, url)
        if target and (page_number(target, first) or 0) > (page_number(url, first) or 1):
            return target
    return None


def _target(href: str, document: Document, url: str) -> str | None:
    """An article that lies at a route goes on at a route."""
    target = resolve_href(href, base_of(document, url), document.encoding)
    if target and "#" in url:
        target = with_route(target, href)
        return None if target == without_route(url) else target
    return target


def request_for(article: Article, next_url: str | None, voucher: str) -> Request | None:
    """None if the article is whole."""
    if not next_url or next_url == article.url or next_url in article.aliases:
        return None
    if len(article.aliases) + 1 >= MAX_PARTS or len(article.html) > MAX_JOINED_LENGTH:
        return None
    published = article.published.isoformat() if article.published else None
    earlier = {**asdict(article), "published": published}
    return Request(
        next_url, high=True, key=article.url, context={"earlier": earlier, **vouching(voucher)}
    )


def earlier_pages(context: Json) -> Article | None:
    if "earlier" not in context:
        return None
    fields = dict(context["earlier"])
    fields["published"] = fields["published"] and datetime.fromisoformat(fields["published"])
    return Article(**{**fields, "aliases": tuple(fields["aliases"])})


def continues(earlier: Article, part: Article) -> bool:
    """On an article's last page, "next" often leads to another article."""
    return earlier.url in first_pages_of(part.url) or same_title(earlier, part)


def same_title(earlier: Article, part: Article) -> bool:
    return _PAGE_IN_TITLE.sub("", part.title) in ("", _PAGE_IN_TITLE.sub("", earlier.title))


def cut_short(article: Article, missing_url: str) -> Article:
    return replace(article, extra={**article.extra, "missing_page": missing_url})


def joined(earlier: Article, part: Article) -> Article:
    aliases = (*earlier.aliases, *part.aliases, part.url)
    if part.text in earlier.text:  # a page number past the end often repeats a page
        return replace(earlier, aliases=aliases)
    return replace(
        earlier,
        text=f"{earlier.text}\n{part.text}",
        html=earlier.html + part.html,
        # The pages that an older version has read have none, and half would pass for the whole.
        markdown=earlier.markdown and f"{earlier.markdown}\n\n{part.markdown}",
        aliases=aliases,
        paywalled=earlier.paywalled or part.paywalled,
        extra={name: value or part.extra.get(name) for name, value in earlier.extra.items()},
    )
