"""Stores an article once, whatever its URLs.

Unique keys on the text and on each URL settle a race: the loser's transaction runs again and
finds the winner's article.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from streamspider.news.model import Article
from streamspider.news.store.rows import article_row, read_article
from streamspider.news.store.tables import aliases, articles
from streamspider.store.database import AnyRow
from streamspider.store.page_lookup import PageId, rows_of_pages
from streamspider.store.statements import BulkInsert, Values, check_size, rows_among
from streamspider.store.store import Store
from streamspider.store.values import clean, fits, in_groups, in_utc, long_hash

# How a URL leads to its article. A shared one was claimed by different articles, so it names none.
FETCHED, ALIAS, CANONICAL, SHARED = "fetched", "alias", "canonical", "shared"
# A shorter text may be a notice that many articles show, such as a paywall's.
_TELLING_LENGTH = 200

_add_articles = BulkInsert(articles)
_add_aliases = BulkInsert(aliases)
_replace_aliases = BulkInsert(aliases, key=("url_hash",))
_ADD = insert(articles)
_CLAIMS = (
    select(aliases.c.url_hash, aliases.c.article_id, aliases.c.kind)
    .where(aliases.c.url_hash.in_(bindparam("hashes", expanding=True)))
    .with_for_update()
)
# The shared lock keeps `prune` from deleting an article that is about to get a new reference.
_TITLES = (
    select(articles.c.id, articles.c.title)
    .where(articles.c.id.in_(bindparam("ids", expanding=True)))
    .with_for_update(read=True)
)
_SAME_PAGE_OR_TEXT = (
    select(articles.c.id)
    .where(
        ((articles.c.task == bindparam("task")) & (articles.c.page_key == bindparam("page_key")))
        | (articles.c.text_hash == bindparam("text_hash"))
    )
    .with_for_update(read=True)
)
_URL_HASHES = "SELECT url_hash, kind FROM article_aliases WHERE url_hash"
_TEXT_HASHES = "SELECT text_hash, id FROM articles WHERE text_hash"


def known_articles(store: Store, urls: Iterable[str]) -> set[str]:
    """Those of the URLs that lead to a stored article, or to one since pruned."""
    known: set[str] = set()
    for group in in_groups(list(urls)):
        hashes = [long_hash(clean(url)) for url in group]
        claims = store.database.run(partial(rows_among, query=_URL_HASHES, values=hashes))
        found = {digest for digest, kind in claims if kind != SHARED}
        known.update(url for url, digest in zip(group, hashes, strict=True) if digest in found)
    return known


def article_by_id(store: Store, id: int) -> Article | None:
    """By `Item.article_id`, with its other URLs as `aliases`."""
    rows = store.database.rows(select(articles).where(articles.c.id == id)) if fits(id) else []
    if not rows:
        return None
    article, alias = read_article(rows[0]), aliases.c
    query = select(alias.url).where(alias.article_id == id, alias.kind != SHARED).limit(1000)
    urls = {row.url for row in store.database.rows(query)}
    return replace(article, aliases=tuple(sorted(urls - {article.url, article.canonical_url})))


def forget_urls(connection: Connection, article_id: int) -> None:
    """So that a site's next round fetches them again."""
    connection.execute(delete(aliases).where(aliases.c.article_id == article_id))


def store_articles(
    connection: Connection, found: Sequence[tuple[Values, Article]]
) -> dict[PageId, int]:
    """The id of each page's article, be it new or already stored.

    Most articles share no URL, text or page with any other. Those are inserted together.
    """
    ids: dict[PageId, int] = {}
    for group in in_groups(found):
        drafts = [_draft(page, article) for page, article in group]
        taken = _taken(connection, drafts)
        unrelated: list[_Draft] = []
        related: list[_Draft] = []
        for draft in drafts:
            marks = {draft.page, draft.row["text_hash"], *draft.urls}
            (unrelated if taken.isdisjoint(marks) else related).append(draft)
            taken |= marks
        ids |= _add_unrelated(connection, unrelated)
        for draft in related:
            ids[draft.page] = _merge(connection, draft.row, draft.urls)
    return ids


class _Draft(NamedTuple):
    page: PageId
    row: Values
    urls: dict[str, Values]


def _draft(page: Values, article: Article) -> _Draft:
    row = article_row(page, article)
    row["published"] = row["published"] and in_utc(row["published"])
    row["text_hash"] = text_hash(row["title"], row["text"], article.videos)
    return _Draft((page["task"], page["page_key"]), row, _urls(article))


def _taken(connection: Connection, drafts: Sequence[_Draft]) -> set[PageId | str | None]:
    """Which of their pages and hashes are stored.

    None, the hash of an empty text, always counts as stored: a bulk insert finds its new rows by
    their hashes, so such an article must be added on its own.
    """
    stored = rows_of_pages(connection, "task, page_key", "articles", [one.page for one in drafts])
    taken: set[PageId | str | None] = {None, *((task, key) for task, key in stored)}
    taken.update(_ids_by_text(connection, drafts))
    for group in in_groups([digest for draft in drafts for digest in draft.urls]):
        taken.update(row[0] for row in rows_among(connection, _URL_HASHES, group))
    return taken


def _add_unrelated(connection: Connection, drafts: Sequence[_Draft]) -> dict[PageId, int]:
    _add_articles(connection, [draft.row for draft in drafts])
    ids = _ids_by_text(connection, drafts)
    claims = [
        {"url_hash": digest, "article_id": ids[draft.row["text_hash"]], **claim}
        for draft in drafts
        for digest, claim in draft.urls.items()
    ]
    _add_aliases(connection, sorted(claims, key=itemgetter("url_hash")))
    return {draft.page: ids[draft.row["text_hash"]] for draft in drafts}


def _ids_by_text(connection: Connection, drafts: Sequence[_Draft]) -> dict[str, int]:
    hashes = [draft.row["text_hash"] for draft in drafts if draft.row["text_hash"]]
    return {row[0]: row[1] for row in rows_among(connection, _TEXT_HASHES, hashes)}


def _merge(connection: Connection, row: Values, urls: dict[str, Values]) -> int:
    claims = connection.execute(_CLAIMS, {"hashes": list(urls)}).all()
    titles: dict[int, str] = {}
    if claims:
        found = connection.execute(_TITLES, {"ids": [claim.article_id for claim in claims]})
        titles = {stored.id: stored.title for stored in found}
    twins = (
        claim.article_id
        for claim in sorted(claims, key=lambda claim: urls[claim.url_hash]["kind"] != FETCHED)
        if claim.article_id in titles
        and _is_same(
            {claim.kind, urls[claim.url_hash]["kind"]}, titles[claim.article_id], row["title"]
        )
    )
    identity = {name: row[name] for name in ("task", "page_key", "text_hash")}
    article_id: int | None = next(twins, None) or connection.scalar(_SAME_PAGE_OR_TEXT, identity)
    if article_id is None:
        check_size(connection, [row])
        key: Any = connection.execute(_ADD, row).inserted_primary_key
        article_id = int(key[0])
    _claim_urls(connection, article_id, urls, claims)
    return article_id


def text_hash(title: str, text: str, videos: str = "") -> str | None:
    letters = _without_spaces(text)
    if not letters:
        return None
    told = letters if len(letters) >= _TELLING_LENGTH else f"{title}\0{letters}"
    return long_hash(told + clean(videos))


def _without_spaces(text: str) -> str:
    """Plain spaces go first, which is quicker than splitting the text into words."""
    return "".join(text.encode().translate(None, b" ").decode().split())


def _urls(article: Article) -> dict[str, Values]:
    """The article's URLs, by hash. A home page is left out, or the next round would skip it."""
    kinds = {article.canonical_url or "": CANONICAL} | dict.fromkeys(article.aliases, ALIAS)
    kinds = {clean(url): kind for url, kind in kinds.items() if _has_path(url)}
    kinds[clean(article.url)] = FETCHED
    return {long_hash(url): {"url": url, "kind": kind} for url, kind in kinds.items()}


def _has_path(url: str) -> bool:
    return "/" in url.partition("://")[2].rstrip("/")


def _is_same(kinds: set[str], title: str, other_title: str) -> bool:
    """Whether a URL in common makes two texts one article.

    Templates give many articles one canonical link, and consent pages one redirect, so those
    count only with the same title.
    """
    if SHARED in kinds:
        return False
    if FETCHED in kinds and CANONICAL not in kinds:
        return True
    return bool(title) and title == other_title


def _claim_urls(
    connection: Connection, article_id: int, urls: dict[str, Values], claims: Iterable[AnyRow]
) -> None:
    wanted = {
        digest: {"url_hash": digest, "article_id": article_id, **urls[digest]}
        for digest in sorted(urls)
    }
    changed = []
    for claim in claims:
        mine = wanted.pop(claim.url_hash)
        if mine["kind"] == FETCHED:
            if (claim.kind, claim.article_id) != (FETCHED, article_id):
                changed.append(mine)
        elif claim.article_id != article_id and claim.kind in (ALIAS, CANONICAL):
            changed.append({**mine, "kind": SHARED})
    _add_aliases(connection, list(wanted.values()))
    _replace_aliases(connection, changed)
