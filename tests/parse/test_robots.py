import pytest

from streamspider.parse.robots import MAX_ROBOTS_BYTES, Robots


def parse(text):
    return Robots.parse(text.encode() if isinstance(text, str) else text, "MyBot/1.0 (+contact)")


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        (b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /", "/x", False),
        ("User-agent: *\rDisallow: /", "/x", False),
        ("User-agent: bot\nDisallow: /", "/x", True),
        ("User-agent: my\nDisallow: /", "/x", True),
        ("User-agent: contact\nDisallow: /", "/x", True),
        ("USER-AGENT: mybot/2 # us\nDisallow: /", "/x", False),
        ("User-agent: *\nDisallow: /\nUser-agent: mybot\nDisallow:", "/x", True),
        ("User-agent: mybot\nDisallow: /a\nUser-agent: mybot\nDisallow: /x", "/x", False),
        ("User-agent: *\nCrawl-delay: 5\nUser-agent: bad\nDisallow: /", "/x", False),
        (
            "User-agent: *\nDisallow: /foo?baz=https://foo.bar",
            "/foo?baz=https%3A%2F%2Ffoo.bar",
            False,
        ),
        (
            "User-agent: *\nDisallow: /foo?baz=https%3a%2f%2ffoo.bar",
            "/foo?baz=https://foo.bar",
            False,
        ),
        ("User-agent: *\nDisallow: /*to=%2Fa", "/x?to=%2Fa", False),
        ("User-agent: *\nDisallow: /*%2F", "/a/b", True),
        ("User-agent: *\nDisallow: /a/b", "/a%2Fb", True),
        ("User-agent: *\nDisallow: /\nAllow: /*/page=*/$", "/n/page=2/", True),
        ("User-agent: *\nDisallow: /\nAllow: /*/page=*/$", "/n/other", False),
        ("User-agent: *\nDisallow: /新", "/%E6%96%B0", False),
        ("User-agent: *\nDisallow: /*?q=", "/s?q=1", False),
        ("<html><body>Not found</body></html>", "/x", True),
    ],
)
def test_the_rules_for_our_name_decide(text, path, allowed):
    assert parse(text).allows("http://a.test" + path) == allowed


@pytest.mark.parametrize(
    ("value", "delay"),
    [("301", 301), ("0.5", 0.5), ("86400", 86400), ("-1", 0), ("nan", 0), ("1e999", 0), ("x", 0)],
)
def test_crawl_delay_is_reported_unless_it_is_nonsense(value, delay):
    assert parse(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == delay


def test_sitemaps_belong_to_no_group():
    robots = parse("Sitemap: http://a.test/1\nUser-agent: other\nsitemap: http://a.test/2")
    assert robots.sitemaps == ("http://a.test/1", "http://a.test/2")


def test_a_rule_cut_by_the_size_limit_is_dropped_whole():
    start, cut = "User-agent: *\nDisallow: /x\n", "\nAllow: /x"
    robots = parse(start + "#" * (MAX_ROBOTS_BYTES - len(start + cut)) + cut + "/only\n")
    assert not robots.allows("http://a.test/x")


def test_hostile_files_are_read_like_any_other():
    assert parse("User-agent: *\nDisallow: /" + "*a" * 999 + "b").allows("http://a/" + "a" * 7000)
    agents = "".join(f"User-agent: a{number}\n" for number in range(12_000))
    rules = "".join(f"Disallow: /{number}\n" for number in range(12_000))
    assert not parse(agents + "User-agent: mybot\n" + rules).allows("http://a.test/7")


def test_a_crawl_delay_is_for_the_agents_named_just_above_it():
    assert parse("User-agent: bad\nCrawl-delay: 900\nUser-agent: *\nDisallow: /x").crawl_delay == 0
    assert parse("User-agent: *\nCrawl-delay: 2\nUser-agent: bad\nCrawl-delay: 9").crawl_delay == 2
