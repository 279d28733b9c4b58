"""The store is demoted, replaced or taken away under a running crawl."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import create_engine, make_url, select

from streamspider import Client
from streamspider.cli.job import long_lived_config
from streamspider.cli.main import main
from streamspider.cli.parser import job_parser
from streamspider.config.settings import Location
from streamspider.control.backend import Backend
from streamspider.control.machine import settle_store
from streamspider.errors import StoreLostError
from streamspider.store.engines import parse_url
from streamspider.store.storage import all_tables
from streamspider.store.store import Store
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from tests.support.crawling import Rig
from tests.support.machine import MovingAddress
from tests.support.sql_servers import fresh_store_url, sql_server
from tests.support.waiting import wait_for
from tests.worker.processes import director
from tests.worker.test_outages import DELAY, begin


def warned(rig, text):
    return wait_for(lambda: [one for one in rig.client.status().warnings if text in one], text)


def stop_of_workers(rig):
    def all_wait():
        workers = rig.client.status().workers
        return any(worker.waiting for worker in workers)

    wait_for(all_wait, "workers to wait")


def back_up(source, target):
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)


def copy_rows(source_url, target_url):
    with Store(target_url) as target:
        target.check()
    source, target = (create_engine(parse_url(url)) for url in (source_url, target_url))
    with source.connect() as reader, target.begin() as writer:
        for table in all_tables():
            writer.execute(table.delete())
            if rows := [dict(row) for row in reader.execute(select(table)).mappings()]:
                writer.execute(table.insert(), rows)
        if target.name == "postgresql":
            for name in "pages", "page_bodies":
                writer.exec_driver_sql(
                    f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), 9999)"
                )
    source.dispose()
    target.dispose()


@pytest.mark.parametrize("kind", ["postgresql", pytest.param("mysql", marks=pytest.mark.large)])
def test_a_crawl_follows_the_address_from_a_demoted_server_to_a_new_primary(tmp_path, web, kind):
    new, url = sql_server(kind), make_url(fresh_store_url(kind))
    old = type(new)()

    def at(port):
        return url.set(port=port).render_as_string(hide_password=False)

    try:
        old.start()
        old.execute(f"CREATE DATABASE {url.database}")
        with MovingAddress(old.port) as address, Rig(tmp_path, store=at(address.port)) as rig:
            task = begin(rig, web, pages=40)
            old.set_read_only()
            warned(rig, "point the store's address at the primary")
            copy_rows(at(old.port), at(new.port))
            address.target = new.port
            wait_for(lambda: rig.client.task(task).pending == 0, "the crawl to end")
            old.stop()
            web.check(rig, rig.wait(task), DELAY, repeats=0)
            assert rig.client.status().warnings == []
    finally:
        old.discard()


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_dropped_database_is_named_and_an_empty_one_is_not_taken_for_it(tmp_path, web, kind):
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        task, name = begin(rig, web, pages=500), make_url(rig.store_url).database
        sql_server(kind).execute(f"DROP DATABASE {name}{' (FORCE)' * (kind == 'postgresql')}")
        warned(rig, "has been dropped")
        sql_server(kind).execute(f"CREATE DATABASE {name}")
        warned(rig, "has been emptied or replaced")
        wait_for(
            lambda: any("emptied" in (one.waiting or "") for one in rig.client.status().workers)
        )
        assert rig.client.task(task).state == "running"
        assert list(rig.client.pages()) == []


def test_a_crawl_waits_for_a_file_that_was_moved_away_and_loses_nothing(rig, web, tmp_path, capsys):
    task = begin(rig, web, pages=40)
    (away := tmp_path / "away").mkdir()
    for path in sorted(tmp_path.glob("pages.db*")):
        path.rename(away / path.name)
    warned(rig, "has been deleted or moved")
    stop_of_workers(rig)
    assert main(["doctor", *rig.flags]) == 1
    assert "has been deleted or moved" in capsys.readouterr().out
    assert not (tmp_path / "pages.db").exists()
    for path in sorted(away.iterdir(), reverse=True):
        path.rename(tmp_path / path.name)
    web.check(rig, rig.wait(task), DELAY, repeats=0)


def test_a_new_store_must_be_accepted_only_while_a_task_is_half_stored(rig, web, tmp_path):
    def delete():
        rig.stop()
        for path in tmp_path.glob("pages.db*"):
            path.unlink()
        rig.client.close()
        return rig.client._backend

    task = begin(rig, web)
    wait_for(lambda: rig.client.task(task).fetched)
    with pytest.raises(StoreLostError, match="--accept-store"):
        settle_store(delete(), accept=False)
    assert task in settle_store(rig.client._backend, accept=True)
    rig.start()
    assert rig.wait(task).state == "completed"
    assert "lacks earlier pages" in settle_store(delete(), accept=False)
    assert rig.client.status().warnings == []


def test_an_older_copy_of_the_store_is_named(rig, web, tmp_path):
    def serial():
        return rig.client._backend.frontier.notes.store_mark(str(tmp_path / "pages.db"))[1]

    begin(rig, web, pages=500)
    back_up(tmp_path / "pages.db", tmp_path / "copy.db")
    then = serial()
    wait_for(lambda: serial() > then + 1)
    rig.stop()
    assert not any("older copy" in warning for warning in rig.client.status().warnings)
    rig.client.close()
    for path in tmp_path.glob("pages.db*"):
        path.unlink()
    shutil.copy(tmp_path / "copy.db", tmp_path / "pages.db")
    warned(rig, "older copy")


def test_a_store_is_known_however_its_path_is_spelt(rig, site, tmp_path, monkeypatch):
    rig.crawl(site.page("/", "ok"))
    rig.stop()
    rig.client.close()
    for path in tmp_path.glob("pages.db*"):
        path.unlink()
    monkeypatch.chdir(tmp_path / "redis")
    with Client(redis=rig.redis.url, store="sqlite:///../pages.db") as client:
        assert "has been deleted" in " ".join(client.status().warnings)
        assert settle_store(client._backend, accept=True)
    assert rig.crawl(site.url("/")).fetched == 1


def test_a_restarted_news_worker_does_not_create_a_lost_store(rig, site, tmp_path, caplog):
    rig.crawl(site.page("/", "ok"))
    rig.stop()
    rig.client.add_site(f"start: {site.url('/')}\ndelay: 0\n")
    config, store = rig.config(), tmp_path / "pages.db"
    with director(rig, config):
        wait_for(lambda: any(task.site and task.pending for task in rig.client.status().tasks))
        wait_for(lambda: not rig.client._backend.frontier.seeds.waiting_tasks())
    for path in tmp_path.glob("pages.db*"):
        path.unlink()
    with closing(Leaser(config)) as leaser, closing(Crawler(config)) as crawler:
        caplog.clear()
        wait_for(lambda: crawler.step(leaser.step()) and (store.exists() or caplog.text))
    assert not store.exists()
    assert "has been deleted or moved" in caplog.text


def test_a_job_that_is_given_another_store_says_what_it_lacks(rig, web, tmp_path, capsys):
    def start_on(name):
        flags = ["--redis", rig.redis.url, "--store", f"sqlite:///{tmp_path / name}"]
        with Backend(Location(redis=flags[1], store=flags[3])) as backend:
            long_lived_config(job_parser().parse_args(flags), backend)
        return "".join(capsys.readouterr())

    def serial():
        return rig.client._backend.frontier.notes.store_mark(str(tmp_path / "pages.db"))[1]

    task = begin(rig, web, pages=500)
    back_up(tmp_path / "pages.db", tmp_path / "older.db")
    then = serial()
    wait_for(lambda: serial() > then + 1)
    rig.stop()
    back_up(tmp_path / "pages.db", tmp_path / "moved.db")
    assert start_on("pages.db") == start_on("moved.db") == ""
    assert task in start_on("older.db")
    assert task in start_on("other.db")
    rig.client.cancel(task)
    rig.start()
    rig.wait(task)
    assert start_on("other.db") == ""


def test_pruning_everything_is_not_taken_for_a_lost_store(rig, site):
    rig.crawl(site.page("/", "ok"))
    assert rig.client._backend.store.prune(datetime.now(UTC) + timedelta(days=1))["pages"] == 1
    assert rig.crawl(site.url("/")).fetched == 1
    assert rig.client.status().warnings == []
