import time

import pytest

from streamspider import InputError
from tests.support.tasks import Gate, events, kinds, serve_pages, tasks_with
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def order(rig, queue="default"):
    return [task.id for task in rig.client.queue(queue).tasks]


def line_up(rig, url, ids, queue="default"):
    for id in ids:
        rig.submit(url, id=id, queue=queue)


def test_an_unknown_queue_is_an_error_that_names_the_known_ones(rig, site):
    rig.client.add_queue("prices")
    client = rig.client
    for call in (client.queue, client.kill_queue, lambda name: rig.submit(site.url(), queue=name)):
        with pytest.raises(InputError, match=r"no queue 'price' \(there are: default, prices\)"):
            call("price")
    assert client.tasks() == []


def test_a_queue_runs_one_task_at_a_time_beside_other_queues_and_direct_tasks(rig, new_site):
    slow, quick = new_site(), new_site()
    gate, url = Gate(slow), quick.page("/", "")
    rig.start().client.add_queue("other")
    rig.submit(gate.url, id="a", queue="default")
    line_up(rig, url, "bc")
    gate.wait_until_reached()
    rig.wait(rig.submit(url, id="beside", queue="other"))
    rig.wait(rig.submit(url, id="direct"))
    queue = rig.client.queue("default")
    assert [(task.id, task.state, task.pending) for task in queue.tasks] == [
        ("a", "running", 1),
        ("b", "queued", 1),
        ("c", "queued", 1),
    ]
    assert queue.pending == 3
    gate.open()
    rig.wait("c")
    story = [(one["task"], one["kind"]) for one in events(rig) if one["queue"] == "default"]
    assert story == [
        (id, kind) for id in "abc" for kind in ("started", "stage_completed", "completed")
    ]
    assert quick.visits[-2].start - slow.visits[-1].end < 2


def test_a_waiting_task_moves_up_but_never_past_the_running_one(rig, site):
    line_up(rig, site.page("/", ""), "abcd")
    rig.client.move_up("c")
    assert order(rig) == list("acbd")
    rig.client.move_up("c")
    rig.client.move_up("d", top=True)
    assert order(rig) == list("adcb")
    with pytest.raises(InputError, match="task a has already started"):
        rig.client.move_up("a")
    rig.start().wait("b")
    assert tasks_with(rig, "completed") == list("adcb")


def test_a_paused_task_keeps_its_turn(rig, site):
    line_up(rig, site.page("/", ""), "abc")
    rig.client.pause("b")
    rig.start().wait("a")
    assert [task.state for task in rig.client.queue("default").tasks] == ["paused", "queued"]
    rig.client.resume("b")
    rig.wait("c")
    assert tasks_with(rig, "completed") == list("abc")


def test_cancelling_ends_a_waiting_or_running_task_once_with_final_counts(rig, new_site):
    busy, other = new_site(), new_site()
    index, gate = serve_pages(busy, 10), Gate(busy, "/p/2")
    rig.start().submit(index, id="running", queue="default", delay=0.01)
    line_up(rig, other.page("/", ""), ["waiting", "next"])
    gate.wait_until_reached()
    for id in "waiting", "running", "running":
        rig.client.cancel(id)
    rig.wait("next")  # which does not wait for the open request
    gate.open()
    task = rig.wait("running")
    assert (task.state, task.fetched, task.skipped, task.pending) == ("cancelled", 4, 7, 0)
    assert len(rig.pages("running")) == 4
    assert kinds(rig, "running") == ["started", "cancelled"]
    assert events(rig, "running")[-1]["fetched"] == "4"
    assert kinds(rig, "waiting") == ["cancelled"]
    for action in rig.client.pause, rig.client.resume:
        with pytest.raises(InputError, match="is cancelled"):
            action("waiting")
    with pytest.raises(InputError, match="has completed"):
        rig.client.cancel("next")


def test_killing_a_queue_cancels_all_of_it_and_nothing_else(rig, site):
    rig.client.add_queue("doomed")
    line_up(rig, site.url(), "abc", "doomed")
    rig.submit(site.url(), id="again", queue="doomed", every="1h")
    rig.submit(site.url(), id="spared", queue="default")
    assert sorted(rig.client.kill_queue("doomed")) == ["a", "again", "b", "c"]
    assert tasks_with(rig, "started") == ["a", "spared"]
    assert (order(rig, "doomed"), order(rig)) == ([], ["spared"])
    assert rig.client.status().schedules == []


@pytest.mark.parametrize("delay", [0, 0.05])
def test_a_pause_stops_its_task_and_lets_others_on_the_domain_go_on(rig, site, delay):
    task = rig.start().submit(serve_pages(site, 60, delay=0.15), delay=delay)
    wait_for(lambda: len(site.visits) > 8)
    rig.client.pause(task)
    paused_at = time.monotonic()
    assert rig.crawl(serve_pages(site, 3, "/other")).fetched == 4
    wait_for(lambda: not rig.client.status().totals["leases"])
    assert max(one.start for one in site.visits if one.path[:3] == "/p/") < paused_at + 2
    serve_pages(site, 60)
    rig.client.resume(task)
    assert rig.wait(task).fetched == 61
    assert len(set(site.paths())) == len(site.paths())
    assert kinds(rig, task) == ["started", "paused", "resumed", "stage_completed", "completed"]


def test_two_tasks_crawl_one_url_each_for_itself_under_one_delay(rig, site):
    url = serve_pages(site, 2)
    tasks = [rig.submit(url, delay=0.1) for _ in range(2)]
    rig.start(workers=2)
    assert [len(rig.pages(rig.wait(task))) for task in tasks] == [3, 3]
    assert (site.count("/p/1"), site.count("/robots.txt")) == (2, 1)
    assert site.shortest_gap() >= 0.099


def test_a_small_task_is_not_held_up_by_a_big_one_on_its_domain(rig, site):
    site.fallback(lambda visit: Answer(""))
    big = rig.start().submit(*(site.url(f"/big/{n}") for n in range(2000)), delay=0.01)
    wait_for(lambda: len(site.visits) > 3)
    assert rig.crawl(serve_pages(site, 4), delay=0.01).fetched == 5
    small = [at for at, path in enumerate(site.paths()) if path.startswith("/p/")]
    assert small[-1] - small[0] <= 10
    assert rig.client.task(big).pending > 1000
