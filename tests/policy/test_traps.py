import time

import pytest

from streamspider.policy.traps import trap_reason

YEAR = time.gmtime().tm_year


@pytest.mark.parametrize(
    "path",
    [
        "/img/img/img/img/",
        "/ab/cd" * 4,
        "".join(f"/s{number}" for number in range(25)),
        "/p?x=1&x=1&x=1",
        "/p?" + "&".join(f"f{number}=1" for number in range(65)),
        "/login?next=%252525252F",
        f"/calendar/{YEAR + 4}/1",
        f"/calendar?year={YEAR - 21}&month=3",
        f"/cal?y={YEAR + 4}&m=1",
        f"/events/{YEAR + 6}-01-15/",
        f"/day?date={YEAR + 6}0115",
        "/archive/1849/05/",
    ],
)
def test_an_endless_family_of_addresses_is_a_trap(path):
    assert trap_reason("http://a.test" + path)


@pytest.mark.parametrize(
    "path",
    [
        *("/news/2050.html", "/thread/2050/10", "/item/4512-03-12", "/p?id=20991231"),
        *("/2011/11/11/11/11/x", "/list/0/0/0/0/0/0", "/en/docs/en/docs/", "/archive/1925/05/03/"),
        *("/calendar?year=2568", "/calendar/event/4512", "/p?a[]=1&a[]=2&a[]=3", "/local/1999/05"),
        f"/calendar/{YEAR + 1}/05",
    ],
)
def test_ordinary_addresses_are_not_traps(path):
    assert trap_reason("http://a.test" + path) is None
