"""What a stream is made of, and the core's streams. A column's name and type are public."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from pyflink.common import Row, Types
from pyflink.common.time import Instant

from streamspider.flink.streams.changes import ChangeReader
from streamspider.flink.streams.readers import ItemReader, PageReader, Reader
from streamspider.model import Refused
from streamspider.store.values import to_json


def instant(moment: datetime | None) -> Instant | None:
    if moment is None or moment.tzinfo is None:
        return None
    return Instant(int(moment.replace(microsecond=0).timestamp()), moment.microsecond * 1000)


def _refusals(refused: Sequence[Refused]) -> str | None:
    return to_json([one._asdict() for one in refused]) if refused else None


def _json_or_null(fields: object) -> str | None:
    return None if fields is None else to_json(fields)


class Column(NamedTuple):
    type: Callable[[], Any]
    attribute: str
    convert: Callable[[Any], Any] = lambda value: value


class Rows(Protocol):
    def type(self) -> Any: ...

    def row(self, content: Any) -> Row: ...


class Layout:
    def __init__(self, **columns: Column) -> None:
        self._columns = columns
        self._values = attrgetter(*(column.attribute for column in columns.values()))

    def type(self) -> Any:
        types = [column.type() for column in self._columns.values()]
        return Types.ROW_NAMED(list(self._columns), types)

    def row(self, content: object) -> Row:
        pairs = zip(self._columns.items(), self._values(content), strict=True)
        return Row(**{name: column.convert(value) for (name, column), value in pairs})


class Stream(NamedTuple):
    name: str  # part of the operator's uid, by which a savepoint finds its state
    reader: type[Reader[Any]]
    layout: Rows


PAGES = Stream(
    "pages",
    PageReader,
    Layout(
        task=Column(Types.STRING, "task"),
        page_key=Column(Types.LONG, "key"),
        url=Column(Types.STRING, "url"),
        method=Column(Types.STRING, "method"),
        fetched_at=Column(Types.INSTANT, "fetched_at", instant),
        seconds=Column(Types.DOUBLE, "seconds"),
        attempts=Column(Types.INT, "attempts"),
        status=Column(Types.INT, "status"),
        content_type=Column(Types.STRING, "content_type"),
        title=Column(Types.STRING, "title"),
        error=Column(Types.STRING, "error"),
        stage=Column(Types.STRING, "stage"),
        depth=Column(Types.INT, "depth"),
        meta=Column(Types.STRING, "meta", to_json),
        body=Column(lambda: Types.PRIMITIVE_ARRAY(Types.BYTE()), "body"),
        verdict=Column(Types.STRING, "verdict"),
        duplicate_of=Column(Types.STRING, "duplicate_of"),
        subrequests=Column(Types.INT, "subrequests"),
        refused=Column(Types.STRING, "refused", _refusals),
        warning=Column(Types.STRING, "warning"),
    ),
)
ITEMS = Stream(
    "items",
    ItemReader,
    Layout(
        task=Column(Types.STRING, "task"),
        page_key=Column(Types.LONG, "key"),
        url=Column(Types.STRING, "url"),
        stage=Column(Types.STRING, "stage"),
        fetched_at=Column(Types.INSTANT, "at", instant),
        meta=Column(Types.STRING, "meta", to_json),
        fields=Column(Types.STRING, "fields", to_json),
        duplicate_of=Column(Types.STRING, "duplicate_of"),
    ),
)
CHANGES = Stream(
    "changes",
    ChangeReader,
    Layout(
        watch=Column(Types.STRING, "watch"),
        cursor=Column(Types.LONG, "cursor"),
        change=Column(Types.STRING, "change"),
        url=Column(Types.STRING, "url"),
        key=Column(Types.STRING, "key"),
        at=Column(Types.INSTANT, "at", instant),
        before=Column(Types.STRING, "before", _json_or_null),
        after=Column(Types.STRING, "after", _json_or_null),
        stage=Column(Types.STRING, "stage"),
        task=Column(Types.STRING, "task"),
        reason=Column(Types.STRING, "reason"),
    ),
)
