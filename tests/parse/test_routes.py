"""Routes such as `#/guide`, which are pages of their own only when rendering."""

import pytest

from streamspider.config.settings import TaskOptions
from streamspider.extract.copies import canonical_of
from streamspider.model import Entry, HttpResponse, Request
from streamspider.parse.html import parse_html
from streamspider.parse.links import LinkFinder
from streamspider.parse.robots import Robots
from streamspider.parse.urls import seed_url
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.redirects import follow_response
from streamspider.policy.scope import seed_marks

HOME = "https://a.test/"


def found(*hrefs, url=HOME, routes=True, more=""):
    page = more + "".join(f'<a href="{href}">link</a>' for href in hrefs)
    links = LinkFinder(routes=routes).find(parse_html(page.encode(), "text/html"), url)
    return [one.removeprefix(HOME) for one in links.high + links.low]


@pytest.mark.parametrize(
    ("written", "route"),
    [
        ("#/guide", "#/guide"),
        ("#!/guide", "#!/guide"),
        ("#!guide", "#!guide"),
        ("#/list?page=2", "#/list?page=2"),
        ("#/item?id=7&utm_source=x", "#/item?id=7"),
        ("#/guide#setup", "#/guide"),
        ("#/thé vert ", "#/th%C3%A9%20vert"),
        ("#/%7eann", "#/~ann"),
        *((anchor, "") for anchor in ("#/", "#!", "#!/", "#/?", "#section", "#")),
    ],
)
def test_a_route_has_one_spelling_as_a_seed_and_as_a_link(written, route):
    assert seed_url(HOME + written, routes=True) == HOME + route
    assert found("/" + written) == [route]
    assert seed_url(HOME + written) == HOME


def test_tasks_that_render_and_those_that_do_not_each_get_their_own_links():
    hrefs = "/app#/a", f"{HOME}app#/b", "app#/c", "#/d"
    for _ in range(2):  # they share a cache
        assert found(*hrefs, routes=False) == ["app"]
        assert found(*hrefs) == ["app#/a", "app#/b", "app#/c", "#/d"]


def test_links_on_a_route_are_resolved_against_its_document():
    links = found("next.html", "#/b", "#top", "?x=1", url=f"{HOME}app/#/deep/er?q=/")
    assert links == ["app/next.html", "app/#/b", "app/?x=1"]


def test_id_is_an_anchor_only_for_docsify():
    hrefs = "#/guide?id=setup", "#/guide?id=usage", "#/?id=top"
    assert found(*hrefs, more='<script src="/docsify.min.js"></script>') == ["#/guide", ""]
    assert found(*hrefs) == list(hrefs)


def test_robots_txt_is_matched_without_the_route():
    robots = Robots.parse(b"User-agent: *\nDisallow: /*admin\nDisallow: /app$", "streamspider")
    assert robots.allows(f"{HOME}#/admin")
    assert not robots.allows(f"{HOME}app#/guide")


def test_scope_filters_and_traps_see_the_route():
    policy = LinkPolicy(TaskOptions(scope="prefix", exclude=("#/docs/old",)))
    marks, referrer = set(seed_marks(f"{HOME}#/docs/", "prefix")), Referrer.at(HOME, 0, None)
    routes = "#/docs/a", "#/shop", "#/docs/old", "#/docs/x/x/x/x/x/x"
    refusals = [policy.refusal(HOME + one, marks, referrer) for one in routes]
    assert [one and one.rule for one in refusals] == [None, "scope", "exclude", "trap"]


@pytest.mark.parametrize(
    ("asked", "location", "routes", "target"),
    [
        ("app#/a", "/app/", True, "app/#/a"),
        ("app#/a", "/app/#/login", True, "app/#/login"),
        ("app", "/app/#/home", True, "app/#/home"),
        ("app", "/app/#/home", False, "app/"),
    ],
)
def test_a_redirect_treats_a_route_as_a_browser_does(asked, location, routes, target):
    response = HttpResponse(302, [("location", location)], b"", 0, 0)
    entry = follow_response(Entry(Request(HOME + asked)), response, routes)
    assert entry.request.url == HOME + target


def test_the_canonical_address_of_a_shell_is_not_that_of_its_routes():
    document = parse_html(b'<head><link rel="canonical" href="/app/">', "text/html")
    assert canonical_of(document, f"{HOME}app/#/a") is None
    assert canonical_of(document, f"{HOME}app/?x=1") == f"{HOME}app/"
