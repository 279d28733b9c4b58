import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.errors import PageError
from streamspider.model import Entry, HttpResponse, Request
from streamspider.parse import hrefs
from streamspider.parse.html import MAX_TAGS, MAX_TITLE_LENGTH, decode_text, parse_html
from streamspider.parse.links import LinkFinder
from streamspider.parse.urls import normalize
from streamspider.spiders.pages import PagesHandler

A = "http://a.test"


def harvest(body, url=A + "/dir/page", content_type="text/html", headers=(), agent="streamspider"):
    reply = HttpResponse(200, [("content-type", content_type), *headers], b"", 0, 0)
    data = body.encode() if isinstance(body, str) else body
    return PagesHandler(agent).handle(Entry(Request(url)), reply, data)


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ('<a href="\n http://a.test/x\n">', ["/x"]),
        ('<a href="/x#top"><a href="/x#end"><a href="/x?p=2#top">', ["/x", "/x?p=2"]),
        ('<a href=x><base href="/b/"><base href="/c/">', ["/b/x"]),
        ('<base href="javascript:1"><a href=x>', ["/dir/x"]),
        ("<map><area href=/x></map><iframe src=/y></iframe>", ["/x", "/y"]),
        ("<frameset><frame src=/x></frameset>", ["/x"]),
        ("<template><base href=/b/><a href=/t></a></template><a href=x>", ["/dir/x"]),
        ("<div><template shadowrootmode=open><a href=/x></a></template>", ["/x"]),
        ("<!-- <a href=/c> --><script>'<a href=/s>'</script><textarea><a href=/t>", []),
        ('<a rel="external NoFollow" href=/x></a><a href=/y>', ["/y"]),
        ("<a rel=nofollow href=/x></a><a href=/x>", ["/x"]),
        ('<a href=#top><a href=""><a href=mailto:a@b><a href=" JavaScript:x">', []),
        ('<a href="/x?a=1&amp;copy=2&reg=3">', ["/x?a=1&copy=2&reg=3"]),
        (b'<meta charset=gbk><a href="/\xd0\xc2?q=\xd0\xc2">', ["/%E6%96%B0?q=%D0%C2"]),
        (b'<meta charset=latin1><a href="/?q=\xe9&#26032;">', ["/?q=%E9%26%2326032%3B"]),
        ('<meta charset=utf-8><a href="/新?q=新">', ["/%E6%96%B0?q=%E6%96%B0"]),
    ],
)
def test_links_are_resolved_as_a_browser_does(body, paths):
    assert harvest(body).low_links == [A + path for path in paths]


def test_one_href_is_resolved_for_each_page_that_has_it():
    body = '<a href=/x><a href=y><a href=//c.test/><a href="/\t/d.test/"><a href=?q>'
    harvest(body)
    assert harvest(body, "https://b.test:81/z/").low_links == [
        *("https://b.test:81/x", "https://b.test:81/z/y", "https://c.test/", "https://d.test/"),
        "https://b.test:81/z/?q",
    ]


def test_the_cache_of_links_is_bounded(monkeypatch):
    monkeypatch.setattr(hrefs, "_CACHE_BYTES", 10_000)
    found = harvest("".join(f"<a href=/bounded/{number}></a>" for number in range(1000)))
    assert len(found.low_links) == 1000
    assert len(hrefs._cache) < 50


@pytest.mark.parametrize(
    "link",
    [
        *("<link rel=next href=/n>", "<a rel='Next' href=/n>2</a>", "<a href=/n>下一页 &gt;</a>"),
        *("<a href=/n> Next <b>page</b> »</a>", "<a href=/l?page=2>2</a>", "<a href=/page/2/></a>"),
        "<a href=/n>2</a><a href=/n#list>Older posts</a>",
    ],
)
def test_pagination_goes_high(link):
    found = harvest(link + "<a href=/story?p=7>Next year's budget</a>")
    assert len(found.high_links) == 1
    assert found.low_links == [A + "/story?p=7"]


@pytest.mark.parametrize(
    ("meta", "header", "follows"),
    [
        ('name=ROBOTS content="noindex, NOFOLLOW"', "", False),
        ("name=robots content=none", "", False),
        ("name=mybot content=nofollow", "", False),
        ("name=otherbot content=nofollow", "", True),
        ('name=robots content="noindex, max-image-preview: none"', "", True),
        ("", "noindex,nofollow", False),
        ("", "MyBot: none", False),
        ("", "otherbot: noindex, nofollow", True),
        ("", "otherbot: noindex, mybot: nofollow", False),
        ("", "unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT, nofollow", False),
    ],
)
def test_robots_tags_are_obeyed(meta, header, follows):
    found = harvest(
        f"<meta {meta}><a href=/x>", headers=[("x-robots-tag", header)], agent="MyBot/1"
    )
    assert bool(found.low_links) == follows


REFRESH = '<meta http-equiv="Refresh" content="0; URL=\'../new\'">'


@pytest.mark.parametrize(
    ("body", "target"),
    [
        (REFRESH + "<p>Moved <a href=/new>here</a><script>" + "x" * 999 + "</script>", A + "/new"),
        (REFRESH + "<p>" + "A whole article. " * 50, None),
        (f"<noscript>{REFRESH}</noscript><p>" + "A whole article. " * 50, None),
        (f"<noscript>{REFRESH}</noscript><script>go()</script>", A + "/new"),
        ("<meta http-equiv=refresh content=30>", None),
        ("<meta http-equiv=refresh content='30; url='>", None),
    ],
)
def test_a_meta_refresh_is_followed_only_from_an_empty_page(body, target):
    assert harvest(body).refresh_to == target


def test_a_refresh_header_counts_as_a_meta_refresh():
    assert harvest("<p>Wait", headers=[("refresh", "1;url=/new")]).refresh_to == A + "/new"


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b'<meta charset="gb2312"><title>\xd0\xc2\xc2\x84', "text/html", "新聞"),
        (b'<meta charset="big5"><title>\xb7\x73\xbb\x44', "text/html", "新聞"),
        (b"\xef\xbb\xbf<title>caf\xc3\xa9", "text/html; charset=gbk", "café"),
        (b"<meta charset=utf-8><title>\xd0\xc2", 'text/html; Charset="GBK"', "新"),
        (b"<title>caf\xc3\xa9", "text/html; charset=nonsense", "café"),
        ("<title>😀 𠮷".encode("utf-16"), "text/html", "😀 𠮷"),
        (
            "<title>今天的新闻报道了经济发展的情况".encode("gbk"),
            "",
            "今天的新闻报道了经济发展的情况",
        ),
    ],
)
def test_pages_are_decoded_as_a_browser_does(body, content_type, text):
    assert harvest(body, content_type=content_type).title == text
    assert decode_text(body, content_type).endswith("<title>" + text)
    assert decode_text(body, content_type).startswith("<")


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("<title>\n a\xa0 &amp;\tb\x1b </title>", "a & b"),
        ("<title>a\x00b</title>", "a\ufffdb"),
        ("<svg><title>icon</title></svg>", None),
        ('<title> </title><meta property="og:title" content="Shared">', "Shared"),
        pytest.param("<title>" + "x" * 99_999, "x" * MAX_TITLE_LENGTH, id="long"),
    ],
)
def test_titles_are_one_readable_line(body, title):
    assert harvest(body).title == title


@pytest.mark.parametrize("content_type", ["application/json", "text/plain", "image/png"])
def test_other_types_have_no_links(content_type):
    assert not harvest("<a href=/x>", content_type=content_type).low_links


def test_a_page_with_50_000_links_gives_them_all():
    found = harvest("".join(f'<a href="t/{number}">{number}</a>' for number in range(50_000)))
    assert found.low_links == [f"{A}/dir/t/{number}" for number in range(50_000)]


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<table><td>", "<a href=/x>next<object>"])
def test_a_link_is_found_at_any_depth(tag):
    assert A + "/deep" in harvest(tag * 20_000 + "<a href=/deep>story").low_links


def test_a_page_with_too_many_tags_is_refused():
    with pytest.raises(PageError, match="more than 500,000 tags"):
        harvest("<p>" * (MAX_TAGS + 1))


@pytest.mark.parametrize(
    "body",
    [
        f"<base href=/{'x' * 7000}/>" + "".join(f"<a href={n}></a>" for n in range(9000)),
        f"<p><a href=/{'x' * 100_000}>" + "<p>x" * 9000,
    ],
    ids=["long base", "unclosed anchor"],
)
def test_a_small_page_that_multiplies_its_links_is_refused(body):
    with pytest.raises(PageError, match="links add up to more than"):
        harvest(body)


HREF_PIECES = [
    *"//.?#;%: \t\\aA1-",
    "..",
    "%2e",
    "%7e",
    "page/2",
    "http://",
    "b.test",
    ":80",
    "xn--",
]


@settings(derandomize=True, max_examples=2000, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(HREF_PIECES), min_size=1, max_size=8).map("".join),
    st.sampled_from([A + "//d/", A + "/d/p?q=/1", "https://u:p@b.test:81/%7ed;jsessionid=1/p"]),
)
def test_shortcuts_and_the_cache_agree_with_the_url_parser(href, base):
    url = None if href.startswith("#") else normalize(href, base)
    for _ in range(2):
        assert list(hrefs.Resolver(base, "UTF-8").urls([href])) == ([url] if url else [])


def test_a_link_that_is_too_long_on_this_origin_is_dropped():
    base = f"http://{'u' * 7970}@a.test/"
    for _ in range(2):
        assert harvest(f"<a href=/{'x' * 100}><a href=/y>", base).low_links == [base + "y"]


def test_an_href_that_the_parser_repeats_is_resolved_once(monkeypatch):
    resolved = []
    monkeypatch.setattr(hrefs, "normalize", lambda href, base: resolved.append(href) or A + "/?q")
    assert harvest('<p><a href="?%71">x' + "<p>x" * 1000).low_links == [A + "/?q"]
    assert resolved == ["?%71"]


@pytest.mark.parametrize("empty", ['<script src="a.js"/>', "<title />", '<textarea name="a/>"/>'])
def test_an_empty_element_of_xhtml_hides_no_link(empty):
    page = f'<?xml version="1.0" encoding="koi8-r"?><html>{empty}<a href="/я">a<br/></a></html>'
    document = parse_html(page.encode("koi8-r"), "application/xhtml+xml")
    assert LinkFinder().find(document, "http://a.test/").low == ["http://a.test/%D1%8F"]
