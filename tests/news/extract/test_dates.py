from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.news.extract.dates import Clock, date_in_url, find_date

NOW = datetime(2024, 3, 10, 18, 0, tzinfo=UTC)  # 02:00 on the 11th in China


def when(text, **clock):
    found = find_date(text, Clock(NOW, **clock))
    return found and found.when.isoformat()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-05T20:15:00+08:00", "2024-03-05T20:15:00+08:00"),
        ("2024-03-05T20:15:00.000Z", "2024-03-05T20:15:00+00:00"),
        ("at 2024-03-05T20:15:30.5-0500", "2024-03-05T20:15:30-05:00"),
        ("Tue, 05 Mar 2024 20:15:00 GMT", "2024-03-05T20:15:00+00:00"),
        ("Tue, 05 Mar 24 20:15:00 +0100", "2024-03-05T20:15:00+01:00"),
        ("Tue, 05 Mar 2024 20:15:00 GMT+8", "2024-03-05T20:15:00+08:00"),
        ("Tue Mar 05 20:15:00 CST 2024", "2024-03-05T20:15:00"),
        ("2024年03月05日20时15分", "2024-03-05T20:15:00"),
        ("2024 年 3 月 5 日", "2024-03-05T00:00:00"),
        ("2024年3月5日晚8：15", "2024-03-05T20:15:00"),
        ("２０２４年３月５日 星期二 下午3点", "2024-03-05T15:00:00"),
        ("北京时间2024年3月5日 凌晨12:05", "2024-03-05T00:05:00+08:00"),
        ("发布时间：2024/3/5 8:15 来源：晨报", "2024-03-05T08:15:00"),
        ("2024-03-0520:15", "2024-03-05T20:15:00"),
        ("March 5th, 2024 at 12:15 a.m. EST", "2024-03-05T00:15:00-05:00"),
        ("8:15 PM ET, Tue July 2, 2019", "2019-07-02T20:15:00-04:00"),
        ("5. März 2024, 20.15 Uhr", "2024-03-05T20:15:00"),
        ("5 mars 2024 à 20h15", "2024-03-05T20:15:00"),
        ("05.03.2024", "2024-03-05T00:00:00"),
        ("25/03/2023", "2023-03-25T00:00:00"),
        ("20240305", "2024-03-05T00:00:00"),
        ("1709640900000", "2024-03-05T12:15:00+00:00"),
        ("3小时前", "2024-03-10T15:00:00+00:00"),
        ("半小时前", "2024-03-10T17:30:00+00:00"),
        ("刚刚", "2024-03-10T18:00:00+00:00"),
        ("an hour ago", "2024-03-10T17:00:00+00:00"),
        ("2 days ago", "2024-03-08T18:00:00+00:00"),
        ("Yesterday", "2024-03-09T00:00:00"),
        ("昨天 08:30", "2024-03-10T08:30:00"),
        ("03-05 20:15", "2024-03-05T20:15:00"),
        ("12月31日 23:00", "2023-12-31T23:00:00"),
        ("Dec 31", "2023-12-31T00:00:00"),
    ],
)
def test_dates_are_read_as_sites_write_them(text, expected):
    assert when(text) == expected


@pytest.mark.parametrize(
    "text",
    ["", "soon", "2024", "20:15", "2024-02-31", "0000-00-00 00:00:00", "03/05/2024", "v1.2.3"],
)
def test_what_is_no_date_or_is_ambiguous_is_unknown(text):
    assert when(text) is None


def test_the_sites_order_settles_day_and_month():
    assert when("03/05/2024", order="dmy") == "2024-05-03T00:00:00"
    assert when("03/05/2024", order="mdy") == "2024-03-05T00:00:00"


def test_the_sites_zone_applies_only_where_none_is_stated():
    zone = ZoneInfo("Asia/Shanghai")
    assert when("2024-03-05 07:30", zone=zone) == "2024-03-05T07:30:00+08:00"
    assert when("2024-03-05 07:30Z", zone=zone) == "2024-03-05T07:30:00+00:00"
    assert when("yesterday 9:00", zone=zone) == "2024-03-10T09:00:00+08:00"


@pytest.mark.parametrize("path", ["2024/03/05/a", "2024-03/05/c_1.htm", "gn/t20240305_15.htm"])
def test_an_address_can_give_the_day(path):
    assert date_in_url(f"http://a.test/{path}", Clock(NOW)).when == datetime(2024, 3, 5)


PIECES = [
    "2024",
    "99",
    "3",
    "0",
    "-",
    "/",
    ":",
    " ",
    "年",
    "月",
    "日",
    "天前",
    "pm",
    "+",
    "Mar",
    "T",
    "٣",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_date_from_that_text_or_none(text):
    found = find_date(text, Clock(NOW))
    assert found is None or found.raw in " ".join(text.split())
