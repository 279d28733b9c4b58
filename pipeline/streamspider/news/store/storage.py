"""What the core's store needs to know of the tables of news."""

from __future__ import annotations

from streamspider.news.model import Article, Memo
from streamspider.news.store.articles import store_articles
from streamspider.news.store.memos import store_memos
from streamspider.news.store.rows import article_fields
from streamspider.news.store.tables import articles, memos, metadata
from streamspider.store.storage import ItemTable, Storage

STORAGE = Storage(
    metadata=metadata,
    item_tables=[
        ItemTable(
            table=articles,
            position=-1,
            attachment=Article,
            write=store_articles,
            fields=article_fields,
            searched=(articles.c.title, articles.c.source, articles.c.text),
        )
    ],
    writers={Memo: store_memos},
    # The URLs of articles stay, or a site's next round would fetch its archive again.
    pruned={"articles": articles, "memos": memos},
)
