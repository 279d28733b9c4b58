import tracemalloc
from datetime import UTC, datetime, timedelta, timezone

import pytest

from streamspider.errors import UnknownNameError
from streamspider.store.watches.reading import Changes
from tests.support.changes import write_look

MONDAY = datetime(2026, 1, 5, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def shop(store):
    first = [("a", None, {"price": 1}), ("A", None, {"price": 2}), ("c", None, {})]
    write_look(store, "shop", "t#1", first, at=MONDAY)
    write_look(store, "Shop", "other", [("a", None, {"price": 7})], at=MONDAY)
    second = [("a", {"price": 1}, {"price": 3}), ("A", {"price": 2}, None)]
    write_look(store, "shop", "t#2", second, at=MONDAY + DAY)
    write_look(store, "shop", "t#3", [("r", None, {})], at=MONDAY + 2 * DAY, stage="review")
    return Changes(store)


def cursors(changes):
    return [change.cursor for change in changes]


def test_changes_are_picked_by_cursor_time_stage_look_and_key(shop):
    tuesday = (MONDAY + DAY).astimezone(timezone(timedelta(hours=9)))
    assert cursors(shop.oldest_first("shop")) == [1, 2, 3, 4, 5, 6]
    assert cursors(shop.oldest_first("shop", after=4)) == [5, 6]
    assert cursors(shop.oldest_first("shop", after=2**70)) == []
    assert cursors(shop.oldest_first("shop", since=tuesday)) == [4, 5, 6]
    assert cursors(shop.oldest_first("shop", stage="review")) == [6]
    assert cursors(shop.oldest_first("shop", look="t#2")) == [4, 5]
    assert [(one.change, one.before, one.after) for one in shop.oldest_first("shop", key="A")] == [
        ("new", None, {"price": 2}),
        ("gone", {"price": 2}, None),
    ]


def test_the_newest_changes_come_in_pages(shop):
    first = shop.newest_first("shop", limit=2, kind="new")
    second = shop.newest_first("shop", limit=2, kind="new", before=first.cursor)
    assert (cursors(first.rows), cursors(second.rows), second.cursor) == ([6, 3], [2, 1], None)


def test_an_unknown_watch_is_refused_at_the_call_with_the_known_names(shop):
    with pytest.raises(UnknownNameError, match="there are: Shop, shop"):
        shop.oldest_first("shpo")


def test_the_present_state_leaves_out_what_is_gone(shop):
    assert {one.key: one.after for one in shop.latest("shop")} == {
        "c": {},
        "a": {"price": 3},
        "r": {},
    }
    assert cursors(shop.latest("shop", stage="review")) == [6]
    assert shop.count_present("shop") == 3


def test_the_present_state_is_that_of_one_moment_although_a_look_ends_meanwhile(store):
    write_look(store, "w", "1", [(str(n), None, {"v": 1}) for n in range(1200)])
    write_look(store, "w", "2", [("700", {"v": 1}, {"v": 2}), ("701", {"v": 1}, None)])
    state = Changes(store).latest("w")
    read = [next(state)]
    later = [("0", {"v": 1}, {"v": 3}), ("900", {"v": 1}, {"v": 3}), ("901", {"v": 1}, None)]
    write_look(store, "w", "3", [*later, ("more", None, {"v": 3})])
    read += state
    expected = {str(n): 1 for n in range(1200) if n != 701} | {"700": 2}
    assert sorted((one.key, one.after["v"]) for one in read) == sorted(expected.items())


def test_large_changes_are_read_a_few_at_a_time(store):
    for n in range(30):
        write_look(store, "w", str(n), [(str(n), None, {"text": "x" * 2**20})])
    tracemalloc.start()
    try:
        assert cursors(Changes(store).oldest_first("w")) == list(range(1, 31))
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()
    assert Changes(store).newest_first("w").cursor == 28
