from datetime import UTC, datetime

import pytest

from streamspider.config.schedule import parse_duration, parse_schedule

NOON = datetime(2025, 3, 5, 12, tzinfo=UTC).timestamp()  # a Wednesday


@pytest.mark.parametrize(
    ("text", "zone", "following"),
    [
        ("15m", "", "2025-03-05 12:15"),
        ("1 Day 2 hours 30 min", "", "2025-03-06 14:30"),
        ("0 12 * * *", "", "2025-03-06 12:00"),
        ("0 6 1 jan *", "", "2026-01-01 06:00"),
        ("30 6 * * mon-tue", "", "2025-03-10 06:30"),
        ("0 6 * * *", "Asia/Shanghai", "2025-03-05 22:00"),
        ("0 6 * * *", "+05:30", "2025-03-06 00:30"),
    ],
)
def test_a_schedule_gives_the_next_round(text, zone, following):
    moment = datetime.fromtimestamp(parse_schedule(text, zone).after(NOON), UTC)
    assert f"{moment:%Y-%m-%d %H:%M}" == following


@pytest.mark.parametrize(
    "text", ["", "15", "-1h", "0s", "nan s", "61 * * * *", "0 0 30 2 *", "* * *"]
)
def test_a_wrong_schedule_is_refused(text):
    with pytest.raises(ValueError, match=r"is not|shorter"):
        parse_schedule(text)


def test_durations_add_up_and_have_a_limit():
    assert parse_duration(" 1h30M ") == 5400
    with pytest.raises(ValueError, match="200 years"):
        parse_duration("999999999y")
