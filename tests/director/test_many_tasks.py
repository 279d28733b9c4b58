"""Many small tasks, steered at random, while a worker is killed."""

import pickle
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import pytest

from streamspider import InputError
from tests.support.shared import ROOT
from tests.support.tasks import (
    Gate,
    another_director,
    events,
    listener,
    serve_pages,
    wait_until_archived,
)
from tests.support.waiting import wait_for

QUEUES = ("first", "second", "third")
PAGES = 3
WORKER = """
import pickle, sys, threading
from tests.support.crawling import work
work(pickle.load(sys.stdin.buffer), threading.Event())
"""


def start_worker(config):
    process = subprocess.Popen([sys.executable, "-c", WORKER], cwd=ROOT, stdin=subprocess.PIPE)
    with process.stdin:
        process.stdin.write(pickle.dumps(config))
    return process


def line(rig, queue):
    return [task.id for task in rig.client.queue(queue).tasks]


@pytest.mark.parametrize("count", [24, pytest.param(200, marks=pytest.mark.large)])
def test_each_task_ends_once_in_its_queues_order_and_redis_shrinks_back(rig, new_site, count):
    chance, client, redis = random.Random(4), rig.client, rig.redis.client()
    sites = [new_site() for _ in range(4)]
    urls = [serve_pages(site, PAGES - 1) for site in sites]
    gate = Gate(new_site())
    for queue in QUEUES:
        client.add_queue(queue)
    rig.crawl(*urls)  # so that scripts and buffers are in the first measurement too
    rig.stop()
    before, started = redis.info("memory")["used_memory"], time.monotonic()

    # The order that each queue should have, kept apart from the product's.
    expected = {queue: [] for queue in QUEUES}
    for number in range(count):
        queue, id = QUEUES[number % 3], f"task-{number}"
        rig.submit(gate.url if number == 0 else chance.choice(urls), id=id, queue=queue)
        expected[queue].append(id)
    stored_at_event, cancelled, steps = {}, set(), Counter()

    def count_results(event):
        stored_at_event[event.task] = len(rig.pages(event.task)), event.fetched

    def steer():
        queue = chance.choice(QUEUES)
        ids, action = line(rig, queue), min(["pause", "cancel", "move_up"], key=steps.__getitem__)
        id = chance.choice(ids[: chance.choice([2, len(ids)])] or ["task-0"])
        if id == "task-0":
            return
        with suppress(InputError):  # it has started, or ended, meanwhile
            if action == "move_up":
                client.pause(ids[0])  # holds the queue still, so that the move has one outcome
                try:
                    waiting = [one.id for one in client.queue(queue).tasks if not one.started_at]
                    client.move_up(id)
                    if place := waiting.index(id):
                        expected[queue].remove(id)
                        expected[queue].insert(expected[queue].index(waiting[place - 1]), id)
                finally:
                    client.resume(ids[0])
            elif action == "pause":
                client.pause(id)
                time.sleep(chance.random() / 5)
                client.resume(id)
            else:
                client.cancel(id)
                cancelled.add(id)
            steps[action] += 1

    doomed = start_worker(rig.config())
    try:
        with another_director(rig), listener(rig, on_completed=count_results):
            gate.wait_until_reached()
            doomed.kill()
            gate.open()
            rig.start()
            while steps.total() < count // 2 and any(line(rig, queue) for queue in QUEUES):
                steer()
                time.sleep(chance.random() / 5)
            wait_for(lambda: not any(line(rig, queue) for queue in QUEUES), timeout=240)
            everything = [id for ids in expected.values() for id in ids]
            wait_until_archived(rig, *everything)
            wait_for(lambda: len(stored_at_event) > count - len(cancelled))
    finally:
        doomed.kill()
        doomed.wait()

    story = [one for one in events(rig) if one["queue"]]
    ends = [
        (one["task"], one["kind"]) for one in story if one["kind"] in ("completed", "cancelled")
    ]
    assert sorted(ends) == sorted(
        (id, "cancelled" if id in cancelled else "completed") for id in everything
    )
    for queue, ids in expected.items():
        kept = [id for id in ids if id not in cancelled]
        turns = [
            (one["task"], one["kind"])
            for one in story
            if one["task"] in kept and one["kind"] in ("started", "completed")
        ]
        assert turns == [(id, kind) for id in kept for kind in ("started", "completed")], queue
    for id in set(everything) - cancelled:
        assert stored_at_event[id] == ((1, 1) if id == "task-0" else (PAGES, PAGES))
    assert set(steps) == {"pause", "cancel", "move_up"}

    rig.stop()
    left = [key.decode() for key in redis.keys("*task-*") if redis.ttl(key) < 0]
    assert set(left) <= {"spider:task-domains:default"}
    after = redis.info("memory")["used_memory"]
    size = sum(redis.memory_usage(key) or 0 for key in redis.scan_iter())
    print(
        f"{count} tasks in {time.monotonic() - started:.0f} s, {dict(steps)}; Redis "
        f"{before / 1e6:.2f} MB before, {after / 1e6:.2f} MB after, {size / 1e3:.0f} kB in keys"
    )
    assert size < 20_000 + 1500 * count
