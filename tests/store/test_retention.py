from datetime import timedelta

import pytest
from sqlalchemy import func, select

from streamspider.export.downloads import export_files
from streamspider.model import Likeness, Record, TaskStatus
from streamspider.news.spider.patience import is_resting
from streamspider.news.store.visits import visits_of
from streamspider.store import retention, sweeping
from streamspider.store.retention import KEPT_ROUNDS, KEPT_VISITS, Retention
from streamspider.store.storage import all_tables
from streamspider.store.tables import fingerprints
from tests.store.samples import NOW, article_record, page, record
from tests.support.changes import write_look
from tests.support.rounds import visit, write_round

DAY = timedelta(days=1)
HOME, DEAD = "http://a.test/", "http://a.test/dead"


def apply(store, age=DAY, now=NOW):
    for _ in Retention(store.database, now - age, now).steps():
        pass


def sizes(store):
    count = select(func.count())
    return {one.name: store.database.rows(count.select_from(one))[0][0] for one in all_tables()}


@pytest.fixture
def few_kept(monkeypatch):
    monkeypatch.setattr(retention, "KEPT_ROUNDS", 1)
    monkeypatch.setattr(retention, "_ROWS_DELETED", 2)
    monkeypatch.setattr(sweeping, "_ROWS_SCANNED", 3)


def test_every_table_stays_flat_while_rounds_find_nothing(store):
    seen = []
    for day in range(KEPT_ROUNDS + 10):
        at = NOW + day * DAY
        write_round(
            store, "a", at, visit(HOME, at, body=b"%d" % day), visit(DEAD, at, 404, error="x")
        )
        if day in (KEPT_ROUNDS + 2, KEPT_ROUNDS + 9):
            apply(store, now=at)
            seen.append(sizes(store))
    assert seen[0] == seen[1]
    assert (seen[0]["tasks"], seen[0]["pages"]) == (KEPT_ROUNDS, 2 * KEPT_VISITS)


@pytest.mark.usefixtures("few_kept")
def test_only_old_rounds_without_results_are_deleted(store, results):
    times = (NOW - days * DAY for days in range(90, 0, -1))

    def round(*records, **fields):
        at = next(times)
        return write_round(store, "a", at, visit(HOME, at), *records, **fields)

    watched = {"spider": "pages", "options": {"watch": "w"}}
    kept = [
        round(lambda id: article_record(1, id)),
        round(lambda id: record(2, id, items=[{"n": 1}])),
        round(**watched),
        round(spider="pages"),
        round(state="paused"),
    ]
    write_look(store, "w", kept[2], [("key", None, {"n": 1})])
    write_look(store, "w", "later", [])
    quiet = [round(), round(**watched), round(site=None, spider="mine"), round(state="cancelled")]
    kept += [round(finished_at=NOW), round(), "once"]
    store.save_task(TaskStatus("once", "completed", NOW - 99 * DAY, spider="mine"), {})
    before = list(results.items()), sizes(store)["watch_changes"]
    apply(store)
    assert {task.id for task in store.tasks(99)} == set(kept)
    assert {page.task for page in results.pages()} == set(kept) - {"once"}
    assert (list(results.items()), sizes(store)["watch_changes"]) == before
    assert len(before[0]) == 2 and before[1] == 1 and len(quiet) == 4


@pytest.mark.usefixtures("few_kept")
def test_a_round_stays_for_just_the_files_that_an_export_would_write(store, tmp_path):
    sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    files = [
        ("a.png", "image/png", b"PNG"),
        ("a.xlsx", sheet, b"PK"),
        ("a.svg", "image/svg+xml", b"<svg/>"),
        ("a.json", "application/json", b"{}"),
        ("a.txt", "text/plain", b"words"),
        ("a.zip", None, b"PK"),
    ]
    others = [
        ("not-downloaded.pdf", "application/pdf", None),
        ("feed.xml", "application/xml", b"<rss><channel/></rss>"),
        ("api", "application/json", b"{}"),
    ]
    rounds = []
    for number, (name, kind, body) in enumerate(files + others):
        at = NOW - (90 - number) * DAY
        fetch = visit(HOME + name, at, content_type=kind, body=body)
        rounds.append(write_round(store, "a", at, fetch, site=None, spider="mine"))
    newest = write_round(store, "a", NOW, visit(HOME, NOW), site=None, spider="mine")
    apply(store)
    assert {task.id for task in store.tasks(99)} == {*rounds[: len(files)], newest}
    assert export_files(store, tmp_path / "files") == len(files)


@pytest.mark.usefixtures("few_kept")
def test_a_fruitless_link_rests_as_long_as_before_and_its_last_answers_stay(store, results):
    for days in range(14, 1, -1):
        at = NOW - days * DAY
        answer = (
            visit(DEAD, at, 200, body=b"no text") if days > 12 else visit(DEAD, at, 404, error="x")
        )
        write_round(store, "a", at, answer)
    write_round(store, "a", NOW, visit(HOME, NOW))
    before = visits_of(store.database, [DEAD])[DEAD]
    apply(store)
    assert set(visits_of(store.database, [DEAD])[DEAD]) == set(before)
    assert is_resting(before, NOW)
    apply(store, now=NOW + 30 * DAY)  # nothing has linked to it for a month
    left = [(one.status, one.body, NOW - one.fetched_at) for one in results.pages(bodies=True)]
    assert left[:-1] == [(200, None, 13 * DAY), (404, None, 2 * DAY)]
    assert len(store.tasks(99)) == 1


@pytest.mark.usefixtures("few_kept")
def test_a_site_still_knows_its_notices(store):
    old = NOW - 60 * DAY

    def notice(number, id):
        shown = page(number, id, fetched_at=old)
        failed = page(number, id, fetched_at=old, error="a notice", verdict="notice")
        likeness = Likeness(notice="log in", address=shown.url, group="a", as_notice=failed)
        return Record(shown, [{"text": "log in"}], likeness=likeness)

    for number in range(5):
        write_round(store, "a", old + number * DAY, lambda id, number=number: notice(number, id))
    write_round(store, "a", old + 5 * DAY, visit(DEAD, old))
    write_round(store, "a", NOW, visit(HOME, NOW))
    apply(store)
    assert len(store.tasks(99)) == 1
    assert len(store.database.rows(select(fingerprints))) == 5 + 1
    assert store.write_and_compare([notice(9, "site:a@z")]).compared["site:a@z", 9].is_notice


@pytest.mark.usefixtures("few_kept")
def test_a_large_round_is_deleted_in_parts(store, results):
    for at in NOW - 60 * DAY, NOW - 50 * DAY:
        last = write_round(store, "a", at, *(visit(f"{HOME}{n}", at) for n in range(101)))
    apply(store)
    assert [page.task for page in results.pages()] == [last] * 101
