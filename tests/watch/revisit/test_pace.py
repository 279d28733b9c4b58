"""Which looks ask for a page."""

from collections import Counter
from itertools import pairwise

import pytest

from streamspider.watch.revisit.pace import WITHIN_LOOKS, after_answer, choose


def asked_in(changes, lastmod=lambda look, version: "", key=0, looks=60):
    """The looks after the first that ask for a page which changes before each of `changes`."""
    pace, version, seen, asked = after_answer(None, 0, lastmod(0, 0), changed=True), 0, 0, []
    for look in range(1, looks):
        version += look in changes
        said = lastmod(look, version)
        if choose(pace, look, key, said).asks:
            pace, seen = after_answer(pace, look, said, changed=version != seen), version
            asked.append(look)
    return asked


def true(look, version):
    return f"2026-01-01T00:{version:02}"


def now(look, version):
    return f"2026-01-01T00:{look:02}"


def stuck(look, version):
    return "2020-01-01T00:00"


def test_a_page_that_never_changes_is_asked_for_twice_and_then_in_its_turn():
    assert asked_in(()) == [1, 2, 10, 20, 30, 40, 50]


def test_a_page_that_changes_in_every_fourth_look_is_asked_for_in_all():
    assert asked_in(range(1, 60, 4)) == list(range(1, 60))


@pytest.mark.parametrize("lastmod", [true, now, stuck])
def test_every_page_is_seen_within_the_stated_looks(lastmod):
    for key in range(-5, 5):
        asked = [0, *asked_in({1, 2, 3, 25}, lastmod, key)]
        assert max(after - before for before, after in pairwise(asked)) <= WITHIN_LOOKS
        assert asked[-1] >= 60 - WITHIN_LOOKS


def test_a_page_that_has_missed_its_turn_does_not_wait_for_the_next():
    pace = after_answer(None, 0, "", changed=True)
    for look in 1, 2:
        pace = after_answer(pace, look, "", changed=False)
    assert choose(pace, 11, 0, "") == (False, "it seldom changes")
    assert choose(pace, 12, 0, "") == (True, "it is its turn")


def test_pages_that_were_found_together_take_turns():
    turns = Counter(look for key in range(100) for look in asked_in((), key=key) if look > 2)
    assert set(turns.values()) == {10}


def test_a_true_lastmod_finds_each_change_and_once_proved_spares_the_rest():
    assert asked_in({5, 7, 15, 33}, true) == [1, 2, 5, 6, 7, 10, 15, 20, 30, 33, 40, 50]


@pytest.mark.parametrize("lastmod", [now, stuck])
def test_a_lastmod_that_lies_makes_no_difference(lastmod):
    changes = {1, 2, 3, 25, 26, 27}
    assert asked_in(changes, lastmod) == asked_in(changes)


def test_a_lastmod_that_stops_moving_loses_its_trust():
    asked = asked_in(range(60), lambda look, version: true(look, min(version, 3)))
    assert asked == [1, 2, 3, *range(10, 60)]


def test_a_bare_date_does_not_hide_the_changes_of_its_day():
    asked = asked_in({1, 2, 3, 4}, lambda look, version: f"2026-01-0{min(look, 3) + 1}")
    assert asked[:4] == [1, 2, 3, 4]
