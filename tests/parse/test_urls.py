import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.errors import InputError
from streamspider.parse import urls
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import MAX_URL_LENGTH, normalize, redirect_target, seed_url

BASE = "http://a.test/dir/page"
TOKEN = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("\n http://a.test/x\n", "http://a.test/x"),
        ("/x?p=2#top", "http://a.test/x?p=2"),
        ("HTTP://A.Test.:80/a/../x?", "http://a.test/x"),
        ("http://bücher.test/", "http://xn--bcher-kva.test/"),
        ("http://my_blog.a.test", "http://my_blog.a.test/"),
        ("http://ab--1.a.test", "http://ab--1.a.test/"),
        ("/%7euser/%e6%96%b0/%2f", "http://a.test/~user/%E6%96%B0/%2F"),
        ("/s?q=%u4E2D&r=100%", "http://a.test/s?q=%u4E2D&r=100%"),
        ("/s?b=1&a=2&b=&c", "http://a.test/s?b=1&a=2&b=&c"),
        ("/s?utm_source=x&id=1&fbclid=2&gclid", "http://a.test/s?id=1"),
        ("/s?spmode=1&_gallery=2", "http://a.test/s?spmode=1&_gallery=2"),
        (f"/s;JSESSIONID=A1.n2?PHPSESSID=x&sid={TOKEN}", "http://a.test/s"),
        ("/(S(lit3py55t21z5v55vlm25s55))/x.aspx", "http://a.test/x.aspx"),
        ("/story?sid=1234&session_id=7", "http://a.test/story?sid=1234&session_id=7"),
    ],
)
def test_a_link_has_one_spelling(href, expected):
    assert normalize(href, BASE) == expected


@pytest.mark.parametrize(
    "href",
    [
        *("mailto:a@b.test", "javascript:go()", "ftp://a.test/", "http://", "http://[x"),
        *("http://a..test/", "http://./", "http://{{host}}/", "http://a.test:99999/", "/\ud800"),
        pytest.param("//" + "".join(map(chr, range(0x4E00, 0x9000))), id="long-host"),
        pytest.param("/" + "x" * MAX_URL_LENGTH, id="long"),
        pytest.param("/" + ";jsession" * 600 + "id=;" * 6000, id="long-session"),
    ],
)
def test_what_cannot_be_crawled_gives_none(href):
    assert normalize(href, BASE) is None


PIECES = [
    *"/?&=%#.;:@\\ \t[]2e6aé新\x00\x7f",
    *("%2e", "%36", "%25", "%75tm_a", ";jsessionid=1", "//", "..", "http://", "(S(", "xn--"),
]


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_normalised_url_is_plain_ascii_and_stays_as_it_is(href):
    url = normalize(href, BASE)
    if url is not None:
        assert all("!" <= character <= "~" for character in url)
        assert normalize(url) == url
        assert urls.origin_of(url) + urls.path_of(url) == urls.without_credentials(url)


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("/\xe6\x96\xb0\xe9\x97\xbb/", "http://a.test/%E6%96%B0%E9%97%BB/"),
        ("/\xd0\xc2?q=\xce\xa0", "http://a.test/%D0%C2?q=%CE%A0"),
        ("/%E6%96%B0#x", "http://a.test/%E6%96%B0"),
        ("/dir/page", BASE),
        ("/login;jsessionid=1?utm_source=x", "http://a.test/login;jsessionid=1"),
        ("page?utm_source=x", BASE + "?utm_source=x"),
        ("/dir/%70age", "http://a.test/dir/%70age"),
        ("", None),
        ("app://open", None),
    ],
)
def test_a_redirect_goes_where_the_server_means(location, expected):
    assert redirect_target(location, BASE) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (" b.test ", "https://b.test/"),
        ("B.test/x?u=http://c.test", "https://b.test/x?u=http://c.test"),
        ("b.test:443", "https://b.test/"),
        ("b.test:8080/x", "http://b.test:8080/x"),
        ("localhost", "http://localhost/"),
        ("127.0.0.1:81", "http://127.0.0.1:81/"),
        ("[::1]", "http://[::1]/"),
        ("例子.中国", "https://xn--fsqu00a.xn--fiqs8s/"),
    ],
)
def test_a_bare_host_gets_a_scheme(typed, expected):
    assert seed_url(typed) == expected


@pytest.mark.parametrize(
    "typed", ["htp://a.test", "http://", "hello", "1.5", "me@a.test", "a b.test", "", "http//a.b"]
)
def test_a_mistyped_seed_is_refused(typed):
    with pytest.raises(InputError) as error:
        seed_url(typed)
    assert str(error.value) == f'"{typed}" is not an http(s) address'


@pytest.mark.parametrize("secret", ["hunter2", "hun/ter2", "hun@ter2", "hun ter2" * 100])
def test_a_refusal_shows_neither_passwords_nor_control_characters(secret):
    with pytest.raises(InputError) as error:
        seed_url(f"htp://me:{secret}@a.test/\x1b[2J")
    assert str(error.value) == '"htp://a.test/?[2J" is not an http(s) address'


def test_the_parts_of_a_url():
    url = "http://me:pw@[::1]:81/a@b?c=/d"
    assert urls.origin_of(url) == "http://[::1]:81"
    assert urls.host_of(url) == "[::1]"
    assert urls.path_of(url) == "/a@b?c=/d"
    assert urls.host_of("https://a.test:81/@x") == "a.test"
    assert urls.without_credentials("http://a/@x") == "http://a/@x"


@pytest.mark.parametrize(
    ("host", "domain", "suffix"),
    [
        ("item.jd.com", "jd.com", ""),
        ("news.sina.com.cn", "sina.com.cn", ""),
        ("www.me.blogspot.com", "me.blogspot.com", "blogspot.com"),
        ("x.y.a.test", "a.test", ""),
        ("127.0.0.9", "127.0.0.9", ""),
        ("[::1]", "[::1]", ""),
        ("localhost", "localhost", ""),
    ],
)
def test_hosts_are_grouped_by_owner(host, domain, suffix):
    assert (top_domain(host), shared_suffix(host)) == (domain, suffix)


@pytest.mark.parametrize("typed", ["http://a.test/ http://b.test/", "http://a.test/x\tShop"])
def test_several_values_are_not_joined_into_one_address(typed):
    with pytest.raises(InputError, match="more than one"):
        seed_url(typed)


@pytest.mark.parametrize(
    ("href", "path"),
    [("/d/.a/../private/x?q=/../", "/d/private/x?q=/../"), ("/d/.a/./x", "/d/.a/x")],
)
def test_dot_segments_after_a_hidden_folder_are_resolved(href, path):
    assert normalize("http://a.test" + href) == normalize(href, BASE) == "http://a.test" + path
