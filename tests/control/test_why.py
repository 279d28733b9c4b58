"""`why` names what really became of a URL, and a task counts the links that it leaves out."""

import csv
import io
import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.proto import parse_length_prefixed
from pyarrow.parquet import read_table
from warcio import ArchiveIterator

from streamspider import Seed
from streamspider.frontier.domains import entries
from streamspider.model import Entry, Request
from streamspider.plugins import link_reasons
from streamspider.policy import left_out
from streamspider.protocol.messages import message
from streamspider.store import tables
from tests.news.rounds import story
from tests.support.crawling import Rig, links
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.tasks import Gate, command, wait_until_archived
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

FAR = "http://far.test/"
TRAP = "/docs/x/y/x/y/x/y/x/y/x"
STORY = "<h1>The ferry is back</h1>" + "<p>It sails again from the old pier every hour.</p>" * 9


def said(rig, url):
    [answer] = rig.client.why(url)
    return f"{answer.verdict}: {answer.explanation}"


def counts(task):
    return {one.rule: one.count if one.exact else f"up to {one.count}" for one in task.left_out}


def crawled(rig, *seeds, **options):
    task = rig.crawl(*seeds, **options)
    wait_until_archived(rig, task.id)
    return task


@pytest.mark.parametrize("kind", KINDS)
def test_each_rule_is_named_however_many_tasks_have_run_since(tmp_path, site, kind):
    site.page("/robots.txt", "User-agent: *\nDisallow: /docs/no", content_type="text/plain")
    held_back = '<a rel="nofollow" href="/docs/ad">ad</a><a rel="nofollow" href="/docs/a">a</a>'
    paths = "/docs/a", "/docs/quiet", "/docs/p1", "/docs/no", "/blog", TRAP, FAR
    seed = site.page("/docs/", links(*paths, "/docs/moved") + held_back)
    site.page("/docs/moved", "", 302, {"Location": "/docs/p1/new"})
    site.page("/docs/a", links("/docs/", "/docs/b", "/docs/p1"))
    site.page("/docs/b", links("/docs/deep", "/docs/a", FAR))
    site.page("/docs/quiet", '<meta name="robots" content="nofollow">' + links("/docs/hidden"))
    expected = {
        "/docs/p1": ("excluded: it matches --exclude /p1", "/docs/"),
        "/docs/p1/new": ("excluded: it matches --exclude /p1", "/docs/moved"),
        "/docs/no": ("disallowed: its site's robots.txt forbids it", "/docs/"),
        "/blog": ('out of scope: it is outside the scope "prefix"', "/docs/"),
        TRAP: ("trap: links to it are not followed: a path segment that repeats", "/docs/"),
        "/docs/ad": (f"nofollow: {left_out.REASONS['nofollow']}", "/docs/"),
        "/docs/hidden": (f"nofollow: {left_out.REASONS['nofollow']}", "/docs/quiet"),
        "/docs/deep": ("too deep: it is deeper than --max-depth 2", "/docs/b"),
    }

    def check():
        for path, (words, referrer) in expected.items():
            assert said(rig, site.url(path)) == words
            [answer] = rig.client.why(site.url(path))
            assert (answer.task, answer.referrer) == ("docs", site.url(referrer))
        assert rig.client.why(FAR)[0].referrer == seed
        assert counts(rig.client.task("docs")) == {
            "exclude": 2,
            "scope": 2,
            "nofollow": 2,
            "robots": 1,
            "trap": 1,
            "depth": 1,
        }

    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        rig.client.tasks()  # makes the tables, for which a busy MySQL would keep a submit waiting
        rig.start(workers=2)
        options = {"scope": "prefix", "exclude": ["/zip", "/p1"], "max_depth": 2}
        rig.submit(seed, id="docs", **options)
        rig.wait("docs")
        wait_until_archived(rig, "docs")
        check()
        others = [rig.submit(site.url("/docs/b"), max_depth=0) for _ in range(21)]
        wait_until_archived(rig, *others)
        rig.client._backend.store.prune({"tasks": datetime.now(UTC)})  # their pages keep them
        check()
        assert said(rig, site.url("/docs/c")) == "too deep: it is deeper than --max-depth 0"


def test_a_link_that_is_queued_after_all_no_longer_counts(rig, site):
    gate = Gate(site, "/gate", links("/ad"))
    seed = site.page("/", links("/gate") + '<a rel="nofollow" href="/ad">ad</a>')
    site.page("/ad", "text")
    task = rig.start().submit(seed)
    gate.wait_until_reached()
    assert counts(rig.client.task(task)) == {"nofollow": 1}
    [answer] = rig.client.why(site.url("/ad"))
    assert (answer.verdict, answer.referrer, answer.rule) == ("nofollow", seed, "nofollow")
    assert said(rig, site.url("/gate")).startswith("queued: ")
    assert said(rig, site.url("/x")).endswith("no page fetched so far links to it")
    gate.open()
    assert counts(rig.wait(task)) == {}
    [answer] = rig.client.why(site.url("/ad"))
    assert (answer.verdict, answer.referrer) == ("fetched", site.url("/gate"))


def test_a_cancellation_is_named_for_seeds_and_queued_links(rig, site):
    never = rig.submit(site.url("/seed"), Seed(site.url("/kept"), meta={"a": 1}), queue="default")
    assert said(rig, site.url("/kept")) == "queued: no job has started its task yet"
    assert said(rig, site.url("/linked")).endswith(f"has yet to start on {site.host}")
    rig.client.cancel(never)
    assert said(rig, site.url("/seed")) == "cancelled: its task was cancelled"  # without a job

    gate = Gate(site, "/2/gate")
    seed = site.page("/2/", links("/2/a", "/2/b", "/2/gate"))
    task = rig.start().submit(seed, delay=0.01, high="gate")
    gate.wait_until_reached()
    rig.client.cancel(task)
    gate.open()
    wait_until_archived(rig, never, task)
    for path in "/seed", "/kept", "/2/a":
        assert said(rig, site.url(path)) == "cancelled: its task was cancelled"
    assert rig.client.why(site.url("/2/b"))[0].referrer == seed
    assert counts(rig.client.task(task)) == {"cancelled": 2}
    assert said(rig, site.url("/2/unlinked")).startswith("not known: ")


def test_a_page_past_max_pages_is_skipped(rig, site):
    seed = site.page("/", links("/a", "/b", "/c"))
    task = crawled(rig, seed, max_pages=1)
    assert said(rig, site.url("/c")) == (
        "skipped: it was queued, but the task reached --max-pages 1 first"
    )
    assert counts(task) == {"max_pages": 3}
    shown = command("task", "show", task.id, *rig.flags).out
    assert "3 x a link was left out: the task reached --max-pages first" in shown
    assert f"Linked from {seed}" in command("why", site.url("/c"), *rig.flags).out


def test_past_what_is_kept_the_count_is_a_bound_and_the_answer_is_not_known(rig, site, monkeypatch):
    monkeypatch.setattr(left_out, "_MOST_KEPT", 3)
    ads = "".join(f'<a rel="nofollow" href="/ad/{n}">ad</a>' for n in range(5))
    site.page("/next", links(*(f"/skip/{n}" for n in range(5, 9))))
    seed = site.page("/", ads + links("/next", *(f"/skip/{n}" for n in range(5))))
    task = crawled(rig, seed, exclude="/skip")
    assert counts(task) == {"exclude": "up to 9", "nofollow": "up to 5"}
    verdicts = [rig.client.why(site.url(f"/ad/{n}"))[0].verdict for n in range(5)]
    assert verdicts == ["nofollow"] * 3 + ["not known"] * 2
    assert said(rig, site.url("/skip/8")) == "excluded: it matches --exclude /skip"


def test_nothing_is_guessed_once_pages_are_pruned_or_a_scope_is_not_kept(rig, site):
    site.page("/a", "text")
    crawled(rig, site.page("/", links("/a")))
    assert said(rig, site.url("/b")) == "not found: it is in scope, but no page fetched links to it"
    assert said(rig, FAR) == "out of scope: no task that has started has its host in scope"
    crawled(rig, site.page("/other", "text"), scope="any")
    assert said(rig, FAR).startswith("not known: ")

    store = rig.client._backend.store
    gone = tables.pages.delete().where(tables.pages.c.depth == 1)
    store.database.transact(lambda connection: connection.execute(gone))
    assert "pages are pruned" in said(rig, site.url("/a"))
    store.prune(datetime.now(UTC) + timedelta(seconds=1))
    assert store.database.rows(tables.left_out.select()) == []


def test_a_page_that_is_not_found_points_to_failed_pages_and_to_another_spelling(rig, site):
    docs = site.page("/docs/", "text")
    site.page("/broken", links("/behind"), 404)
    crawled(rig, site.page("/", links("/docs/", "/broken")))
    assert said(rig, site.url("/behind")).endswith("1 of its pages failed, and may link to it")
    for typed in docs[:-1], docs + "index.html", docs.replace("http:", "https:"):
        assert said(rig, typed).endswith(f"; did you mean {docs}?")


def test_a_retry_is_shown_with_its_try_its_error_and_its_time(rig, site):
    url = site.page("/", "", 500)
    task = rig.start(patience=3000).submit(url, retries=8)
    words = wait_for(lambda: re.search(r"failed: (.*); try 2 is due in (\d+) s", said(rig, url)))
    assert words[1] == "HTTP 500" and 40 < int(words[2]) <= 100
    rig.client.pause(task)
    assert said(rig, url).endswith("try 2 waits, as its task is paused")


SPIDER = """
from streamspider import Spider
spider = Spider("forms")
@spider.stage
def first(response):
    yield response.follow("/gate", high=True)
    yield response.follow("/search", form={"q": "tea"})
    yield response.follow("http://far.test/")
"""


def test_a_queued_post_is_found_and_a_stage_without_items_is_named(rig, site, tmp_path):
    (spider := tmp_path / "forms.py").write_text(SPIDER)
    gate, seed = Gate(site), site.page("/", "<p>A page with some words.</p>")
    rig.start(files=[spider]).submit(seed, spider="forms", delay=0.01)
    gate.wait_until_reached()
    [answer] = rig.client.why(site.url("/search"))
    assert (answer.verdict, answer.referrer) == ("queued", seed)
    assert answer.explanation.startswith("as POST; ")
    assert said(rig, seed).endswith('it gave no item: the stage "first" yielded none')
    assert rig.client.why(FAR)[0].referrer == seed
    gate.open()
    assert counts(rig.crawl(seed, spider="forms", max_depth=0)) == {"depth": 2, "scope": 1}


SCRAPY_SPIDER = """
import scrapy
class Strict(scrapy.Spider):
    name = "strict"
    allowed_domains = ["{host}"]
    custom_settings = dict(DEPTH_LIMIT=1, URLLENGTH_LIMIT=60)
    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.onward)
    def onward(self, response):
        yield from self.parse(response)
"""


def test_scrapys_own_settings_are_named(rig, site, new_site, tmp_path):
    (spider := tmp_path / "strict.py").write_text(SCRAPY_SPIDER.format(host=site.host))
    other, long = new_site(), site.url("/" + "x" * 60)
    first = site.page("/a", links("/deep", "/a"))
    moved = site.page("/moved", "", 302, {"Location": other.url("/target")})
    seed = site.page("/", links(first, moved, long, other.url("/")))
    task = crawled(rig.start(files=[spider]), seed, spider="strict")
    for url, words, referrer in [
        (site.url("/deep"), "too deep: it is deeper than DEPTH_LIMIT", first),
        (long, "left out: its URL is longer than URLLENGTH_LIMIT", seed),
        (other.url("/"), "out of scope: it is outside allowed_domains", seed),
        (other.url("/target"), "out of scope: it is outside allowed_domains", moved),
    ]:
        assert (said(rig, url), rig.client.why(url)[0].referrer) == (words, referrer)
    assert counts(task) == {"offsite": 2, "deep_limit": 1, "too_long": 1}


def test_a_sites_rules_are_named_and_a_quiet_round_stores_no_more(rig, site):
    site.page("/news/1", STORY)
    site.page("/news/2", "<title>A film</title><h1>A film</h1>" + links("/a", "/b", "/c", "/d") * 9)
    seed = site.page("/", links("/news/1", "/news/2", "/news/3/print", "/shop", FAR))
    rules = f"name: port\nstart: {seed}\ndelay: 0\nevery: 1s\ndiscover: false\n"
    rig.start().client.add_site(rules + "follow: /list\narticles: /news/\nignore: /print\n")
    store = rig.client._backend.store

    def rows_after(rounds):
        wait_for(lambda: len(store.tasks(10)) >= rounds)
        return store.database.rows(tables.left_out.select())

    assert rows_after(1) == rows_after(2)
    rig.client.remove_site("port")
    for path, rule in {"/news/3/print": "ignore", "/shop": "unmatched"}.items():
        answer = rig.client.why(site.url(path))[0]
        assert (answer.verdict, answer.rule, answer.referrer) == ("excluded", rule, seed)
        assert answer.explanation.startswith(link_reasons()[rule])
    assert counts(store.tasks(10)[-1]) == {"ignore": 1, "unmatched": 1, "scope": 1}
    assert rig.pages(store.tasks(10)[-1])[seed].no_item == "its rules make it a list"
    store.prune({"tasks": datetime.now(UTC)})
    assert said(rig, site.url("/news/4")).startswith("not known: ")


def test_why_tells_that_a_link_needs_more_signs_of_an_article_than_a_seed(rig, site):
    text = story("one").replace("article>", "section>")
    url = site.page("/page", text)
    assert rig.crawl(url, spider="news").items == 1
    site.page("/page2", text)
    rig.crawl(site.page("/y", links("/page2")), spider="news")
    assert "does not look like an article; a seed" in said(rig, site.url("/page2"))


def test_the_referrer_of_a_broken_link_is_in_every_export_and_outlasts_a_retry(rig, site):
    site.page("/old", "", 301, {"Location": "/gone"})
    linking = site.page("/a", links("/old"))
    task = rig.crawl(seed := site.page("/", links("/a")))
    gone = site.url("/gone")
    expected = {seed: None, linking: seed, site.url("/old"): linking, gone: linking}
    assert {url: page.referrer for url, page in rig.pages(task).items()} == expected

    def export(format):
        rig.client.export(out := io.BytesIO(), task=task.id, format=format)
        return out.getvalue()

    rows = map(json.loads, export("jsonl").splitlines())
    assert {row["url"]: row["referrer"] for row in rows} == expected
    rows = csv.DictReader(io.StringIO(export("csv").decode("utf-8-sig")))
    assert {row["url"]: row["referrer"] or None for row in rows} == expected
    records = [one.rec_headers for one in ArchiveIterator(io.BytesIO(export("warc")))][1:]
    assert {one["WARC-Target-URI"]: one["WARC-Referrer"] for one in records} == expected
    stream, kind = io.BytesIO(export("protobuf")), type(message("Page"))
    messages = iter(lambda: parse_length_prefixed(kind, stream), None)
    assert {one.url: one.referrer or None for one in messages} == expected
    rows = read_table(io.BytesIO(export("parquet"))).to_pylist()
    assert {row["url"]: row["referrer"] for row in rows} == expected

    again = rig.wait(rig.client.retry(task.id))
    assert rig.pages(again)[gone].referrer == linking


@pytest.mark.parametrize("referrer", [None, 0, -(2**63), 2**63 - 1])
@pytest.mark.parametrize("meta", [{}, {"a": "b c"}])
def test_an_entry_is_read_with_or_without_a_referrer(referrer, meta):
    entry = Entry(Request("http://a.test/", meta=meta), 2, referrer=referrer)
    assert entries.decode(entries.encode(entry).encode(), False) == entry


@pytest.mark.parametrize("ending", ["x", "AAAA", "é" * 11, ""])
def test_an_entry_with_something_else_after_its_url_is_refused(ending):
    with pytest.raises(ValueError):
        entries.decode(f"@1 0 0 0 http://a.test/ {ending}".encode(), False)


def test_include_and_links_to_more_copies_are_named(rig, site):
    site.fallback(lambda visit: Answer(STORY + links("a/", "b/", "/elsewhere")))
    task = crawled(rig, site.url("/docs/"), include="/docs/")
    assert said(rig, site.url("/elsewhere")) == "excluded: it does not match --include /docs/"
    fetched = rig.pages(task)
    unfetched = {url + step for url in fetched for step in ("a/", "b/")} - fetched.keys()
    named = Counter(rig.client.why(url)[0].rule for url in unfetched)
    assert named["copies"] > 0
    assert counts(task) == {"include": 1, **named}
