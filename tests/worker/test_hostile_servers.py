import gzip
import time
from email.utils import formatdate

import brotli
import pytest
import trustme
import zstandard

from streamspider.config.settings import TaskOptions
from streamspider.model import Seed
from streamspider.submission import Submission
from tests.support.crawling import links
from tests.support.ports import free_port
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, CutShort, Drip, Endless, Raw, Reset


def hub(site, count):
    site.page("/robots.txt", "")
    return site.page("/", links(*(f"/p{number}" for number in range(count))))


def domain(rig, site):
    return next((one for one in rig.client.status().domains if one.name == site.host), None)


@pytest.mark.parametrize(
    "fault",
    [
        Reset(),
        CutShort(),
        Raw(b"nonsense"),
        Drip(),
        Answer("", 500),
        Answer("", 502),
        Answer("", 503),
    ],
    ids=["reset", "cut", "nonsense", "drip", "500", "502", "503"],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_stored(rig, site, fault):
    site.route("/flaky", lambda visit: fault if site.count("/flaky") < 2 else Answer("ok"))
    site.route("/broken", lambda visit: fault)
    rig.start(timeout=0.4)
    task = rig.crawl(site.url("/flaky"), site.url("/broken"), retries=1)
    flaky, broken = (rig.pages(task)[site.url(path)] for path in ("/flaky", "/broken"))
    assert (task.fetched, task.failed, flaky.error, flaky.attempts) == (1, 1, None, 2)
    assert broken.error
    assert broken.attempts == site.count("/broken") == 2


def test_not_found_is_a_failure_without_a_retry(rig, site):
    [page] = rig.pages(rig.crawl(site.url("/gone"))).values()
    assert (page.status, page.error, site.count("/gone")) == (404, "HTTP 404", 1)


def test_compressed_and_legacy_encoded_pages_are_read(rig, site):
    html = b"<title>ok</title>"
    frames = zstandard.compress(b"<title>o") + zstandard.compress(b"k</title>")
    for coding, body in {
        "gzip": gzip.compress(html),
        "br": brotli.compress(html),
        "zstd": frames,
    }.items():
        site.page(f"/{coding}", body, headers={"Content-Encoding": coding})
    site.page("/gbk", b'<meta charset="gb2312"><title>\xd0\xc2\xc2\x84</title>')
    site.page(
        "/bom", b"\xef\xbb\xbf<title>caf\xc3\xa9</title>", content_type="text/html; charset=gbk"
    )
    site.page("/odd", b"\x00\x01", headers={"Content-Encoding": "rot13"})
    task = rig.crawl(
        *(site.url(path) for path in ("/gzip", "/br", "/zstd", "/gbk", "/bom", "/odd"))
    )
    titles = [page.title for page in rig.pages(task).values()]
    assert (titles, task.failed) == (["ok", "ok", "ok", "新聞", "café", None], 1)


def test_bombs_and_streams_are_refused_and_video_is_fetched_only_on_request(rig, site):
    site.page("/bomb", gzip.compress(b" " * 20_000_000), headers={"Content-Encoding": "gzip"})
    site.route("/endless", lambda visit: Endless())
    site.route("/radio", lambda visit: Endless("audio/mpeg"))
    video = site.page("/video", b"frames", content_type="video/mp4")
    seeds = [site.url(path) for path in ("/bomb", "/endless", "/radio", "/video")]
    task = rig.crawl(*seeds, max_body="1mb")
    pages = list(rig.client.pages(task.id, bodies=True))
    assert [bool(page.error) for page in pages] == [True, True, False, False]
    assert [page.body for page in pages[2:]] == [None, None]
    assert len(site.visits) == 5
    wanted = rig.crawl(video, download=["video/*"])
    assert next(rig.client.pages(wanted.id, bodies=True)).body == b"frames"


def test_traps_end(rig, site):
    def page(visit):
        year = int(visit.path[10:14]) + 1 if visit.path.startswith("/calendar/") else 2030
        token = f"{len(site.visits):032x}"
        more = f"/calendar/{year}/01/", f"/shop?PHPSESSID={token}", f"/shop?utm_source={token}"
        return Answer(links("loop/" if "calendar" not in visit.path else "/", *more))

    site.fallback(page)
    task = rig.crawl(site.url("/"))
    assert (task.state, site.count("/shop")) == ("completed", 1)
    assert task.fetched < 30


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_the_whole_domain_for_all_workers(rig, site, as_date):
    def limited(visit):
        if len(site.visits) != 3:
            return Answer("ok")
        now = time.time()
        when = {
            "Retry-After": formatdate(now + 2, usegmt=True),
            "Date": formatdate(now, usegmt=True),
        }
        return Answer("", 429, when if as_date else {"Retry-After": "2"})

    site.fallback(limited)
    rig.start(workers=2)
    task = rig.crawl(hub(site, 5))
    assert (task.fetched, task.failed) == (6, 0)
    assert site.visits[3].start - site.visits[2].end >= 2


def test_a_retry_after_of_days_fails_the_urls_and_leaves_the_site_alone(rig, site):
    site.fallback(lambda visit: Answer("", 503, {"Retry-After": "200000"}))
    task = rig.crawl(hub(site, 20))
    assert (task.failed, len(site.visits)) == (20, 3)
    assert rig.crawl(site.url("/")).failed == 1
    assert len(site.visits) == 3


def test_a_503_slows_the_domain_which_then_recovers_gradually(rig, site):
    site.fallback(lambda visit: Answer("", 503) if len(site.visits) in (3, 4) else Answer("ok"))
    rig.start(workers=2, patience=12)
    assert rig.crawl(hub(site, 40)).fetched == 41
    gaps = [
        after.start - before.end
        for before, after in zip(site.visits[2:], site.visits[3:], strict=False)
    ]
    assert all(gap >= least for gap, least in zip(gaps, (0.2, 0.4, 0.32, 0.25, 0.2), strict=False))
    assert domain(rig, site) is None or domain(rig, site).delay == 0


@pytest.mark.parametrize("fault", [Reset(), Answer("", 503)], ids=["reset", "503"])
def test_a_site_that_dies_costs_few_requests_and_its_task_ends(rig, site, fault):
    site.page("/robots.txt", "")
    home = Answer(links(*(f"/p{number}" for number in range(500))))
    site.fallback(lambda visit: home if len(site.visits) == 2 else fault)
    task = rig.crawl(site.url("/"))
    assert (task.state, task.fetched, task.failed, len(rig.pages(task))) == (
        "completed",
        1,
        500,
        501,
    )
    assert len(site.visits) < 30


def test_a_host_that_refuses_connections_ends_its_task(rig):
    task = rig.crawl(f"http://127.3.7.7:{free_port()}/")
    assert task.failed == 1


@pytest.mark.parametrize("status", [403, 504])
def test_a_patch_of_bad_pages_does_not_cost_the_good_ones_behind_it(rig, site, status):
    site.fallback(lambda visit: Answer("", status if int(visit.path[2:]) < 25 else 200))
    rig.start(patience=1)
    task = rig.crawl(hub(site, 60), retries=0)
    assert (task.fetched, task.failed) == (36, 25)


@pytest.mark.parametrize("status", [403, 429])
def test_a_run_of_refusals_marks_the_domain_as_blocked_until_it_answers(rig, site, status):
    banned = [True]
    site.fallback(lambda visit: Answer("", status if banned[0] else 200))
    rig.start(patience=4)
    task = rig.submit(hub(site, 25))
    found = wait_for(lambda: (one := domain(rig, site)) and one.state == "blocked" and one)
    assert f"HTTP {status}" in found.reason
    banned[0] = False
    assert rig.wait(task).fetched >= 15
    assert site.visits[7].start - site.visits[6].end >= 4 / 60
    assert domain(rig, site) is None or domain(rig, site).state != "blocked"


def test_https_is_verified(rig, new_site, tmp_path):
    ours, theirs = trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(tmp_path / "ca.pem")
    good, bad = new_site(tls=ours), new_site(tls=theirs)
    rig.start(ca_file=str(tmp_path / "ca.pem"), patience=600)
    task = rig.crawl(good.page("/", "ok"), bad.page("/", "ok"))
    assert (task.fetched, task.failed, bad.visits) == (1, 1, [])
    assert "certificate" in rig.pages(task)[bad.url("/")].error


def test_private_addresses_are_refused_on_every_hop(rig, new_site):
    allowed, inner = new_site(), new_site()
    allowed.page("/", "", 302, {"Location": inner.url("/admin")})
    rig.start(allow_private=False)
    assert rig.crawl(allowed.url("/")).failed == 1
    assert allowed.visits == []
    options = TaskOptions(delay=0, private_hosts=(allowed.host,))
    task = rig.wait(rig.client._submit(Submission("own", [Seed(allowed.url("/"))], options)))
    assert (task.fetched, task.failed, inner.connections) == (1, 1, 0)
    assert "private" in rig.pages(task)[inner.url("/admin")].error
