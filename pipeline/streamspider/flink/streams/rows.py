"""The rows of the two streams. A column's name and type are public."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from pyflink.common import Row, Types
from pyflink.common.time import Instant

from streamspider.store.values import to_json


def _instant(moment: datetime | None) -> Instant | None:
    if moment is None or moment.tzinfo is None:
        return None
    return Instant(int(moment.replace(microsecond=0).timestamp()), moment.microsecond * 1000)


def _wall_time(moment: datetime | None) -> str | None:
    return moment.replace(tzinfo=None).isoformat() if moment else None


class _Column(NamedTuple):
    type: Callable[[], Any]
    attribute: str
    convert: Callable[[Any], Any] = lambda value: value


class Layout:
    def __init__(self, **columns: _Column) -> None:
        self._columns = columns
        self._values = attrgetter(*(column.attribute for column in columns.values()))

    def type(self) -> Any:
        types = [column.type() for column in self._columns.values()]
        return Types.ROW_NAMED(list(self._columns), types)

    def row(self, content: object) -> Row:
        pairs = zip(self._columns.items(), self._values(content), strict=True)
        return Row(**{name: column.convert(value) for (name, column), value in pairs})


LAYOUTS = {
    "pages": Layout(
        task=_Column(Types.STRING, "task"),
        page_key=_Column(Types.LONG, "key"),
        url=_Column(Types.STRING, "url"),
        method=_Column(Types.STRING, "method"),
        fetched_at=_Column(Types.INSTANT, "fetched_at", _instant),
        seconds=_Column(Types.DOUBLE, "seconds"),
        attempts=_Column(Types.INT, "attempts"),
        status=_Column(Types.INT, "status"),
        content_type=_Column(Types.STRING, "content_type"),
        title=_Column(Types.STRING, "title"),
        error=_Column(Types.STRING, "error"),
        stage=_Column(Types.STRING, "stage"),
        depth=_Column(Types.INT, "depth"),
        meta=_Column(Types.STRING, "meta", to_json),
        body=_Column(lambda: Types.PRIMITIVE_ARRAY(Types.BYTE()), "body"),
    ),
    "articles": Layout(
        id=_Column(Types.LONG, "id"),
        task=_Column(Types.STRING, "task"),
        page_key=_Column(Types.LONG, "key"),
        url=_Column(Types.STRING, "article.url"),
        canonical_url=_Column(Types.STRING, "article.canonical_url"),
        site=_Column(Types.STRING, "article.site"),
        fetched_at=_Column(Types.INSTANT, "fetched_at", _instant),
        published=_Column(Types.INSTANT, "article.published", _instant),
        published_local=_Column(Types.STRING, "article.published", _wall_time),
        source=_Column(Types.STRING, "article.source"),
        author=_Column(Types.STRING, "article.author"),
        language=_Column(Types.STRING, "article.language"),
        title=_Column(Types.STRING, "article.title"),
        text=_Column(Types.STRING, "article.text"),
        html=_Column(Types.STRING, "article.html"),
        extra=_Column(Types.STRING, "article.extra", to_json),
        meta=_Column(Types.STRING, "meta", to_json),
    ),
}
