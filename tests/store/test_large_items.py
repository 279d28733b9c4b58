import csv
import io
import json

import pytest

from streamspider.export.export import export
from streamspider.spiders.outputs import MAX_ITEM_BYTES, MAX_META_BYTES, checked_fields
from tests.store.samples import record


def test_the_largest_items_are_stored_and_exported(store, results):
    """MySQL escapes every apostrophe, so the first item is sent at twice its size."""
    room = MAX_ITEM_BYTES - len('{"text":""}')
    texts = ["'" * room, "茶" * (room // 3)]
    items = [checked_fields({"text": text}, "an item", MAX_ITEM_BYTES) for text in texts]
    store.write([record(1, items=items, meta={"note": "'" * MAX_META_BYTES})])
    assert [page.error for page in results.pages()] == [None]
    assert [item.fields == items[at] for at, item in enumerate(results.items())] == [True, True]
    for format, read in ("jsonl", lambda lines: map(json.loads, lines)), ("csv", csv.DictReader):
        export(store, out := io.BytesIO(), items=True, format=format)
        rows = read(out.getvalue().decode("utf-8-sig").splitlines())
        assert [row["text"] in texts for row in rows] == [True, True]


@pytest.fixture(autouse=True)
def _long_fields():
    before = csv.field_size_limit(MAX_ITEM_BYTES)
    yield
    csv.field_size_limit(before)
