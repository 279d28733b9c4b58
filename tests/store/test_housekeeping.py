import random
from dataclasses import replace
from datetime import timedelta

from streamspider.health import judged
from streamspider.model import StageStatus, TaskStatus
from streamspider.news.model import Memo
from streamspider.store import sweeping
from streamspider.store.store import Store
from tests.store.samples import NOW, article_record, record

OLD = NOW - timedelta(days=60)
CUTOFF = NOW - timedelta(days=30)


def test_a_task_is_saved_and_updated(store):
    status = TaskStatus("新@1", "running", NOW, queue="q", site="daily", started_at=NOW)
    store.save_task(status, {"delay": 1})
    done = replace(
        status,
        state="completed",
        fetched=2**40,
        finished_at=NOW,
        stages=(StageStatus("list", "completed", 3, 0),),
        counts={"articles": 2},
        note="😀",
    )
    store.save_task(done, {"delay": 2})
    assert (store.task("新@1"), store.task_options("新@1")) == (judged(done), {"delay": 2})
    assert store.task("新") is store.task_options("新") is None


def test_tasks_are_listed_newest_first_even_with_equal_times(store):
    store.save_task(TaskStatus("z", "completed", OLD, queue="q"), {})
    for name in "abc":
        store.save_task(TaskStatus(name, "completed", NOW, site=name), {})

    def ids(*arguments, **filters):
        return "".join(task.id for task in store.tasks(*arguments, **filters))

    assert (ids(2), ids(9, before="b"), ids(9, before=NOW)) == ("cb", "az", "z")
    assert (ids(9, queue="q"), ids(9, site="b")) == ("z", "b")


def test_overflow_comes_back_exactly_until_it_is_deleted(store):
    entries = [b"", b"\x00\n\xff", random.Random(1).randbytes(3 * 2**20), b"last"]
    for chunk, task in [("a", "t"), ("a", "t"), ("A", "t"), ("b", "u"), ("c", "u")]:
        store.put_overflow(chunk, task, entries if chunk == "a" else [chunk.encode()])
    store.put_overflow("empty", "v", [])
    assert (store.get_overflow("a"), store.get_overflow("empty")) == (entries, [])
    store.delete_overflow(chunks=["a", "absent"], tasks=["u"])
    assert [store.get_overflow(chunk) for chunk in "aAbc"] == [None, [b"A"], None, None]


def test_prune_deletes_only_what_is_old(store, results, shared_url, sql, monkeypatch):
    monkeypatch.setattr(sweeping, "_ROWS_SCANNED", 3)
    monkeypatch.setattr(sweeping, "_ROWS_DELETED", 2)
    for key in range(10):
        at = OLD if key % 2 else NOW
        memo = Memo("s", str(key), {})
        store.write([record(key, fetched_at=at, items=[{}, {}], body=b"x", memo=memo)])
    store.write([article_record(key, fetched_at=OLD) for key in (20, 21)])
    store.write([article_record(21, "recent")])
    store.save_task(TaskStatus("old", "completed", OLD, finished_at=OLD), {})
    store.save_task(TaskStatus("long", "completed", OLD, finished_at=NOW), {})
    store.save_task(TaskStatus("paused", "paused", OLD), {})
    store.put_overflow("chunk", "paused", [b"x"])
    assert store.prune(CUTOFF) == {"pages": 7, "items": 10, "articles": 1, "memos": 5, "tasks": 1}
    assert [page.key for page in results.pages()] == [0, 2, 4, 6, 8, 21]
    assert [item.fields["title"] for item in results.items("recent")] == ["Title 21"]
    assert sql(shared_url, "SELECT count(*) FROM page_bodies") == [(5,)]
    assert {task.id for task in store.tasks(9)} == {"long", "paused"}
    assert store.get_overflow("chunk") == [b"x"]
    assert not any(store.prune(CUTOFF).values())


def test_prune_gives_sqlite_space_back(tmp_path):
    noise = random.Random(1).randbytes(100_000)
    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        store.check()
    empty = sum(path.stat().st_size for path in tmp_path.iterdir())
    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        store.write([record(key, fetched_at=OLD, body=noise) for key in range(120)])
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) > 12_000_000
        store.prune(CUTOFF)
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) < empty + 100_000
