"""The store's part in reading a site's articles again."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from sqlalchemy import Connection, Select, delete, func, select, update

from streamspider.model import Page
from streamspider.news import SITE_PREFIX
from streamspider.news.model import Article
from streamspider.news.store.articles import FETCHED, store_articles
from streamspider.news.store.corrections import read_values, rewrite
from streamspider.news.store.sequels import POSITION
from streamspider.news.store.tables import aliases, articles
from streamspider.store.database import AnyRow
from streamspider.store.paging import of_task, oldest_first
from streamspider.store.results import is_no_repeat
from streamspider.store.rows import page_row
from streamspider.store.store import Store
from streamspider.store.tables import items, pages
from streamspider.store.values import clean, long_hash

_ROWS = 200


def _of_site(site: str, *columns: Any) -> Select[Any]:
    """One row for each article. One that another site stored first is read by that one's rules."""
    points = (items.c.article_id == articles.c.id) & (items.c.position == POSITION)
    query = select(*columns).select_from(items.join(articles, points))
    return query.where(articles.c.site == clean(site), is_no_repeat(SITE_PREFIX + site))


def count_articles(store: Store, site: str) -> int:
    query = _of_site(site, func.count()).where(of_task(items, SITE_PREFIX + site))
    return int(store.database.rows(query)[0][0])


def article_rows(store: Store, site: str) -> Iterator[AnyRow]:
    """Each is read only when its turn has come, as a round may correct it until then."""
    query = _of_site(site, items.c.id, items.c.article_id)
    for rows in oldest_first(store.database, items, query, SITE_PREFIX + site, _ROWS):
        for row in rows:
            yield from store.database.rows(select(articles).where(articles.c.id == row.article_id))


def merged_urls(store: Store, row: AnyRow) -> list[str]:
    """The other pages that were taken for this article."""
    query = select(aliases.c.url).where(aliases.c.article_id == row.id, aliases.c.kind == FETCHED)
    return [one.url for one in store.database.rows(query) if one.url != row.url]


def put_reading(store: Store, row: AnyRow, page: Page, article: Article) -> bool:
    """Whether the article has changed. It keeps its id."""
    values = read_values(page_row(page), article)
    if all(getattr(row, name) == value for name, value in values.items()):
        return False
    store.database.transact(partial(rewrite, id=row.id, values=values, article=article))
    return True


def split_off(store: Store, row: AnyRow, page: Page, article: Article) -> None:
    """Gives a row of its own to an article that was merged with this one."""
    urls = [clean(url) for url in (article.url, *article.aliases)]
    hashes = [long_hash(url) for url in (*urls, article.canonical_url) if url and url != row.url]

    def split(connection: Connection) -> None:
        its_urls = aliases.c.url_hash.in_(hashes) & (aliases.c.article_id == row.id)
        connection.execute(delete(aliases).where(its_urls))
        values = {**page_row(page), "duplicate_of": None}
        [id] = store_articles(connection, [(values, article)]).values()
        its_items = (items.c.article_id == row.id) & (items.c.position == POSITION)
        pointers = update(items).where(its_items, items.c.url.in_(urls))
        connection.execute(pointers.values(article_id=id, duplicate_of=None))
        its_page = (pages.c.task == page.task) & (pages.c.page_key == page.key)
        connection.execute(update(pages).where(its_page).values(duplicate_of=None))

    store.database.transact(split)
