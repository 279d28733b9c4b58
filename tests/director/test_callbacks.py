import contextlib
import hashlib
import hmac
import json
import os
import signal
import sqlite3
import subprocess
import sys

import pytest
from google.protobuf import json_format

from streamspider import InputError
from streamspider.control import listening
from streamspider.frontier.tasks import events as event_stream
from streamspider.protocol.messages import message
from tests.support.crawling import Rig
from tests.support.example_sites import EXAMPLES
from tests.support.tasks import listener, serve_pages
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Drip

ACTIONS = """
import threading, time
from pathlib import Path

def note(event):
    with open({log!r}, "a") as log:
        print(event.task, event.kind, event.fetched, file=log)

def moody(event):
    if event.task == "hangs":
        threading.Event().wait(60)
    marker = Path({log!r} + ".failed")
    if event.task == "fails" and not marker.exists():
        marker.touch()
        raise SystemExit
    Path({log!r} + "." + event.task).touch()
"""


def test_a_listener_that_was_down_misses_nothing_and_gets_nothing_twice(tmp_path, site):
    url, done, dropped = serve_pages(site, 2), [], []
    with Rig(tmp_path, "--appendonly", "yes", "--appendfsync", "always") as rig:

        def note(event):
            done.append((event.task, event.fetched, len(rig.pages(event.task))))

        rig.crawl(url, id="before")
        with listener(rig, on_completed=note, on_cancelled=dropped.append):
            wait_for(lambda: done)
        rig.crawl(url, id="meanwhile")
        rig.stop()
        with listener(rig, on_completed=note, on_cancelled=dropped.append):
            wait_for(lambda: len(done) == 2 and not backlog(rig))
            rig.redis.kill()
            rig.redis.start()
            rig.client.cancel(rig.submit(url, id="after"))
            wait_for(lambda: dropped)
    assert done == [("before", 3, 3), ("meanwhile", 3, 3)]
    assert [(event.task, event.skipped) for event in dropped] == [("after", 1)]


def backlog(rig, group="producer"):
    return rig.client._backend.frontier.events.backlogs()[group]


def test_an_event_whose_handler_fails_comes_again_after_the_others(rig, site, monkeypatch):
    monkeypatch.setattr(listening, "_RETRY_S", 0.1)
    calls = []

    def handle(event):
        calls.append(event.task)
        assert calls != ["a"]

    for id in "ab":
        rig.client.cancel(rig.submit(site.url(), id=id))
    with listener(rig, on_cancelled=handle):
        wait_for(lambda: len(calls) == 3 and not backlog(rig))
    assert calls == ["a", "b", "a"]
    with pytest.raises(InputError, match="reserved"):
        rig.client.listen("streamspider:webhooks")


def test_old_events_are_trimmed_but_not_before_every_group_has_had_them(rig, site, monkeypatch):
    monkeypatch.setattr(event_stream, "KEPT_EVENTS", 10)
    stream, seen = rig.client._backend.frontier.events, []
    stream.reader("producer", "main").read()
    task = rig.submit(site.url())
    for _ in range(200):
        rig.client.pause(task)
        rig.client.resume(task)
    stream.trim()
    with listener(rig, on_event=seen.append):
        wait_for(lambda: len(seen) == 401)
    stream.trim()
    assert int(rig.redis.cli("XLEN", "spider:events")) <= 110


def test_webhooks_are_signed_retried_and_in_order(rig, new_site):
    site, receiver = new_site(), new_site()
    hook = receiver.route("/", lambda visit: Answer("", 500 if len(receiver.visits) == 1 else 204))
    task = rig.crawl(serve_pages(site, 2), webhook=hook)
    wait_for(lambda: len(receiver.visits) == 4)
    bodies = [json_format.Parse(visit.body, message("Event")) for visit in receiver.visits]
    assert [one.kind for one in bodies] == ["started", "started", "stage_completed", "completed"]
    assert (bodies[0].id, bodies[-1].task, bodies[-1].fetched) == (bodies[1].id, task.id, 3)
    for visit in receiver.visits:
        signed = visit.headers["Streamspider-Timestamp"].encode() + b"." + visit.body
        digest = hmac.new(rig.client.webhook_secret().encode(), signed, hashlib.sha256)
        assert visit.headers["Streamspider-Signature"] == f"sha256={digest.hexdigest()}"


def test_an_undelivered_webhook_outlives_the_job(rig, new_site):
    site, receiver = new_site(), new_site()
    rig.crawl(site.page("/", ""), webhook=receiver.page("/", "", 503))
    wait_for(lambda: receiver.visits)
    rig.stop()
    receiver.page("/", "")
    rig.start()
    wait_for(lambda: json.loads(receiver.visits[-1].body)["kind"] == "completed")


def test_a_stuck_receiver_holds_up_neither_tasks_nor_other_receivers(rig, new_site):
    site, stuck, good = new_site(), new_site(), new_site()
    stuck.fallback(lambda visit: Drip(1, in_headers=True))
    for number in range(70):
        rig.client.cancel(rig.submit(site.url(), webhook=stuck.url(f"/{number}")))
    assert rig.crawl(site.page("/", ""), webhook=good.page("/", "")).fetched == 1
    wait_for(lambda: len(good.visits) == 3, timeout=10)
    assert stuck.most_open == 4


def test_actions_run_when_tasks_end_whatever_another_call_does(rig, site, tmp_path):
    log, file = tmp_path / "log", tmp_path / "actions.py"
    file.write_text(ACTIONS.format(log=str(log)))
    rig.start(files=[file], actions=[f"{file}:moody", f"{file}:note"])
    for id in "hangs", "fails", "fine":
        rig.submit(site.page("/", ""), id=id, queue="default")
    rig.client.cancel(rig.submit(site.url(), id="dropped", queue="default"))
    wait_for(
        lambda: log.with_suffix(".fails").exists() and log.with_suffix(".fine").exists(), timeout=20
    )
    assert sorted(wait_for(lambda: (lines := log.read_text().splitlines())[3:] and lines)) == [
        "dropped cancelled 0",
        "fails completed 1",
        "fine completed 1",
        "hangs completed 1",
    ]


def test_the_example_producer_turns_its_rows_into_tasks_and_collects_them(rig, site, tmp_path):
    path = tmp_path / "orders.db"
    program = [sys.executable, EXAMPLES / "producer.py", path, "--every", "0.1", "--delay", "0"]
    settings = {"STREAMSPIDER_REDIS": rig.redis.url, "STREAMSPIDER_STORE": rig.store_url}

    def sql(statement, *values):
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            return database.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def producer():
        with subprocess.Popen(program, env=os.environ | settings) as process:
            try:
                yield
            finally:
                process.send_signal(signal.SIGINT)
        assert process.returncode == 0

    def states():
        return [state for (state,) in sql("SELECT state FROM orders")]

    with producer():
        wait_for(lambda: sql("SELECT 1 FROM sqlite_master WHERE name = 'findings'"))
        for url in serve_pages(site, 2), "htp://typo", site.url("/absent"):
            sql("INSERT INTO orders (url) VALUES (?)", url)
        wait_for(lambda: states() == ["submitted", "refused", "submitted"])
    rig.start().wait("order-3")
    with producer():
        wait_for(lambda: states() == ["completed", "refused", "completed"])
    assert sorted(sql("SELECT order_id, title, error FROM findings"), key=str) == [
        (1, "/p/0", None),
        (1, "/p/1", None),
        (1, "page", None),
        (3, None, "HTTP 404"),
    ]
