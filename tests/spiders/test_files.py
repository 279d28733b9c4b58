"""`--download` with the built-in spiders."""

import pytest

from streamspider.config.settings import TaskOptions
from streamspider.model import Seed
from streamspider.parse.embedded import embedded_files
from streamspider.parse.html import parse_html
from streamspider.spiders.files import NOT_A_FILE
from streamspider.submission import Submission
from tests.support.crawling import links
from tests.support.pdfs import pdf, words
from tests.support.webserver import Answer

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
TEXT = f"<h1>Tea</h1><p>{'Green tea is picked in spring, and dried at once. ' * 8}</p>"


@pytest.fixture
def cdn(new_site):
    return new_site()


def image(site, path, content_type="image/png"):
    return site.page(path, PNG + path.encode(), content_type=content_type)


def bodies(rig, task):
    return {page.url: page.body for page in rig.client.pages(task.id, bodies=True) if page.body}


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ("<img src=a.png><img src='data:image/gif,x'><img src=''><img src='#'>", "/d/a.png"),
        ("<base href=/b/><img src=' a b.png '>", "/b/a%20b.png"),
        ("<img srcset='/w_1,h_2/a 1x,/b 2x, /c, /d'>", "/w_1,h_2/a /b /c /d"),
        ("<img data-src=/a data-srcset='/b 2x' data-lazy=true><noscript><img src=/c>", "/a /b /c"),
        ("<picture><source srcset=/a><img src=/b></picture>", "/a /b"),
        ("<video poster=/a src=/b><source src=/c></video><audio src=/d></audio>", "/a /b /c /d"),
        ("<p style='background: URL( \"/a\" ), url(/b)' data-bg=/c>", "/a /b /c"),
        ("<meta property=og:image content=/a><object data=/b></object><embed src=/c>", "/a /b /c"),
        ("<template><img src=/a></template><img src='/{{x}}'><img src=/b width=1 height=1>", ""),
    ],
)
def test_the_files_of_a_page_are_found(html, paths):
    found = embedded_files(parse_html(html.encode(), "text/html"), "http://a.test/d/")
    assert sorted(found) == sorted(f"http://a.test{path}" for path in paths.split())


@pytest.mark.parametrize("spider", ["pages", "content", "news"])
def test_the_deepest_pages_get_their_files_from_any_host_and_each_once(rig, site, cdn, spider):
    logo, plain = image(cdn, "/logo.png"), image(cdn, "/i/7")
    untyped, moved = image(cdn, "/i/8", "binary/octet-stream"), image(cdn, "/real")
    paper = cdn.page("/paper.pdf", pdf(words("Prices")), content_type="application/pdf")
    site.route("/m.png", lambda visit: Answer(status=302, headers={"Location": moved}))
    site.page("/", f"{TEXT}<img src={logo}>{links('/a', logo, cdn.url('/page'))}")
    shown = "".join(f"<img src={url}>" for url in (logo, plain, untyped, "/m.png"))
    site.page("/a", f"{shown}<video src={cdn.url('/v')}></video>{links(paper, '/b', '/c.zip')}")
    task = rig.crawl(
        site.url("/"),
        spider=spider,
        max_depth=1,
        download=["image/*", "application/pdf"],
        no_body=True,
        headers="Authorization: Bearer secret",
    )
    assert set(bodies(rig, task)) == {logo, plain, untyped, moved, paper}
    assert " ".join(sorted(visit.path for visit in cdn.visits)) == (
        "/i/7 /i/8 /logo.png /paper.pdf /real /robots.txt"
    )
    assert {visit.headers["Authorization"] for visit in cdn.visits} == {None}
    assert site.count("/b") == site.count("/c.zip") == task.failed == 0


def test_without_download_no_file_is_asked_for(rig, site, cdn):
    site.page("/", f"<img src=/a.png>{links(cdn.url('/a.pdf'))}")
    assert rig.crawl(site.url("/")).fetched == 1


def test_a_page_at_a_files_address_is_crawled_only_inside_the_scope(rig, site, cdn):
    outside = cdn.page("/fake.png", TEXT + links("/more", site.url("/lure")) + "<img src=/x.png>")
    site.page("/", f"{TEXT}<img src={outside}><img src=/soft.png>{links('/File:Tea.png')}")
    site.page("/soft.png", TEXT + links("/lure"))
    site.page("/File:Tea.png", f"<h1>A cup</h1><img src={image(cdn, '/tea.png')}>")
    task = rig.crawl(site.url("/"), spider="content", download="*/*")
    pages = {site.url("/"), site.url("/File:Tea.png")}
    assert {item.url for item in rig.client.items(task.id)} == pages
    assert set(bodies(rig, task)) == {*pages, cdn.url("/tea.png")}
    assert (task.fetched, task.counts[NOT_A_FILE]) == (5, 2)


def test_a_link_without_an_ending_leads_to_a_file_by_its_redirect_or_its_markup(rig, site, cdn):
    signed, marked = image(cdn, "/o/1?name=a.png&sign=2"), image(cdn, "/o/2")
    site.route("/get", lambda visit: Answer(status=302, headers={"Location": signed}))
    site.route("/out", lambda visit: Answer(status=302, headers={"Location": cdn.url("/")}))
    share = cdn.url(f"/pin?media={site.url('/a.png')}")
    site.page("/", f"<a download href={marked}>Save</a>{links('/get', '/out', share)}")
    rig.crawl(site.url("/"), download="image/png")
    assert {cdn.url(visit.path) for visit in cdn.visits} == {signed, marked, cdn.url("/robots.txt")}


def test_robots_txt_and_exclude_hold_but_include_spares_what_a_page_shows(rig, site, cdn):
    cdn.page("/robots.txt", "User-agent: *\nDisallow: /no", content_type="text/plain")
    shown, forbidden, excluded, linked = (
        image(cdn, f"/{one}.png") for one in ("a", "no", "x", "l")
    )
    site.page("/", f"<img src={shown}><img src={forbidden}><img src={excluded}>{links(linked)}")
    task = rig.crawl(site.url("/"), download="image/*", include="/guide/", exclude=r"x\.png")
    assert [visit.path for visit in cdn.visits] == ["/robots.txt", "/a.png"]
    assert "robots.txt" in rig.pages(task)[forbidden].error


def test_the_guard_holds_for_files(rig, site, cdn):
    site.page("/", f"<img src={image(cdn, '/a.png')}>")
    options = TaskOptions(delay=0, download=("image/*",), private_hosts=(site.host,))
    rig.start(allow_private=False)
    task = rig.wait(rig.client._submit(Submission("t", [Seed(site.url("/"))], options, None, True)))
    assert cdn.visits == []
    assert "private" in rig.pages(task)[cdn.url("/a.png")].error
