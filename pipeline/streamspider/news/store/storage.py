"""What the core's store needs to know of the tables of news."""

from __future__ import annotations

from sqlalchemy import Connection, func

from streamspider.news.model import Article, Correction, Memo, Sequel
from streamspider.news.store.articles import forget_urls, store_articles
from streamspider.news.store.corrections import store_corrections
from streamspider.news.store.memos import store_memos
from streamspider.news.store.rows import added_fields, article_fields
from streamspider.news.store.sequels import POSITION, store_sequels
from streamspider.news.store.tables import articles, memos, metadata
from streamspider.store.changes import add_columns
from streamspider.store.storage import ItemTable, Storage


def _add_markdown_and_marks(connection: Connection) -> None:
    add_columns(connection, articles, "markdown", "paywalled", "duplicate_of")


STORAGE = Storage(
    metadata=metadata,
    steps={2: _add_markdown_and_marks},
    item_tables=[
        ItemTable(
            table=articles,
            position=POSITION,
            attachment=Article,
            write=store_articles,
            fields=article_fields,
            searched=(articles.c.title, articles.c.source, articles.c.author, articles.c.text),
            searched_json=(articles.c.extra,),
            date=func.coalesce(
                articles.c.published, articles.c.published_local, articles.c.fetched_at
            ),
            added_fields=added_fields,
            forget=forget_urls,
        )
    ],
    writers={Memo: store_memos, Sequel: store_sequels, Correction: store_corrections},
    # The URLs of articles stay, or a site's next round would fetch its archive again.
    pruned={"articles": articles, "memos": memos},
)
