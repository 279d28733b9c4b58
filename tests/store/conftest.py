import pytest
from sqlalchemy import create_engine

from streamspider.store import tables
from streamspider.store.engines import parse_url
from streamspider.store.results import Results
from streamspider.store.storage import all_tables
from streamspider.store.store import Store
from tests.support.sql_servers import KINDS, fresh_store_url


@pytest.fixture(scope="session", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def shared_url(kind):
    """One database for most tests, since creating the tables takes a server a while."""
    return fresh_store_url(kind)


@pytest.fixture
def store(shared_url):
    def empty(connection):
        for table in all_tables():
            if table is not tables.schema:
                connection.execute(table.delete())

    with Store(shared_url) as store:
        store.database.transact(empty)
        yield store


@pytest.fixture
def results(store):
    return Results(store)


@pytest.fixture
def fresh_url(kind):
    return fresh_store_url(kind)


@pytest.fixture
def sql():
    """Runs a statement as an analyst would, past the store."""

    def run(url, statement):
        engine = create_engine(parse_url(url))
        with engine.begin() as connection:
            result = connection.exec_driver_sql(statement)
            rows = [tuple(row) for row in result] if result.returns_rows else None
        engine.dispose()
        return rows

    return run
