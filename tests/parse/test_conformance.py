"""Public test data, through the product's functions. See docs/performance.md#conformance."""

import base64
import csv
import gzip
import json

import can_ada

from streamspider.parse.domains import top_domain
from streamspider.parse.html import parse_html, title_of
from streamspider.parse.links import LinkFinder
from streamspider.parse.robots import Robots
from streamspider.parse.urls import host_of, normalize, resolve
from streamspider.policy.traps import trap_reason
from tests.support.shared import shared


def lines(name):
    return shared(f"conformance/{name}").read_text("utf-8").strip().split("\n")


def listed(misses):
    return {case for cases in misses.values() for case in cases}


ROBOTS_MISSES = {
    "RFC 9309 always allows /robots.txt": [
        "stress/327748/0/5",
        "stress/369883/0/5",
        "stress/369883/0/9",
        "stress/860237/0/9",
    ],
    "RFC 9309 compares paths in one percent-encoding": [
        "correctness/non-ascii-paths/1/1",
        "correctness/non-ascii-paths/2/1",
        "correctness/non-ascii-paths/3/0",
    ],
    "digits are part of a name: AB42bot is not AB": [
        "stress/369883/0/6",
        "stress/369883/0/7",
        "stress/369883/0/8",
    ],
    'a crawler called "Foo Bar" answers to its first word': ["correctness/user-agent-name/0/1"],
}


def test_robots_cases_of_google():
    cases = [json.loads(line) for line in lines("robots/cases.jsonl")]
    missed = {
        case["id"]
        for case in cases
        if Robots.parse(base64.b64decode(case["robots_b64"]), case["agent"]).allows(case["url"])
        != case["allowed"]
    }
    assert len(cases) == 400
    assert missed == listed(ROBOTS_MISSES)


URL_MISSES = {
    "can-ada refuses invalid Punycode": [
        "http://a.b.c.xn--pokxncvks",
        "http://10.0.0.xn--pokxncvks",
        "http://a.b.c.XN--pokxncvks",
        "http://a.b.c.Xn--pokxncvks",
        "http://10.0.0.XN--pokxncvks",
        "http://10.0.0.xN--pokxncvks",
        "https://xn--/",
    ],
    "no name server knows such a host": [
        "http://./",
        "http://../",
        "http://foo.09..",
        "http://!\"$&'()*+,-.;=_`{}~/",
    ],
}


def test_url_cases_of_the_web_platform():
    cases = [json.loads(line) for line in lines("urls/cases.jsonl")]
    missed = {
        case["input"]
        for case in cases
        if resolve(case["input"], case["base"]) != (case["href"] and case["href"].partition("#")[0])
    }
    assert len(cases) == 442
    assert missed == listed(URL_MISSES)


# By the number of the pair.
NORMALISER_MISSES = {
    "what a browser sends unescaped stays so": [26, 72, 75, 78, 79, 80, 81, 82, 83],
    "doubled slashes are kept": [57, 58, 59, 60, 61, 62],
    "not an absolute http(s) address": [65, 66, 67, 68, 87, 88, 89, 91, 92],
    "parameters keep their order and their empty values": [
        93,
        94,
        96,
        97,
        100,
        102,
        103,
        104,
        105,
        106,
        107,
    ],
}


def test_normaliser_pairs_of_crawler_commons():
    rows = [line for line in lines("urls/weirdToNormalizedUrls.csv") if line.strip()]
    pairs = [[cell.strip(" ") for cell in row] for row in csv.reader(rows) if row[0][0] != "#"]
    missed = {n for n, (given, expected) in enumerate(pairs, 1) if normalize(given) != expected}
    assert len(pairs) == 112
    assert missed == listed(NORMALISER_MISSES)


def test_public_suffix_cases():
    cases = [line.split() for line in lines("psl/tests.txt") if line and line[:2] != "//"]
    assert len(cases) == 78
    for host, domain in cases:
        url = normalize(f"http://{host}/")
        if host.startswith("."):
            assert url is None
        else:
            # A host without a registrable domain still needs a queue: it is its own.
            expected = can_ada.parse(f"http://{host if domain == 'null' else domain}").hostname
            assert top_domain(host_of(url)) == expected


def test_encoding_cases_of_html5lib():
    data = b"".join(shared(f"conformance/encoding/tests{n}.dat").read_bytes() for n in (1, 2))
    cases = [case.split(b"\n#encoding\n") for case in data.split(b"#data\n")[1:]]
    assert len(cases) == 81
    found = [parse_html(page, "text/html").encoding.lower() for page, _ in cases]
    assert found == [name.decode().strip().lower() for _, name in cases]


def test_real_pages_have_readable_titles_and_links_that_are_no_traps():
    paths = sorted(shared("conformance").glob("articles*/html/*.gz"))
    assert len(paths) == 106
    for path in paths:
        document = parse_html(gzip.decompress(path.read_bytes()), "text/html; charset=utf-8")
        title = title_of(document)
        assert title and not {"\ufffd", "\n", "Ã"} & set(title), path.name
        high, low, refresh_to, _ = LinkFinder().find(document, "http://a.test/news/1")
        assert refresh_to is None
        assert [url for url in high + low if trap_reason(url)] == []
