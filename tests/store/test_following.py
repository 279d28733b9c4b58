from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import delete, update

from streamspider.model import Page, Record
from streamspider.store import tables
from streamspider.store.following import Follower


def record(key, *names, task="t", **fields):
    page = Page(task, key, f"http://a.test/{key}", datetime.now(UTC), 200, **fields)
    return Record(page, [{"name": name} for name in names])


def names(items):
    return [item.fields["name"] for item in items]


def follower_of_items(store):
    return Follower(store, "t", pages=False, may_change=lambda item: False)


def test_an_item_comes_once_though_its_page_is_stored_twice(store):
    follower, many = follower_of_items(store), [str(number) for number in range(250)]
    store.write([record(1, *many), record(1, "foreign", task="other")])
    assert names(follower.new()) == many
    store.write([record(1, *many), record(2, "b")])
    assert names(follower.new()) == ["b"]
    store.write([record(3, "c")])
    assert (names(follower.rest()), follower.withdrawn) == (["c"], 0)


def test_the_last_pass_finds_rows_that_came_late_or_took_a_used_id(store):
    follower, items = follower_of_items(store), tables.items

    def run(statement):
        store.database.transact(lambda connection: connection.execute(statement))

    store.write([record(1, "late"), record(2, "withdrawn")])
    run(update(items).where(items.c.page_key == 1).values(task="not yet committed"))
    assert names(follower.new()) == ["withdrawn"]
    run(update(items).values(task="t"))
    run(delete(items).where(items.c.page_key == 2))
    store.write([record(3, "new")])
    assert sorted(names([*follower.new(), *follower.rest()])) == ["late", "new"]
    assert follower.withdrawn == 1


def test_a_page_that_may_change_comes_last_and_as_it_ended(store):
    follower = Follower(store, "t", pages=True, may_change=lambda page: bool(page.redirect_to))
    redirect = record(1, redirect_to="http://a.test/cookie")
    store.write([redirect, record(2, body=b"two")])
    assert [page.body for page in follower.new()] == [b"two"]
    store.write([Record(replace(redirect.page, redirect_to=None, body=b"one"))])
    assert [page.body for page in (*follower.new(), *follower.rest())] == [b"one"]
