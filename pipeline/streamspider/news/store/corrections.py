"""`recheck`: which articles a round asks for again, and how their corrections are stored."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Select, select, update

from streamspider.model import ROUND_MARK, Request
from streamspider.news import SITE_PREFIX
from streamspider.news.model import Article, Correction, is_stated
from streamspider.news.store.articles import text_hash
from streamspider.news.store.rows import article_row, read_article
from streamspider.news.store.tables import aliases, articles
from streamspider.store.statements import Values, check_size
from streamspider.store.store import Store
from streamspider.store.task_names import Series
from streamspider.store.values import clean, from_json, long_hash

MOST_RECHECKED = 10_000
# A publish time may be a bare day, or lack its zone.
_SLACK = timedelta(days=1)
_TEASER = 0.8  # of the stored text: less is what a paywall has left, and does not replace it
_OF_FIRST_FETCH = ("task", "page_key", "url", "fetched_at", "meta", "duplicate_of")
_column = articles.c


def recent(connection: Connection, site: str, since: datetime, look: str) -> list[Request]:
    """For the site's articles that were stored since then, by another task than `look`."""
    since = max(since, datetime(2000, 1, 1, tzinfo=UTC))
    rounds, earlier = SITE_PREFIX + site, since - _SLACK
    # Both have an index, which `fetched_at` has not. The second finds those of the archive's task.
    first_round = f"{rounds}{ROUND_MARK}{earlier:%Y%m%d}"
    ways = (
        Series(rounds + ROUND_MARK).holds(_column.task, first_round),
        _column.published >= earlier,
    )
    is_young = _column.published_local.is_(None) | (
        _column.published_local >= earlier.replace(tzinfo=None)
    )
    query = (
        select(_column.url, _column.published_local, _column.published_raw)
        .where(_column.site == site, _column.fetched_at >= since, _column.task != look, is_young)
        .order_by(_column.fetched_at.desc())
        .limit(MOST_RECHECKED)
    )
    rows = {row.url: row for way in ways for row in connection.execute(query.where(way))}
    # Its date may be that of a feed, which the request for it had brought along.
    return [
        Request(url, context={"published": raw if is_stated(published, raw) else ""})
        for url, published, raw in list(rows.values())[:MOST_RECHECKED]
    ]


def is_stored_whole(store: Store, url: str) -> bool:
    rows = store.database.rows(_at(url).with_only_columns(_column.extra))
    return bool(rows) and "missing_page" not in from_json(rows[0].extra)


def stored_article(store: Store, url: str) -> Article | None:
    """None too if the page was only merged with the article of another."""
    rows = store.database.rows(_at(url).with_only_columns(articles))
    return read_article(rows[0]) if rows and rows[0].url == clean(url) else None


def store_corrections(connection: Connection, found: Sequence[tuple[Values, Correction]]) -> None:
    for page, correction in found:
        _correct(connection, page, correction)


def _correct(connection: Connection, page: Values, correction: Correction) -> None:
    """The row keeps its id, so all that points at it still does."""
    article = correction.article
    old = connection.execute(_at(article.url).with_for_update()).first()
    # Another page may have been merged with it, such as a shorter version for phones.
    if old is None or old.url not in map(clean, (article.url, *article.aliases)):
        return
    if is_teaser(article, old.text):
        return
    values = read_values(page, article)
    if old.published_local and not is_stated(article.published, article.published_raw):
        values = {name: one for name, one in values.items() if not name.startswith("published")}
    rewrite(connection, old.id, values, article)


def is_teaser(article: Article, stored_text: str) -> bool:
    return bool(article.paywalled) and len(article.text) < _TEASER * len(stored_text)


def read_values(page: Values, article: Article) -> Values:
    """The columns that follow from reading the page, and so may change."""
    row = article_row(page, article)
    return {name: value for name, value in row.items() if name not in _OF_FIRST_FETCH}


def rewrite(connection: Connection, id: int, values: Values, article: Article) -> None:
    digest = text_hash(values["title"], values["text"], article.videos)
    holder = connection.scalar(select(_column.id).where(_column.text_hash == (digest or "")))
    values = {**values, "text_hash": digest if holder in (None, id) else None}
    check_size(connection, [values])
    connection.execute(update(articles).where(_column.id == id).values(values))


def _at(url: str) -> Select[tuple[int, str, datetime, str]]:
    named = select(aliases.c.article_id).where(aliases.c.url_hash == long_hash(clean(url)))
    columns = _column.id, _column.url, _column.published_local, _column.text
    return select(*columns).where(_column.id == named.scalar_subquery())
