import pytest

from streamspider.store import results as results_module
from streamspider.store.results import FailureGroup, Item
from tests.store.samples import NOW, article_record, record


def search_all(search, **arguments):
    steps = [search(**arguments)]
    while steps[-1].cursor is not None:
        steps.append(search(**arguments, before=steps[-1].cursor))
    return [row for step in steps for row in step.rows], steps


def test_a_task_includes_its_rounds_and_nothing_else(store, results):
    names = ["a@2", "a", "a@1", "ab", "A@1", "aA", "a.b@1", "a@10"]
    store.write([record(1, name, items=[{}]) for name in names])
    assert [page.task for page in results.pages("a")] == ["a", "a@1", "a@10", "a@2"]
    assert [item.task for item in results.items("a@1")] == ["a@1"]
    assert [page.task for page in results.pages()] == names
    assert list(results.pages("a%")) == list(results.pages("\0\ud800")) == []


def test_an_item_carries_its_page(store, results):
    store.write([record(5, items=[{"z": 1, "a": 2}], stage="detail", meta={"id": 9})])
    [item] = results.items()
    assert item == Item("t", "http://a.test/5", "detail", NOW, {"id": 9}, {"z": 1, "a": 2}, 5)
    assert list(item.fields) == ["z", "a"]


def test_a_reader_blocks_no_writer_and_meets_each_row_once(store, results):
    batch = [record(key, items=[{"n": key}]) for key in range(1100)]
    store.write(batch)
    pages, items = results.pages("t"), results.items("t")
    first_page, first_item = next(pages), next(items)
    store.write([*batch, record(-1, items=[{}])])
    assert [page.key for page in (first_page, *pages)] == list(range(1100))
    assert [item.key for item in (first_item, *items)] == list(range(1100))


def test_failures_are_grouped_by_their_first_line(store, results):
    errors = ["timeout", "KeyError: 'a'\n  line 1", "KeyError: 'a'\r\n  line 2", None]
    store.write([record(n, error=error, entry=error and f"e{n}") for n, error in enumerate(errors)])
    store.write([record(1, "other", error="timeout", entry="x"), record(9, "t@1", error="rare")])
    assert results.failures("t", 2) == [
        FailureGroup("KeyError: 'a'", 2, "http://a.test/1"),
        FailureGroup("timeout", 1, "http://a.test/0"),
    ]
    assert list(results.failed_entries("t")) == ["e0", "e1", "e2"]


def test_pages_are_found_by_url_and_by_id(store, results):
    store.write([record(1, "a", body=b"x"), record(1, "b"), record(2, "b")])
    assert [page.task for page in results.pages_of_url("http://a.test/1")] == ["b", "a"]
    found = results.pages_by_id([("b", 2), ("c", 1), ("a", 2**70), ("a", 1)], bodies=True)
    assert [(id, page.body) for id, page in found.items()] == [(("b", 2), None), (("a", 1), b"x")]


@pytest.mark.parametrize("task", [None, "t"])
@pytest.mark.parametrize("limit", [1, 4, 50])
def test_search_pages_through_everything_newest_first(store, results, monkeypatch, task, limit):
    monkeypatch.setattr(results_module, "_PAGES_SEARCHED", 7)
    names = ["t", "t@1", "t@2", "t@3"]
    store.write(
        [
            record(n, names[n // 4], title="Hit" * (n % 3 == 0), error="x" if n % 2 else None)
            for n in range(16)
        ]
    )
    for filters, keys in [
        ({}, range(15, -1, -1)),
        ({"text": "hIT"}, range(15, -1, -3)),
        ({"failed_only": True}, range(15, 0, -2)),
    ]:
        pages, steps = search_all(results.search_pages, task=task, limit=limit, **filters)
        assert [page.key for page in pages] == list(keys)
        assert max(len(step.rows) for step in steps) <= limit


def test_a_search_stops_after_bounded_work_and_can_go_on(store, results, monkeypatch):
    monkeypatch.setattr(results_module, "_PAGES_SEARCHED", 10)
    store.write([record(key, title="rare" * (key == 0)) for key in range(25)])
    _, steps = search_all(results.search_pages, text="rare")
    assert [len(step.rows) for step in steps] == [0, 0, 1]


def test_search_text_is_only_text(store, results):
    titles = ["100% sure", "a_b", "it's", "back\\slash", "新闻", "plain"]
    store.write([record(key, title=title) for key, title in enumerate(titles)])
    for text, title in zip(["%", "_", "'", "\\", "闻"], titles, strict=False):
        assert [page.title for page in results.search_pages(text=text).rows] == [title]


def test_items_and_articles_are_searched_together(store, results):
    store.write([record(1, items=[{"name": "红 Kettle"}, {"name": "cup"}])])
    store.write([article_record(2, text="A kettle boiled."), article_record(3)])
    store.write([article_record(2, "again")])
    found, _ = search_all(results.search_items, text="KETTLE", limit=1)
    assert [(item.task, item.key) for item in found] == [("t", 2), ("t", 1)]
    assert len(results.search_items(text="红").rows) == 1
    assert [item.key for item in results.search_items("again").rows] == [2]
