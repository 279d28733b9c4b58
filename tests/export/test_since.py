import time
from datetime import UTC, date, datetime, timedelta

import pytest

from streamspider import InputError
from streamspider.export.since import parse_since

NOW = datetime(2025, 3, 7, 20, 0, tzinfo=UTC)


@pytest.fixture(autouse=True)
def eight_hours_ahead():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "XXX-8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2025-03-05 20:00", ["2d", " 2 Days ago", "48H", timedelta(days=2), "2025-03-06 4:00"]),
        ("2025-03-05 20:00", ["2025-03-05t20:00z", "2025-03-05T21:00:00+01:00", "20250305T2000Z"]),
        ("2025-03-05 20:00", ["2025-03-05 20:00 utc", "Wed, 05 Mar 2025 20:00:00 GMT"]),
        ("2025-03-05 20:00", ["2025-03-05 22:00 UTC+2", "March 6, 2025 4am"]),
        ("2025-03-05 20:00", [datetime(2025, 3, 6, 4), NOW - timedelta(days=2)]),
        ("2025-03-04 16:00", ["2025-03-05", "2025/3/5", "5 march 2025", date(2025, 3, 5)]),
        ("2025-02-24 16:00", ["25.02.2025", "2/25/2025"]),
        ("2025-02-28 16:00", ["2025-03", "March 2025"]),
        ("2025-03-06 16:00", ["Yesterday", "friday", "last Friday", "7 March", "March 7th"]),
        ("2025-03-07 06:30", ["14:30", "2:30 PM", "yesterday 14:30", "Friday at 2:30pm"]),
        ("2025-03-07 19:00", ["an hour ago", "last hour", "3am", "today 3:00", "@1741374000"]),
        ("2025-03-07 16:00", ["today", "Saturday", "Mar 8"]),
        ("2025-02-28 16:00", ["last saturday"]),
        ("2025-02-28 20:00", ["last week", "a week ago", "last 7 days"]),
        ("2025-02-07 20:00", ["1 month ago", "last month"]),
        ("2024-12-29 16:00", ["Dec 30"]),
    ],
)
def test_times_are_read_as_people_type_them(expected, spellings):
    found = {f"{parse_since(one, NOW):%Y-%m-%d %H:%M%z}" for one in spellings}
    assert found == {f"{expected}+0000"}


def test_digits_alone_are_always_a_cursor():
    assert [parse_since(one, NOW) for one in ("0", " 2025 ", "20250305", 7)] == [
        0,
        2025,
        20250305,
        7,
    ]


@pytest.mark.parametrize(
    "given",
    [
        *("", "soon", "-1", -1, True, 1.5, "1.5", "1,234", "25:30", "March 45", "Feb 30", "march"),
        *("next monday", "monday 5", "last 5", "99999 months", "@" + "9" * 30, "March 00"),
        *("03/04/2025", "5/3/25", "2025-02-30", "2025-13-01", "2025-03-05 10:00 EST", "9" * 5000),
        *("0001-01-01", "2025.0", "-2025"),
    ],
)
def test_what_could_be_misread_is_refused(given):
    with pytest.raises(InputError, match="--since"):
        parse_since(given, NOW)
