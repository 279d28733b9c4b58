"""What a spider declares, and what becomes of each request that it makes."""

import textwrap

import pytest

from streamspider import InputError, Seed, Spider
from tests.support.crawling import links
from tests.support.shared import ROOT
from tests.support.tasks import command, wait_until_archived
from tests.support.webserver import Answer, Reset

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
EVERY_LINK = """
@spider.stage
def page(response):
    yield {"url": response.url}
    yield from response.follow_all(response.css("a, img"))
"""


@pytest.fixture
def start(rig, tmp_path):
    def start(code, declared="", **worker):
        head = f'from streamspider import *\nspider = Spider("own", {declared})\n'
        (tmp_path / "own.py").write_text(head + textwrap.dedent(code))
        return rig.start(files=[tmp_path / "own.py"], **worker)

    return start


def fields(rig, task, name):
    return sorted(item.fields[name] for item in rig.client.items(task.id))


def test_a_stage_runs_on_a_file_that_it_has_followed(start, site):
    image = site.page("/a.png", PNG, content_type="image/png")
    rig = start(EVERY_LINK)
    task = rig.crawl(site.page("/", '<img src="/a.png">'), spider="own")
    assert fields(rig, task, "url") == [site.url(), image]


def test_each_request_that_is_left_out_is_counted_with_its_reason(start, new_site):
    site, cdn = new_site(), new_site()
    site.page("/a.zip", b"PK", content_type="application/zip")
    site.page("/away", "", 302, {"Location": cdn.url("/landing")})
    site.page("/deep", links("/deeper"))
    seed = site.page("/", links(cdn.url("/a.png"), "/a.zip", "/away", "/deep", "/private"))
    rig = start(EVERY_LINK)
    task = rig.crawl(seed, spider="own", download="video/*", max_depth=1, exclude="private")
    assert cdn.visits == []
    shown = command("task", "show", task.id, *rig.flags).out
    assert sorted(line[28:] for line in shown.splitlines() if "1 x a request was left" in line) == [
        "--download does not take this file (application/*)",
        "--include or --exclude leaves it out",
        "it is more than 1 links from a seed",
        'it is outside the scope "site"; offsite=True or response.download would fetch it',
        'it redirects, and it is outside the scope "site"',
    ]
    why = command("why", site.url("/a.zip"), *rig.flags).out
    assert "its body was left out, as --download does not take application/zip" in why


def test_a_file_of_a_declared_type_may_be_on_another_site(start, new_site):
    site, cdn = new_site(), new_site()
    cdn.page("/a.png", "", 302, {"Location": "/b"})
    image = cdn.page("/b", PNG, content_type="image/png")
    seed = site.page("/", links(cdn.url("/a.png"), cdn.url("/about.html"), cdn.url("/a.pdf")))
    rig = start(EVERY_LINK, 'download="image/*"')
    assert fields(rig, rig.crawl(seed, spider="own"), "url") == [seed, image]
    assert cdn.paths() == ["/robots.txt", "/a.png", "/b"]


def test_a_download_is_stored_and_runs_no_stage(start, new_site):
    site, cdn = new_site(), new_site()
    image = cdn.page("/7f3a", PNG, content_type="image/png")
    rig = start("""
        @spider.stage
        def page(response):
            yield {"url": response.url}
            yield response.download(response.css("img"), meta={"sku": 7})
    """)
    task = rig.crawl(site.page("/", f'<img src="{image}">'), spider="own", no_body=True)
    [stored] = (page for page in rig.client.pages(task.id, bodies=True) if page.url == image)
    assert (stored.body, stored.meta, task.items) == (PNG, {"sku": 7}, 1)

    cdn.page("/7f3a", "<h1>No such image</h1>")
    task = rig.crawl(site.url(), spider="own", max_depth=0)
    assert rig.pages(task)[image].error == "a web page came in place of the file"


def test_declared_options_hold_until_the_user_gives_others(start, new_site):
    site, other = new_site(), new_site()
    seed = site.page("/", links("/2", other.page("/", "")))
    site.page("/2", "")
    rig = start(EVERY_LINK, 'delay=0.2, scope="any", headers={"X-Key": "k", "X-Lang": "en"}')
    assert rig.wait(rig.client.submit([seed], spider="own")).items == 3
    assert 0.199 <= site.shortest_gap() < 0.9
    assert [one.headers["X-Key"] for one in site.visits[1:]] == ["k", "k"]

    site.visits.clear()
    flags = "--scope", "site", "--delay", "1", "--header", "x-lang: de"  # two are the defaults
    submitted = command("submit", seed, "--spider", "own", *flags, *rig.flags)
    assert rig.wait(submitted.out.strip()).items == 2
    assert site.shortest_gap() >= 0.999
    assert [site.visits[-1].headers.get_all(one) for one in ("X-Key", "X-Lang")] == [["k"], ["de"]]


@pytest.mark.parametrize(
    ("declared", "error"),
    [
        ({"delay": "slow"}, "^delay: 'slow' is not a number"),
        ({"scope": "world"}, "^scope: 'world' is not one of"),
        ({"headers": {"X": "a\nb"}}, "^header: write a header on one line"),
        ({"download": "png"}, "^download: 'png' is not a media type"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(declared, error):
    with pytest.raises(InputError, match=error):
        Spider("own", **declared)


def test_an_errback_gets_each_failure_once_and_may_ask_for_another_page(start, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.page("/gone", "<h1>Sold out</h1>", 404)
    site.page("/500", "", 500)
    site.route("/reset", lambda visit: Reset())
    site.page("/loop", "", 302, {"Location": "/loop"})
    site.page("/spare", "")
    rig = start("""
        @spider.stage
        def page(response):
            yield {"seen": [response.url.rpartition("/")[2], response.status, "", {}]}
            yield from response.follow_all(response.css("a"), errback=lost, context={"n": 1})

        @spider.stage
        def lost(response):
            assert response.error
            name, text = response.url.rpartition("/")[2], response.css("h1").text or ""
            yield {"seen": [name, response.status, text, response.context]}
            yield response.follow("/spare")
    """)
    seed = site.page("/", links("/gone", "/500", "/reset", "/private", "/loop"))
    task = rig.crawl(seed, spider="own", retries=1)
    assert fields(rig, task, "seen") == [
        ["", 200, "", {}],
        ["500", 500, "", {"n": 1}],
        ["gone", 404, "Sold out", {"n": 1}],
        ["loop", 302, "", {"n": 1}],
        ["private", None, "", {"n": 1}],
        ["reset", None, "", {"n": 1}],
        ["spare", 200, "", {}],
    ]
    assert (task.items, task.failed, task.skipped, site.count("/500")) == (7, 4, 1, 2)


def test_an_errback_that_is_no_stage_or_that_raises_is_told(start, site):
    rig = start("""
        def forgotten(response): ...

        @spider.stage(errors=True)
        def page(response):
            yield response.follow("/", errback=forgotten) if response.status == 200 else 1 / 0
    """)
    pages = rig.pages(rig.crawl(site.page("/", ""), site.url("/gone"), spider="own"))
    assert 'the errback "forgotten" is no stage' in pages[site.url()].error
    error = pages[site.url("/gone")].error
    assert error.startswith("ZeroDivisionError") and error.endswith("handling: HTTP 404")


@pytest.mark.parametrize("no_cookies", [False, True])
def test_cookies_are_sent_to_their_own_site_only(start, new_site, no_cookies):
    site, other = new_site(), new_site()
    site.route("/price", lambda visit: Answer(visit.headers["Cookie"]))
    site.page("/away", "", 302, {"Location": other.page("/", "")})
    rig = start("""
        @spider.start
        def start(seed):
            for currency in "EUR", "USD":
                yield spider.request(seed.url + "price", cookies={"currency": currency})
            yield spider.request(seed.url + "away", cookies={"currency": "CHF"})

        @spider.stage
        def page(response):
            yield {"said": response.text}
    """)
    task = rig.crawl(site.url(), spider="own", no_cookies=no_cookies)
    assert fields(rig, task, "said") == ["", "currency=EUR", "currency=USD"]
    assert {visit.headers["Cookie"] for visit in other.visits} == {None}


def test_the_audit_finds_broken_links_here_and_elsewhere(rig, new_site):
    site, other = new_site(), new_site()
    site.page("/a.png", PNG, content_type="image/png")
    site.page("/moved", "", 301, {"Location": "/gone"})
    site.page("/renamed", "", 301, {"Location": "/gone"})
    outside = other.page("/", links("/not-ours"))
    broken = site.url("/moved"), site.url("/renamed"), other.url("/gone")
    guide = site.page("/guide", links("/", *broken) + '<img src="/b.png">')
    seed = site.page("/", links("/guide", outside, "mailto:a@b.test") + '<img src="/a.png">')
    task = rig.start(files=[ROOT / "examples/broken_links.py"]).crawl(seed, spider="broken_links")
    found = [item.fields for item in rig.client.items(task.id)]
    assert sorted(found, key=lambda one: one["link"]) == [
        {"link": link, "status": 404, "error": "HTTP 404", "found_on": guide}
        for link in (site.url("/b.png"), *broken)
    ]
    assert "/not-ours" not in other.paths()


def test_a_download_that_is_redirected_to_a_page_fails(start, site):
    site.page("/a.png", "", 302, {"Location": site.page("/sorry.html", "<h1>Not found</h1>")})
    rig = start("""
        @spider.stage
        def page(response):
            yield response.download("/a.png")
    """)
    task = rig.crawl(site.page("/", ""), spider="own")
    assert rig.pages(task)[site.url("/sorry.html")].error == "a web page came in place of the file"


def test_a_link_that_cannot_be_fetched_is_counted_but_a_mail_address_is_not(start, site):
    rig = start(EVERY_LINK)
    hrefs = "ftp://127.3.0.1/a.pdf", "htp://typo", "mailto:a@b.test", "javascript:void(0)", ""
    task = rig.crawl(site.page("/", links(*hrefs)), spider="own")
    shown = command("task", "show", task.id, *rig.flags).out
    assert "2 x a request was left out: its URL is no http(s) address" in shown


@pytest.mark.parametrize("header", ["X-Version", "Authorization"])
def test_a_retry_takes_what_the_mended_spider_declares(start, site, header):
    site.route("/", lambda visit: Answer("", 200 if visit.headers[header] == "new" else 404))
    rig = start(EVERY_LINK, f'scope="domain", headers={{"{header}": "old", "X-Lang": "en"}}')
    task = rig.crawl(site.url(), spider="own", headers=["X-Lang: de"])
    rig.stop()
    start(EVERY_LINK, f'scope="prefix", headers={{"{header}": "new", "X-Lang": "en"}}')
    retry = rig.wait(rig.client.retry(task.id))
    assert (task.failed, retry.items, site.visits[-1].headers["X-Lang"]) == (1, 1, "de")
    wait_until_archived(rig, retry.id)
    assert rig.client._backend.store.task_options(retry.id)["scope"] == "prefix"


def test_a_page_that_a_redirect_has_reached_while_it_waited_for_a_retry_counts_once(start, site):
    site.page("/old", "", 301, {"Location": "/tea"})
    site.route("/tea", lambda visit: Answer("", 500 if site.count("/tea") < 2 else 200))
    rig = start(EVERY_LINK, patience=60)  # so that the retry waits longer than the redirect
    task = rig.crawl(site.page("/", links("/tea", "/old")), spider="own")
    assert (task.fetched, task.items, site.count("/tea")) == (3, 2, 2)


@pytest.mark.parametrize("has_session", [False, True])
def test_each_request_has_its_own_cookies_also_after_a_redirect(start, site, has_session):
    site.page("/", "", headers={"Set-Cookie": "currency=GBP"})
    site.page("/old", "", 302, {"Location": "/price"})
    site.page("/swiss", "", 302, {"Location": "/price", "Set-Cookie": "currency=CHF"})
    site.route("/price", lambda visit: Answer(visit.headers["Cookie"]))
    rig = start(f"""
        import requests
        if {has_session}:
            spider.session(lambda: requests.Session())

        @spider.stage
        def page(response):
            if response.text:
                yield {{"said": response.text}}
            for currency in response.meta.get("ask", "").split():
                link, cookies = response.meta["at"], {{"currency": currency}}
                yield response.follow(link, cookies=cookies, meta={{"ask": ""}})
    """)
    for path, ask, said in ("/old", "EUR USD", ["EUR", "USD"]), ("/swiss", "EUR", ["CHF"]):
        task = rig.crawl(Seed(site.url(), meta={"at": path, "ask": ask}), spider="own")
        assert fields(rig, task, "said") == [f"currency={one}" for one in said]


def test_a_session_keeps_its_login_from_a_host_outside_the_scope(start, new_site):
    site, cdn = new_site(), new_site()
    image = cdn.page("/a.png", PNG, content_type="image/png")
    rig = start("""
        import requests

        @spider.session
        def log_in():
            session = requests.Session()
            session.auth, session.params = ("ann", "secret"), {"key": "k"}
            session.headers.update({"X-Token": "t", "User-Agent": "tea"})
            session.cookies.set("id", "7")
            session.cookies.set("signed", "s", domain="127.3.0.2")
            return session

        @spider.stage
        def page(response):
            yield response.download(response.css("img"))
    """)
    rig.crawl(site.page("/", f'<img src="{image}">'), spider="own")
    names = "Authorization", "X-Token", "User-Agent", "Cookie"

    def sent(server):
        return {tuple(visit.headers[name] for name in names) for visit in server.visits}

    assert sent(site) == {("Basic YW5uOnNlY3JldA==", "t", "tea", "id=7")}
    assert (sent(cdn), cdn.paths()) == (
        {(None, None, "tea", "signed=s")},
        ["/robots.txt", "/a.png"],
    )
