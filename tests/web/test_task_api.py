"""Pasted lists, pages of tasks, and what a task's page is told."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from streamspider.control import task_list
from streamspider.model import TaskStatus
from tests.support.crawling import links
from tests.support.waiting import wait_for

URL = "http://a.test/"


def ids(rows):
    return [row["task"]["id"] for row in rows]


def test_a_pasted_list_goes_on_without_its_bad_lines(rig, web):
    text = f"{URL}\n\nhtp://b.test\n{URL}a,{URL}b\nb.test\n" + "no address\n" * 300
    answer = web.call("/api/tasks", id="t", text=text)
    assert [line.partition(":")[0] for line in answer["skipped"][:2]] == ["line 3", "line 4"]
    assert (len(answer["skipped"]), answer["more_skipped"]) == (200, 102)
    assert web.call("/api/tasks", id="t", text=text) == answer
    assert web.read("/api/tasks/t/details")["seeds"] == [URL, "https://b.test/"]
    assert [task.pending for task in rig.client.tasks()] == [2]


def test_only_an_accepted_task_makes_its_queue(web):
    for body, words in [
        ({"text": "\nhtp://a\nhtp://b"}, "line 3"),
        ({"text": ""}, "nothing to crawl"),
        ({"text": URL, "every": "often"}, "every"),
        ({"text": URL, "queue": "no spaces"}, "queue name"),
        ({"text": URL, "queue": None}, "queue name"),
    ]:
        answer = web.post("/api/tasks", json={"queue": "night", "new_queue": True, **body})
        assert (answer.status_code, words in answer.json()["detail"]) == (400, True), answer.text
    assert web.read("/api/choices")["queues"] == ["default"]
    web.call("/api/tasks", id="t", text=URL, queue="night", new_queue=True)
    assert web.read("/api/status")["queues"] == {"default": [], "night": ["t"]}


@pytest.mark.parametrize("count", [300, pytest.param(5000, marks=pytest.mark.large)])
def test_many_waiting_tasks_come_a_page_at_a_time(rig, web, count):
    names = [f"task{number}" for number in range(count)]
    with rig.client.batch():
        for name in names:
            rig.submit(URL, f"{URL}b", f"{URL}c", id=name, queue="default", max_pages=2)
    rig.client.move_up(names[-1], top=True)
    order = [names[0], names[-1], *names[1:-1]]

    whole = web.read("/api/status")
    assert ([one["id"] for one in whole["tasks"]], whole["queues"]) == (names, {"default": order})
    short = web.get("/api/status?unfinished=2")
    assert len(short.content) < 5000
    assert (short.json()["more_unfinished"], short.json()["queues"]["default"]) == (
        count - 2,
        order[:2],
    )
    assert short.json()["to_go"] == sum(one["to_go"] for one in whole["tasks"])

    pages = [web.read("/api/task-list", offset=at, unfinished=130) for at in (0, 130, count - 9)]
    assert [ids(page["unfinished"]) for page in pages] == [order[:130], order[130:260], order[-9:]]
    assert [page["more_unfinished"] for page in pages] == [count - 130, count - 260, 0]
    assert [row["can_move_up"] for row in pages[0]["unfinished"][:3]] == [False, False, True]
    assert ids(web.read("/api/task-list", name="ASK299")["unfinished"])[0] == "task299"


def test_finished_tasks_are_listed_by_their_end_and_found_by_name(rig, web, monkeypatch):
    began = datetime(2024, 5, 1, tzinfo=UTC)
    for number in range(30):  # the first to be submitted is the last to end
        task = TaskStatus(f"Shop_{number}", "completed", began + timedelta(minutes=number))
        ended = began + timedelta(hours=40 - number)
        rig.client._backend.store.save_task(replace(task, finished_at=ended), {})
    rig.client.cancel(rig.submit(URL, id="shop-now"))  # no job has put it in the store
    first = web.read("/api/task-list")
    rest = web.read("/api/task-list", before=ids(first["finished"])[-1])
    expected = ["shop-now", *(f"Shop_{number}" for number in range(30))]
    assert ids(first["finished"] + rest["finished"]) == expected
    assert (first["more_finished"], rest["more_finished"]) == (11, 0)
    assert ids(web.read("/api/task-list", name="shop_29")["finished"]) == ["Shop_29"]
    assert web.read("/api/task-list", name="%")["finished"] == []
    monkeypatch.setattr(task_list, "MOST_COUNTED", 5)
    assert web.read("/api/status", finished=2)["more_finished"] == 5


def test_a_task_tells_what_it_crawls_and_of_its_retry_after_its_end(rig, web, site):
    site.page("/", links("/gone"))
    seeds = [site.url(f"/?{number}").replace("://", "://me:hunter2@") for number in range(7)]
    options = {"max_depth": 1, "exclude": "/private", "headers": "Cookie: hunter2"}
    task = rig.crawl(*seeds, scope="prefix", **options).id
    retry = rig.wait(web.call(f"/api/tasks/{task}/retry")["id"]).id
    wait_for(lambda: len(web.read("/api/tasks")) == 2)
    rig.redis.cli("DEL", f"spider:task:{task}")  # as it is ten minutes later

    answer = web.get(f"/api/tasks/{task}/details")
    about = answer.json()
    assert "hunter2" not in answer.text
    assert (about["seeds"], about["more_seeds"]) == ([site.url(f"/?{n}") for n in range(5)], 2)
    assert about["options"].items() >= {"scope": "prefix", "max_depth": 1}.items()
    assert (about["options"]["exclude"], about["retried_by"]) == (["/private"], retry)
    assert web.read(f"/api/tasks/{retry}/details")["retry_of"] == task


def test_a_repeating_task_tells_what_it_crawls_before_its_first_round(rig, web):
    rig.submit(URL, id="daily", every="1d", max_pages=9)
    about = web.read("/api/tasks/daily/details")
    assert (about["seeds"], about["options"]["max_pages"]) == ([URL], 9)
    assert (about["repeats"]["id"], about["repeats"]["every"]) == ("daily", "1d")
