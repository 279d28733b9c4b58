import io
import json
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from streamspider.store.store import Store
from streamspider.store.tables import fingerprints
from tests.news.rounds import story
from tests.support.crawling import Rig, links
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

CHECK = "<meta name=robots content=noindex><h1>Checking that you are not a robot</h1><p>Wait.</p>"
MISSING = "<h1>Page not found</h1><p>It may have moved.</p>"
NOTICE = (
    "<meta property=og:type content=article><article><h1>Taarifa</h1><time>2024-03-05</time>"
    "<p>Huduma hii haipatikani katika eneo lako kwa sasa, na tunafanya kazi ili kuirejesha haraka"
    " iwezekanavyo kwa wasomaji wetu wote.</p><p>Tafadhali jaribu tena baadaye, au wasiliana nasi"
    " kwa msaada zaidi kuhusu akaunti yako na usajili wako wa kila mwezi.</p></article>"
)
SPIDER = """
from streamspider import Spider

spider = Spider("probe")

@spider.stage
def page(response):
    yield {"verdict": response.verdict}
"""


def exported(rig, task, **options):
    out = io.BytesIO()
    rig.client.export(out, task=task.id, **options)
    return [json.loads(line) for line in out.getvalue().splitlines()]


def everywhere(site, page):
    site.page("/robots.txt", "", 404)
    site.fallback(lambda visit: Answer(page(visit.path)))


@pytest.mark.parametrize("spider", ["news", "content"])
def test_a_wall_fails_with_its_reason_and_is_tried_again(rig, site, spider):
    answers = [CHECK, story("the bridge")]
    once = site.route("/news/once-40211", lambda visit: Answer(answers.pop(0)))
    missing = site.page("/news/gone-40212", MISSING)
    task = rig.crawl(once, missing, spider=spider, retries=1)
    assert [item.url for item in rig.client.items(task.id)] == [once]
    page = rig.pages(task)[missing]
    assert (page.verdict, page.attempts, page.error[:12]) == ("error", 2, "not the page")


def test_pages_fails_only_blocks(rig, new_site):
    challenge = {"cf-mitigated": "challenge"}
    blocked = [
        new_site().page("/", CHECK),
        new_site().page("/", CHECK, 503),
        new_site().page("/", "", 403, challenge),
        new_site().page("/", "", 202, {"x-amzn-waf-action": "challenge"}),
    ]
    missing = new_site().page("/", MISSING)
    pages = rig.pages(rig.crawl(*blocked, missing, retries=0))
    assert {(pages[url].verdict, pages[url].error[:8]) for url in blocked} == {
        ("blocked", "blocked:")
    }
    assert (pages[missing].verdict, pages[missing].error) == ("error", None)


def test_a_stage_gets_the_wall_and_may_ask_for_the_verdict(rig, site, tmp_path):
    (tmp_path / "probe.py").write_text(SPIDER)
    rig.start(files=[tmp_path / "probe.py"])
    wall, plain = site.page("/a", CHECK), site.page("/b", story("b"))
    rows = exported(rig, rig.crawl(wall, plain, spider="probe"), items=True)
    assert {row["url"]: row["verdict"] for row in rows} == {wall: "blocked", plain: None}


@pytest.mark.parametrize(
    ("kind", "spider"), [*((one, "news") for one in KINDS), ("sqlite", "content")]
)
def test_a_notice_at_many_addresses_is_taken_back_and_fetched_again(kind, spider, site, tmp_path):
    asked = Counter()

    def page(path):
        asked[path] += 1
        return NOTICE if asked[path] == 1 or path.endswith("0") else story(path)

    everywhere(site, page)
    urls = [site.url(f"/news/a-slug-4021{n}") for n in range(8)]
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        rig.start(workers=2)
        task = rig.crawl(*urls, spider=spider, retries=2)
        items = list(rig.client.items(task.id))
        assert rig.pages(task)[urls[0]].verdict == "notice"
    assert sorted(item.url for item in items) == urls[1:]
    assert all("council" in item.fields["text"] for item in items)
    assert (task.fetched, task.failed, task.items, task.pending) == (7, 1, 7, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_workers_agree_on_one_original_and_prune_forgets_it(kind, new_site, tmp_path):
    urls = [new_site().page("/a", story("the bridge")) for _ in range(8)]
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        rig.start(workers=3)
        for _ in range(2):  # another task's pages are no originals
            task = rig.crawl(*urls)
            [original] = exported(rig, task, unique=True)
            named = Counter(page.duplicate_of for page in rig.pages(task).values())
            assert named == {None: 1, original["url"]: 7}
            assert task.counts["copies"] == 7
        with Store(rig.store_url) as store:
            store.prune(datetime.now(UTC) + timedelta(days=1))
            assert store.database.rows(fingerprints.select()) == []


@pytest.mark.parametrize("spider", ["news", "content"])
def test_a_near_copy_names_its_original(rig, site, spider):
    first = site.page("/news/bridge-40211", story("the bridge"))
    changed = site.page("/news/bridge-40212", story("the bridge").replace("Part 3.", "Later on."))
    other = site.page("/news/school-40213", story("the school"))
    task = rig.crawl(first, changed, other, spider=spider)
    named = {row["url"]: row["duplicate_of"] for row in exported(rig, task, items=True)}
    assert named == {first: None, changed: first, other: None}
    assert [row["url"] for row in exported(rig, task, items=True, unique=True)] == [first, other]


@pytest.mark.parametrize("spider", ["pages", "content"])
@pytest.mark.parametrize("count", [4, 30])
def test_one_page_under_every_path_ends(rig, site, count, spider):
    everywhere(site, lambda path: links(*(f"part{n}/" for n in range(count))))
    task = rig.crawl(site.url(), spider=spider)
    assert len(site.visits) < 300
    assert task.counts["links_to_copies"] > 0


@pytest.mark.parametrize(("start", "joint"), [("?", "&"), ("?f=", ","), ("/", "/")])
def test_each_set_of_filters_is_fetched_in_one_order(rig, site, start, joint):
    def page(path):
        chosen = [one for one in path.removeprefix("/shop")[len(start) :].split(joint) if one]
        more = [f"/shop{start}{joint.join([*chosen, one])}" for one in "abcde" if one not in chosen]
        return "<link rel=canonical href=/shop>" + links(*more, "/only-" + "".join(sorted(chosen)))

    everywhere(site, lambda path: page(path) if path.startswith("/shop") else path)
    rig.crawl(site.url("/shop"))
    assert Counter(path[:5] for path in site.paths()) == {"/shop": 32, "/only": 32, "/robo": 1}


def test_what_only_a_copy_links_to_is_fetched(rig, site):
    site.page("/", links("v1/", "v2/"))
    for version in "v1", "v2":
        site.page(f"/{version}/", links("guide/", "/v1/", "/v2/"))
        site.page(f"/{version}/guide/", links("deep/", "../"))
        site.page(f"/{version}/guide/deep/", links("leaf/"))
        site.page(f"/{version}/guide/deep/leaf/", version)
    task = rig.crawl(site.url())
    assert (task.fetched, task.failed, dict(task.counts)) == (9, 0, {"copies": 3})


@pytest.mark.parametrize("wall", [CHECK, "<article><h1>Report on the bridge</h1></article>"])
def test_a_later_round_stores_the_story_that_a_wall_stood_for(rig, site, wall):
    site.page("/", links("/news/bridge-40211"))
    url = site.page("/news/bridge-40211", wall)
    rig.start()
    rig.client.add_site(f"start: {site.url()}\nevery: 1s\ndelay: 0\narticles: /news/")
    wait_for(lambda: any(page.verdict and page.error for page in rig.client.pages()))
    assert list(rig.client.items()) == []
    site.page("/news/bridge-40211", story("the bridge"))
    wait_for(lambda: list(rig.client.items()))
    [item] = rig.client.items()
    assert (item.url, "council" in item.fields["text"]) == (url, True)


def test_a_block_cools_its_domain(rig, site):
    asked = []

    def answer(visit):
        asked.append(time.monotonic())
        return Answer(CHECK, headers={"Retry-After": "2"} if len(asked) == 1 else {})

    rig.crawl(site.route("/a", answer), site.route("/b", answer), retries=0)
    assert asked[1] - asked[0] >= 2


def test_a_teaser_that_many_paywalled_stories_share_is_no_wall(rig, site):
    locked = '{"@type": "NewsArticle", "isAccessibleForFree": false}'
    urls = [
        site.page(
            f"/news/a-slug-4021{n}",
            f"<meta property=og:type content=article><script type=application/ld+json>{locked}"
            f"</script><article><h1>Vote number {n}</h1><time>2024-03-05</time><p>The council"
            " voted on Tuesday to mend the old bridge, at a cost of four million.</p>"
            "<p>Subscribe to read the rest</p></article>",
        )
        for n in range(6)
    ]
    rows = exported(rig, rig.crawl(*urls, spider="news"), items=True)
    assert {row["url"]: row["paywalled"] for row in rows} == dict.fromkeys(urls, True)


INTRODUCTION = "".join(f"<p>Seam {n} of our shirts is sewn by hand in Porto.</p>" for n in range(6))
PRODUCT = '<script type=application/ld+json>{"@type": "Product", "sku": "OWN"}</script>'


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/OWN", "<img src=/OWN.jpg><p>All photographs are by the club's members.</p>"),
        ("/OWN", f"{PRODUCT}<p>Delivery is free on all orders this week.</p>"),
        ("/OWN", f"{PRODUCT}{INTRODUCTION}<p>Colour: WORD</p>"),
        ("/OWN", f"{INTRODUCTION}<p>Colour: WORD</p>"),
        ("/OWN", f"{INTRODUCTION}<p>This one is dyed WORD.</p><p>$19.00</p>"),
        ("/OWN", f"<img src=/WORD.jpg>{INTRODUCTION * 2}<p>$19.00</p>"),
        ("/OWN", f"{INTRODUCTION}<p>$19.00</p><select><option selected>WORD</select>"),
        ("/OWN", "<video src=/OWN.mp4></video><p>All films are by the club's members.</p>"),
        ("/list?page=OWN", f"{INTRODUCTION}<ul><li><a href=#OWN>The WORD one</a></ul>"),
    ],
    ids=["pictures", "data", "variants", "label", "word", "photo", "choice", "video", "list"],
)
def test_pages_that_share_their_text_keep_their_items(rig, site, path, body):
    urls = [
        site.page(
            path.replace("OWN", str(n)),
            f"<h1>Shirts</h1>{body}".replace("OWN", str(n)).replace("WORD", word),
        )
        for n, word in enumerate(["red", "blue", "green", "grey", "pink", "white"], 1)
    ]
    rows = exported(rig, rig.crawl(*urls, spider="content", retries=0), items=True, unique=True)
    assert sorted(row["url"] for row in rows) == urls


BLURB = "<p>Watch the report from our newsroom in the player above, and come back tomorrow.</p>"
VIDEO = '<script type=application/ld+json>{"@type": "VideoObject", "embedUrl": "/e/OWN"}</script>'


@pytest.mark.parametrize(
    ("headline", "player", "lines"),
    [
        ("Vote OWN", "<video><source src=/OWN.mp4></video>", 1),
        ("Vote OWN", '<iframe src="/player?videoId=OWN"></iframe>', 4),
        ("The morning's news", VIDEO, 2),
    ],
)
def test_video_stories_may_share_their_few_lines(rig, site, headline, player, lines):
    page = (
        f"<meta property=og:type content=article><article><h1>{headline}</h1>"
        f"<time>2024-03-05</time>{player}{BLURB * lines}</article>"
    )
    urls = [site.page(f"/news/a-slug-4021{n}", page.replace("OWN", str(n))) for n in range(6)]
    rows = exported(rig, rig.crawl(*urls, spider="news", retries=0), items=True, unique=True)
    assert sorted(row["url"] for row in rows) == urls


def test_a_video_that_every_page_has_hides_no_notice(rig, site):
    everywhere(site, lambda path: f"{NOTICE}<video src=/advert.mp4?token={path}></video>")
    urls = [site.url(f"/news/a-slug-4021{n}") for n in range(6)]
    pages = rig.pages(rig.crawl(*urls, spider="news", retries=0))
    assert {page.verdict for page in pages.values()} == {"notice"}
