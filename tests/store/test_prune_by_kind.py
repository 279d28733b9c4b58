import os
import random
import threading
from datetime import timedelta

import pytest

from streamspider.errors import InputError
from streamspider.model import TaskStatus
from streamspider.store import sweeping
from streamspider.store.store import Store
from tests.store.samples import NOW, article_record, record

OLD = NOW - timedelta(days=60)
CUTOFF = NOW - timedelta(days=30)


def test_each_kind_is_pruned_alone(store, results):
    large = random.Random(1).randbytes(2**20 + 9)  # two parts
    store.write(
        [record(1, fetched_at=OLD, items=[{"n": 1}], body=large), record(2, "u", body=b"x")]
    )
    store.write([article_record(3, fetched_at=OLD)])
    store.save_task(TaskStatus("t", "completed", OLD, finished_at=OLD), {})

    def left():
        bodies = [page.body and len(page.body) for page in results.pages(bodies=True)]
        return bodies, [item.fields.get("title", "item") for item in results.items()]

    assert store.prune({"bodies": CUTOFF}) == {"bodies": 1}
    assert left() == ([None, 1, None], ["item", "Title 3"])
    # While the task has results, its id must not be free.
    assert store.prune({"pages": CUTOFF, "tasks": CUTOFF}) == {"pages": 2, "tasks": 0}
    assert left() == ([1], ["item", "Title 3"])
    assert store.prune({"items": CUTOFF, "tasks": CUTOFF}) == {"items": 1, "tasks": 0}
    assert left() == ([1], ["Title 3"])
    assert store.prune({"articles": CUTOFF, "tasks": CUTOFF}) == {"articles": 1, "tasks": 1}
    assert left() == ([1], [])
    with pytest.raises(InputError, match="no kind 'body'"):
        store.prune({"body": CUTOFF})


def test_progress_only_grows_and_pages_that_are_renewed_meanwhile_stay(store, results, monkeypatch):
    for name, value in {"SCANNED": 7, "DELETED": 3, "GATHERED": 20}.items():
        monkeypatch.setattr(sweeping, f"_ROWS_{name}", value)
    monkeypatch.setattr(sweeping, "_TRANSACTION_S", 0)
    monkeypatch.setattr(sweeping, "_LEAST_REST_S", 0)
    store.write([record(key, fetched_at=OLD, body=b"old") for key in range(50)])
    seen = []

    def report(name, count, share):
        if name == "pages":
            if not seen:  # they have been found old, and are not deleted yet
                store.write([record(key, body=b"new") for key in (0, 5)])
            seen.append((count, share))

    assert store.prune({"pages": CUTOFF}, report) == {"pages": 48}
    assert [(page.key, page.body) for page in results.pages(bodies=True)] == [
        (0, b"new"),
        (5, b"new"),
    ]
    counts, shares = map(list, zip(*seen, strict=True))
    assert (counts, shares, seen[-1]) == (sorted(counts), sorted(shares), (48, 1))


def test_a_writer_beside_prune_loses_nothing(store, results, shared_url, sql):
    store.write([record(key, fetched_at=OLD, body=b"old", items=[{}]) for key in range(600)])

    def renew():
        for start in range(0, 600, 60):
            store.write([record(k, body=b"new", items=[{}]) for k in range(start, start + 60, 6)])

    writer = threading.Thread(target=renew)
    writer.start()
    store.prune(CUTOFF)
    writer.join()
    found = {page.key: page.body for page in results.pages(bodies=True)}
    assert found == dict.fromkeys(range(0, 600, 6), b"new")
    for table in "items", "page_bodies":
        assert sql(shared_url, f"SELECT count(*) FROM {table}") == [(100,)]


def test_nothing_that_was_pruned_stays_in_a_sqlite_file(tmp_path):
    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        for key in range(40):
            at, word = (NOW, "fine") if key % 2 else (OLD, "hunter2")
            entry = f"{word} {os.urandom(200).hex()} " * key
            store.write([record(key, fetched_at=at, error="x", entry=entry)])
        store.prune(CUTOFF)
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"fine" in content, b"hunter2" in content) == (True, False)
