"""Makes `data/` with the code of release 0.1.0, whose internals it uses.

Copy this folder into a checkout of commit 945168d, and run there:

    DONT_FAKE_MONOTONIC=1 faketime -f -1000d uv run python -m tests.released.make_data
    rm tests/released/outputs/*
    RECORD_RELEASE=1 uv run pytest -n0 tests/released

The data is made in the past, so that every wait in it is over and it reads alike in any year. It
holds finished tasks; half-done ones with a dead worker's leases, a waiting retry, cookies, back-off
and failing origins; a queue; a repeating task; a site in its third round, whose second rules have
stopped matching; URLs spilled to SQL; and URLs and a task pushed by hand.
"""

import json
import os
import re
import select
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from unittest import mock

from streamspider import Seed
from streamspider.director.director import Director
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from streamspider.worker.recorder import Recorder
from tests.released.sites import HOSTS, publish, rules, serving, url
from tests.released.stores import DATA, SPIDERS, connect
from tests.support.crawling import Rig
from tests.support.sql_servers import KINDS, fresh_store_url, sql_server
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

# Plain commands, since an older Redis cannot read a newer one's snapshot.
REDIS = ("--appendonly", "yes", "--appenddirname", "redis", "--aof-use-rdb-preamble", "no")
HELD = {"library": "/held", "shop": "/pots/1", "big": "/2", "news": "/news/8"}


class Job:
    """A job that works only when told to. Left alone, it is one that was killed."""

    def __init__(self, rig):
        config = rig.config(files=[SPIDERS], patience=60, timeout=3600)
        self.director, self._leaser = Director(config), Leaser(config)
        self._crawler, self._recorder = Crawler(config), Recorder(config)
        self.director.tick()

    def work_until(self, condition):
        """And a while longer, so that all that was fetched is stored and acknowledged."""
        wait_for(lambda: self.step() or condition())
        for _ in range(5):
            self.step()

    def step(self):
        self.director.tick()
        for _ in range(5):
            self._recorder.record(self._crawler.step(self._leaser.tick()))


def finish_some_work(rig, job, sites):
    client = rig.client

    def finish(*ids):
        job.work_until(lambda: all(client.task(id).finished_at for id in ids))

    sites["notes"].page("/mended", "", 404)
    seeds = (Seed(url("notes", path), meta={"path": path}) for path in ("/done", "/mended"))
    rig.submit(*seeds, id="done", headers=["X-Team: done"])
    rig.submit(url("notes", "/daily"), id="repeating", every="1d")
    rig.redis.cli("LPUSH", "spider:seeds", url("pushed", "/first"), "ftp://shop.example/")
    publish(sites["news"], 3)
    client.add_site(rules("h1"))
    finish("done", "repeating", "site:daily")
    publish(sites["news"], 7)
    client.add_site(rules("h2.gone"))
    job.work_until(lambda: client.status().sites[0].warning)


def begin_more_work(rig, job, sites):
    publish(sites["news"], 10)
    for name, path in HELD.items():
        sites[name].page(path, "", delay=3600)
    last = threading.Event()  # so that the job ends while the retry still waits
    sites["busy"].route("/", lambda visit: last.wait() and Answer("", 503, {"Retry-After": "600"}))
    sites["down"].page("/robots.txt", "", 503, {"Retry-After": "600"})
    rig.redis.cli("ZADD", "spider:schedules", int(time.time() * 1000), "site:daily")
    options = {"max_depth": 2, "exclude": ["/skip/"], "headers": ["X-Team: library"]}
    rig.submit(url("library"), url("busy"), url("down"), id="half-done", **options)
    rig.submit(Seed(url("shop"), meta={"buyer": "茶馆"}), id="staged", spider="shop")
    rig.client.add_queue("nightly")
    rig.submit(url("big"), id="spilled", queue="nightly", no_body=True)
    job.work_until(lambda: all(sites[name].count(path) for name, path in HELD.items()))
    last.set()
    wait_for(lambda: job.step() or rig.redis.cli("EXISTS", "spider:later:half-done") == "1")


def leave_work_waiting(rig, job):
    for name in "second", "first", "cancelled":
        seed = Seed(url("notes", f"/{name}"), meta={"name": name})
        rig.submit(seed, id=name, queue="nightly", webhook=url("hook"))
    rig.client.move_up("first")
    rig.client.cancel("cancelled")
    rig.submit(url("notes", "/paused"), id="paused")
    rig.client.pause("paused")
    wait_for(lambda: job.director._spiller._spill(keep=4))
    task = {"id": "inbox", "items": [{"url": url("notes", "/inbox")}], "options": {"delay": 0}}
    rig.redis.cli("LPUSH", "spider:inbox", json.dumps(task))
    rig.redis.cli("LPUSH", "spider:seeds", url("pushed", "/later"))
    rig.redis.cli("LPUSH", f"{HOSTS['pushed']}.higher", url("pushed", "/listed"))
    rig.redis.cli("SADD", "spider:domains", HOSTS["pushed"])
    rig.client.webhook_secret()


def save_redis(rig, target):
    with rig.redis.client() as redis:
        for key in redis.scan_iter():
            redis.persist(key)  # or it would be gone on loading
        redis.bgrewriteaof()
        wait_for(lambda: not redis.info("persistence")["aof_rewrite_in_progress"])
    rig.redis.stop()
    history = shutil.ignore_patterns("*.1.*")
    shutil.copytree(rig.redis.folder / "redis", target / "redis", ignore=history)


def save_sqlite(store, target):
    with (
        closing(sqlite3.connect(store.removeprefix("sqlite:///"))) as source,
        closing(sqlite3.connect(target / "pages.db")) as copy,
    ):
        source.backup(copy)


def save_mysql(store, target):
    def literal(value):
        return f"x'{value.hex()}'" if isinstance(value, bytes) else connection.escape(value)

    def rows(query):
        cursor.execute(query)
        return cursor.fetchall()

    statements = []
    with connect(store) as connection, connection.cursor() as cursor:
        for (table,) in rows("SHOW TABLES"):
            statements.append(rows(f"SHOW CREATE TABLE {table}")[0][1])
            for row in rows(f"SELECT * FROM {table}"):
                statements.append(f"INSERT INTO {table} VALUES ({', '.join(map(literal, row))})")
    (target / "store.sql").write_text("".join(f"{one};\n" for one in statements))


def save_postgresql(store, target):
    words = [sql_server("postgresql").prefix / "bin/pg_dump", "--inserts", "--no-owner", store]
    dump = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    (target / "store.sql").write_text(re.sub(r"(?m)^(--|\\(un)?restrict|$).*\n", "", dump))


def make(kind):
    with mock.patch.dict(os.environ, LD_PRELOAD=""):  # SQL servers keep the true time
        store = fresh_store_url(kind)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving() as sites,
        Rig(Path(folder), *REDIS, store=store) as rig,
    ):
        job = Job(rig)
        finish_some_work(rig, job, sites)
        begin_more_work(rig, job, sites)
        leave_work_waiting(rig, job)
        save_redis(rig, DATA / kind)
        save = {"sqlite": save_sqlite, "mysql": save_mysql, "postgresql": save_postgresql}[kind]
        save(store, DATA / kind)


if __name__ == "__main__":
    time.sleep = lambda seconds: select.select([], [], [], seconds)  # faketime breaks Python's own
    shutil.rmtree(DATA, ignore_errors=True)
    for kind in KINDS:
        make(kind)
