import pytest

from streamspider.fetch.cookies import MAX_COOKIES, MAX_JAR_BYTES, CookieJar


@pytest.mark.parametrize(
    ("line", "url", "sent"),
    [
        ("a=\xe6", "http://www.shop.co.uk/dir/x", "a=\xe6"),
        ("a=1", "http://www.shop.co.uk/directory", ""),
        ("a=1; Path=/", "http://sub.www.shop.co.uk/", ""),
        ("a=1; path=/; DOMAIN=.shop.co.uk", "http://shop.co.uk/", "a=1"),
        ("a=1; Domain=co.uk", "http://www.shop.co.uk/dir/", ""),
        ("a=1; Domain=other.co.uk", "http://other.co.uk/dir/", ""),
        ("a=1; Secure", "http://www.shop.co.uk/dir/", ""),
        ("a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "http://www.shop.co.uk/dir/", ""),
        ("a=1; Expires=never", "http://www.shop.co.uk/dir/", "a=1"),
        ("a=1\r\nX: y", "http://www.shop.co.uk/dir/", ""),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(line, url, sent):
    jar = CookieJar()
    jar.update("https://www.shop.co.uk/dir/page", [line])
    assert jar.dump().isascii()
    assert CookieJar(jar.dump()).header(url) == sent


def test_cookies_are_replaced_and_deleted():
    jar = CookieJar()
    jar.update("http://a.test/", ["a=1", "a=2"])
    assert jar.header("http://a.test/") == "a=2"
    jar.update("http://a.test/", ["a=; Max-Age=0"])
    assert jar.dump() == ""


@pytest.mark.parametrize("value", ["1", "x" * 4000])
def test_a_jar_is_bounded_and_keeps_the_newest(value):
    jar = CookieJar()
    jar.update("http://a.test/", [f"c{number}={value}" for number in range(300)])
    header = jar.header("http://a.test/")
    assert header.count("=") <= MAX_COOKIES and len(header) <= MAX_JAR_BYTES
    assert "c299=" in header
