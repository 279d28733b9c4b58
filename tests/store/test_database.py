import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from streamspider.config.settings import Location
from streamspider.errors import InputError, StoreUnavailableError
from streamspider.store import migrations, tables
from streamspider.store.results import Results
from streamspider.store.statements import rows_among
from streamspider.store.store import Store
from tests.store.samples import record, stored_page
from tests.support.sql_servers import PASSWORD, fresh_store_url, outage

LATEST = len(migrations.STEPS) + 1


def keys(store):
    return [page.key for page in Results(store).pages()]


def refusal(url, error):
    with pytest.raises(error) as caught, Store(url) as store:
        store.check()
    assert "\n" not in str(caught.value)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value, limit=0))
    return str(caught.value)


def test_an_outage_is_reported_and_the_same_store_recovers(store, shared_url):
    store.write([record(1)])
    with outage(shared_url), pytest.raises(StoreUnavailableError, match="cannot use the store"):
        store.write([record(2)])
    store.write([record(3)])
    assert keys(store) == [1, 3]


@pytest.mark.parametrize("kind", ["mysql", "postgresql"])
def test_a_restart_between_two_calls_goes_unnoticed(kind):
    url = fresh_store_url(kind)
    with Store(url) as store, Store(url) as late:
        store.write([record(1)])
        with outage(url):
            assert "127.0.0.1" in refusal(url, StoreUnavailableError)
            with pytest.raises(StoreUnavailableError):
                late.check()
        store.write([record(2)])
        assert keys(late) == [1, 2]


def test_sqlite_is_durable_and_readable_while_locked():
    url = fresh_store_url("sqlite")
    with Store(url) as store, Store(url) as reader:
        store.write([record(1)])
        assert store.database.run(
            lambda connection: [
                connection.exec_driver_sql(f"PRAGMA {name}").scalar()
                for name in ("journal_mode", "synchronous")
            ]
        ) == ["wal", 2]
        with outage(url):
            assert keys(reader) == [1]


@pytest.mark.parametrize("kind", ["mysql", "postgresql"])
def test_the_victim_of_a_deadlock_tries_again(kind):
    both_hold_a_row = threading.Barrier(2)
    tries = []

    def cross(order):
        def work(connection):
            tries.append(order)
            for key in order:
                page = tables.pages.c
                row = update(tables.pages).where(page.task == "t", page.page_key == key)
                connection.execute(row.values(depth=page.depth + 1))
                if key == order[0] and tries.count(order) == 1:
                    both_hold_a_row.wait(30)

        store.database.transact(work)

    with Store(fresh_store_url(kind)) as store, ThreadPoolExecutor() as threads:
        store.write([record(key) for key in range(50)])
        list(threads.map(cross, [(1, 2), (2, 1)]))
        assert len(tries) >= 3
        assert [stored_page(Results(store), "t", key).depth for key in (1, 2)] == [2, 2]


@pytest.mark.parametrize("kind", ["mysql", "postgresql"])
def test_wrong_server_details_are_named_without_the_password(kind):
    url = fresh_store_url(kind)
    denied = refusal(url.replace(PASSWORD, PASSWORD + "x"), StoreUnavailableError)
    assert "denied" in denied or "authentication failed" in denied
    assert "_absent" in refusal(url + "_absent", StoreUnavailableError)
    assert "option" in refusal(url + "?colour=red", (InputError, StoreUnavailableError))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "PostgreSQL"])
def test_usual_spellings_of_a_url_work(scheme):
    with Store(fresh_store_url("postgresql").replace("postgresql", scheme, 1)) as store:
        assert keys(store) == []


@pytest.mark.parametrize(
    "url",
    [
        "",
        "pages.db",
        "sqlite://",
        "sqlite://pages.db",
        "sqlite:///:memory:",
        f"oracle://me:{PASSWORD}@db.test/x",
        f"mysql://me:{PASSWORD}@db.test",
        f"mysql://me:{PASSWORD}/x",
        f"mysql://me:{PASSWORD}@db.test:port/x",
        f"mysql://me:a@{PASSWORD}@db.test/x",
        f"mysql://me:a@{PASSWORD}/b@db.test/x",
        f"mysql://me:a@{PASSWORD}/b?c@db.test/x",
    ],
)
def test_a_bad_url_is_refused_before_any_connection(url):
    with pytest.raises(InputError, match="the store URL") as caught:
        Store(url)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize("name", ["a b", "what?", "100%", "a%20b", "a#b@c", "新闻"])
def test_any_data_folder_holds_its_store(tmp_path, name):
    with Store(Location(data=str(tmp_path / name)).store_url) as store:
        store.check()
    assert [path.relative_to(tmp_path).parts for path in tmp_path.rglob("*.db")] == [
        (name, "pages.db")
    ]


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes\n" * 100)
    assert "not a database" in refusal(f"sqlite:///{notes}", StoreUnavailableError)
    assert "notes.txt" in refusal(f"sqlite:///{notes}/pages.db", StoreUnavailableError)
    assert notes.read_text() == "my notes\n" * 100


@pytest.mark.parametrize("table", ["pages", "articles"])
def test_somebody_elses_table_is_left_alone(fresh_url, sql, table):
    sql(fresh_url, f"CREATE TABLE {table} (mine INTEGER)")
    sql(fresh_url, f"INSERT INTO {table} VALUES (7)")
    assert f"already has a table named {table}" in refusal(fresh_url, InputError)
    assert sql(fresh_url, f"SELECT * FROM {table}") == [(7,)]
    sql(fresh_url, "CREATE TABLE streamspider_schema (version INTEGER)")  # none was made


def test_an_interrupted_first_start_is_completed(fresh_url, sql):
    with Store(fresh_url) as store:
        store.check()
    sql(fresh_url, "DELETE FROM streamspider_schema")
    sql(fresh_url, "DROP TABLE items")
    with Store(fresh_url) as store:
        store.write([record(1, items=[{"a": 1}])])
        assert len(list(Results(store).items())) == 1


def test_workers_that_start_at_once_migrate_once_and_older_ones_are_refused(
    fresh_url, sql, monkeypatch
):
    with Store(fresh_url) as store:
        store.write([record(1)])
    runs = []
    together = threading.Barrier(4)

    def add(column):
        def step(connection):
            runs.append(column)
            connection.exec_driver_sql(f"ALTER TABLE pages ADD COLUMN {column} INTEGER")

        return step

    def start(_):
        with Store(fresh_url) as store:
            together.wait(30)
            return keys(store)

    with monkeypatch.context() as newer, ThreadPoolExecutor(4) as threads:
        newer.setattr(migrations, "STEPS", [*migrations.STEPS, add("second"), add("third")])
        assert list(threads.map(start, range(4))) == [[1]] * 4
    assert runs == ["second", "third"]
    assert sql(fresh_url, "SELECT version FROM streamspider_schema") == [(LATEST + 2,)]
    assert f"schema version {LATEST + 2}" in refusal(fresh_url, InputError)


def test_a_failed_migration_is_run_again(fresh_url, sql, monkeypatch):
    with Store(fresh_url) as store:
        store.check()
    steps = [*migrations.STEPS, lambda c: c.exec_driver_sql("DROP TABLE later")]
    monkeypatch.setattr(migrations, "STEPS", steps)
    refusal(fresh_url, StoreUnavailableError)
    assert sql(fresh_url, "SELECT version FROM streamspider_schema") == [(LATEST,)]
    sql(fresh_url, "CREATE TABLE later (a INTEGER)")
    with Store(fresh_url) as store:
        store.check()
    assert sql(fresh_url, "SELECT version FROM streamspider_schema") == [(LATEST + 1,)]


def test_postgresql_keeps_no_plan_for_a_look_up_in_a_growing_table():
    def prepared(connection):
        for key in range(20):
            assert rows_among(connection, "SELECT id FROM pages WHERE url_hash", [key, -1]) == []
        return connection.exec_driver_sql("SELECT statement FROM pg_prepared_statements").all()

    with Store(fresh_store_url("postgresql")) as store:
        assert [text for (text,) in store.database.run(prepared) if "url_hash" in text] == []
