from datetime import UTC, datetime, timedelta

from streamspider.model import TaskStatus
from streamspider.store.ended_tasks import EndedTasks

BEGAN = datetime(2024, 5, 1, tzinfo=UTC)
SEEDS = {"first": ["http://a.test/é"], "more": 3}


def test_tasks_are_paged_by_their_end_and_found_by_a_part_of_their_name(store):
    for name, hours in ("Long_run", 9), ("b", 2), ("a", 2), ("Läden-run", 1):
        task = TaskStatus(name, "completed", BEGAN, finished_at=BEGAN + timedelta(hours=hours))
        store.save_task(task, {}, first_seeds=SEEDS if name == "a" else None)

    def found(*wanted):
        return [task.id for task in EndedTasks(store.database, *wanted).latest(9)]

    assert found() == ["Long_run", "b", "a", "Läden-run"]
    assert found("", store.task("b")) == ["a", "Läden-run"]
    assert (found("LONG"), found("_run"), found("läd")) == (
        ["Long_run"],
        ["Long_run"],
        ["Läden-run"],
    )
    ended = EndedTasks(store.database)
    assert (ended.count(9, but=[]), ended.count(9, but=["a"]), ended.count(2, but=[])) == (4, 3, 2)
    assert (ended.first_seeds("a"), ended.first_seeds("b")) == (SEEDS, None)
    assert [task.id for task in ended.with_ids(["b", "absent"])] == ["b"]
