"""The stored pages that gave an article, and the site under which it is stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from streamspider.model import Page
from streamspider.news.store.sequels import POSITION
from streamspider.news.store.tables import aliases, articles
from streamspider.store.results import Results
from streamspider.store.store import Store
from streamspider.store.tables import items, pages
from streamspider.store.values import clean, long_hash, short_hash

_MOST_VERSIONS = 20
_MOST_REDIRECTS = 5
_page = pages.c


def source_pages(store: Store, url: str) -> Iterator[Page]:
    """The fetches of this URL that gave its article, newest first. A body may be missing."""
    named = select(aliases.c.article_id).where(aliases.c.url_hash == long_hash(clean(url)))
    tasks = select(items.c.task).where(
        items.c.article_id == named.scalar_subquery(), items.c.position == POSITION
    )
    query = select(_page.task, _page.page_key).where(
        _page.url_hash == short_hash(clean(url)),
        _page.task.in_(tasks),
        _page.error.is_(None),
        _page.redirect_to.is_(None),
    )
    for task, key in store.database.rows(query.order_by(_page.id.desc()).limit(_MOST_VERSIONS)):
        yield from Results(store).pages_by_id([(task, key)], bodies=True).values()


def further_page(store: Store, task: str, url: str) -> Page | None:
    """What the task got for this URL, after any redirects."""
    results = Results(store)
    for _ in range(_MOST_REDIRECTS):
        query = select(_page.page_key, _page.redirect_to).where(
            _page.url_hash == short_hash(clean(url)), _page.task == task, _page.error.is_(None)
        )
        if not (rows := store.database.rows(query.limit(1))):
            break
        key, url = rows[0]
        if url is None:
            return results.pages_by_id([(task, key)], bodies=True).get((task, key))
    return None


def sites_holding(store: Store, urls: Iterable[str]) -> set[str]:
    """The names of the sites that stored these articles. That of a plain crawl is empty."""
    query = select(articles.c.site).join_from(
        aliases, articles, aliases.c.article_id == articles.c.id
    )
    hashes = [long_hash(clean(url)) for url in urls]
    return {row.site for row in store.database.rows(query.where(aliases.c.url_hash.in_(hashes)))}
