import pytest
from sqlalchemy import event

from streamspider.store import results as results_module
from streamspider.store import tables
from streamspider.store.paging import oldest_first
from streamspider.store.results import Results
from streamspider.store.store import Store
from tests.store.samples import NOW, record
from tests.support.rounds import write_rounds

ARCHIVE = "archive:a-20240305-201500-0a1b2c3d"


def test_reading_a_site_takes_no_query_for_each_round(store, results):
    write_rounds(store, 2, 200, NOW)
    sent = []
    event.listen(store.database._engine, "before_cursor_execute", lambda *_: sent.append(1))
    site = "site:s0"
    for read, expected in [
        (lambda: results.search_pages(site, failed_only=True).rows, 2),
        (lambda: results.search_pages(site, text="feeds", limit=500).rows, 200),
        (lambda: results.search_items(site).rows, 0),
        (lambda: results.failures(site), 1),
        (lambda: list(results.pages(site)), 400),
        (lambda: list(results.redirects(site)), 0),
    ]:
        sent.clear()
        assert len(read()) == expected
        assert len(sent) < 20


@pytest.mark.parametrize("size", [1, 4])
def test_rounds_that_overlap_come_once_and_in_order(store, results, monkeypatch, size):
    monkeypatch.setattr(results_module, "_PAGES_SEARCHED", size)
    names = ["site:a", ARCHIVE, "site:a@1", "site:a@2", "site:a@3"]
    store.write([record(key, name) for key in range(3) for name in ["site:ab@1", *names[::-1]]])
    expected = [(name, key) for name in names for key in range(3)]
    query = tables.pages.select()
    read = oldest_first(store.database, tables.pages, query, "site:a", size)
    assert [(row.task, row.page_key) for rows in read for row in rows] == expected
    found, cursor = [], None
    while not found or cursor:
        step = results.search_pages("site:a", before=cursor, limit=2)
        found, cursor = [*found, *((page.task, page.key) for page in step.rows)], step.cursor
    assert found == expected[::-1]


def test_sqlite_reads_only_the_failures_of_the_site(tmp_path):
    plans = []

    def explain(connection, cursor, statement, parameters, *_):
        if statement.startswith("SELECT"):
            plans.extend(
                row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            )

    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        store.check()
        event.listen(store.database._engine, "before_cursor_execute", explain)
        Results(store).search_pages("site:a", failed_only=True)
        Results(store).failures("site:a")
    assert {plan.partition("INDEX ")[2].split(" ")[0] for plan in plans} == {
        "",
        "pages_failed_by_task",
    }
    assert not any("FOR ORDER BY" in plan or "SCAN" in plan for plan in plans)
