"""Lengthens an article whose first pages are stored already."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select, update

from streamspider.news.model import Sequel
from streamspider.news.store.articles import store_articles
from streamspider.news.store.tables import aliases, articles
from streamspider.store.statements import Values
from streamspider.store.tables import items
from streamspider.store.values import clean, from_json, long_hash, to_json

POSITION = -1  # of the items that point at articles


def store_sequels(connection: Connection, found: Sequence[tuple[Values, Sequel]]) -> None:
    for page, sequel in found:
        _lengthen(connection, page, sequel)


def _lengthen(connection: Connection, page: Values, sequel: Sequel) -> None:
    """The longer article is a new row, so that a stream which has read the old one meets it."""
    article, text = sequel.article, clean(sequel.article.text)
    named = select(aliases.c.article_id).where(aliases.c.url_hash == long_hash(clean(article.url)))
    is_it = articles.c.id == connection.scalar(named)
    old = connection.execute(select(articles).where(is_it).with_for_update()).first()
    if not old or "missing_page" not in from_json(old.extra) or not text.startswith(old.text):
        return
    if text == old.text:
        connection.execute(update(articles).where(is_it).values(extra=to_json(article.extra)))
        return
    connection.execute(delete(articles).where(is_it))
    # Its URLs are claimed anew. Those of pages that were merged with it follow below.
    own = filter(None, (article.url, article.canonical_url, *article.aliases))
    is_own = aliases.c.url_hash.in_([long_hash(clean(url)) for url in own])
    connection.execute(delete(aliases).where(is_own, aliases.c.article_id == old.id))
    [id] = store_articles(
        connection, [({**page, "duplicate_of": old.duplicate_of}, article)]
    ).values()
    its_items = (items.c.article_id == old.id) & (items.c.position == POSITION)
    connection.execute(update(items).where(its_items).values(article_id=id))
    connection.execute(update(aliases).where(aliases.c.article_id == old.id).values(article_id=id))
