"""The readers without Flink. Each poll starts from the saved bookmark, as after a restore."""

import contextlib
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import pytest

from streamspider import InputError
from streamspider.errors import LogGapError
from streamspider.flink.streams import readers
from streamspider.flink.streams.readers import (
    Bookmark,
    PageReader,
    Reading,
    first_bookmark,
)
from streamspider.frontier.tasks import page_log
from streamspider.model import Page, Record
from streamspider.news.flink.reader import ArticleReader
from streamspider.news.model import Article
from streamspider.store.store import Store
from tests.flink.streams.crawls import KEEP_LOG, crash, saved_bytes, serve_news
from tests.news.rounds import story
from tests.support.crawling import Rig
from tests.support.sql_servers import fresh_store_url, outage
from tests.support.waiting import wait_for

both_readers = pytest.mark.parametrize("kind", [PageReader, ArticleReader])


class Follower:
    def __init__(self, rig, kind, from_now=False, **options):
        reading = Reading(redis_url=rig.redis.url, store_url=rig.store_url, **options)
        self.saved = first_bookmark(kind, reading, from_now).dump()
        self.reader = kind(reading)
        self.timed, self.clock = [], 0

    def poll(self):
        """What has come out since the last poll."""
        mark, start, more = Bookmark.load(self.saved), len(self.timed), True
        while more:
            step = self.reader.step(mark)
            assert all(time >= self.clock for time, _ in step.found), "a row came late"
            self.timed += step.found
            self.clock, more = max(self.clock, mark.clock), step.more
            if step.changed:
                self.saved = mark.dump()
        return [content for _, content in self.timed[start:]]

    def keys(self):
        return [content.key for content in self.poll()]

    def urls(self):
        self.poll()
        return sorted(getattr(one, "article", one).url for _, one in self.timed)


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, *KEEP_LOG) as made:
        yield made


@pytest.fixture
def follow():
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            follower = Follower(*arguments, **options)
            stack.callback(follower.reader.close)
            return follower

        yield start


def store(rig, keys, task="t", article=True):
    def record(key):
        url = f"http://news.test/{task}/{key}"
        story = [Article(url, f"title {key}", f"text of {url}")] if article else []
        return Record(Page(task, key, url, datetime.now(UTC), status=200), attachments=story)

    with Store(rig.store_url) as opened:
        opened.write([record(key) for key in keys])


def log(rig, keys, task="t"):
    """As the acknowledging script does, in an order that no crawl can be made to keep."""
    script = """for i = 2, #ARGV do redis.call('XADD', 'spider:log', '*',
        'n', redis.call('HINCRBY', 'spider:state', 'logged', 1), 'task', ARGV[1], 'key', ARGV[i])
    end"""
    with rig.redis.client() as redis:
        redis.eval(script, 0, task, *keys)


def fetch(rig, keys, task="t", article=True):
    store(rig, keys, task, article)
    log(rig, keys, task)


def test_pages_and_failures_come_out_with_their_content_and_redirects_do_not(rig, site, follow):
    site.page("/moved", "", status=301, headers={"Location": "/new"})
    site.page("/new", "<title>New</title>")
    rig.crawl(site.url("/moved"), site.url("/gone"))
    pages = {page.url: page for page in follow(rig, PageReader, bodies=True).poll()}
    assert pages.keys() == {site.url("/new"), site.url("/gone")}
    assert pages[site.url("/new")].body == b"<title>New</title>"
    assert pages[site.url("/gone")].status == 404


@pytest.mark.parametrize("read_before_crash", [True, False])
def test_a_crawl_that_redis_loses_and_repeats_comes_out_once(
    rig, new_site, follow, read_before_crash
):
    pages, articles = follow(rig, PageReader), follow(rig, ArticleReader)
    first, second = new_site(), new_site()
    rig.crawl(serve_news(first, range(5)), spider="news")
    rig.stop()
    serve_news(second, range(5))
    task = rig.submit(*(second.url(f"/news/{n}.html") for n in range(5)), spider="news")
    keep = saved_bytes(rig.redis) + 7  # in the middle of a command
    rig.start().wait(task)
    rig.stop()
    if read_before_crash:
        assert (len(pages.poll()), len(articles.poll())) == (11, 10)
    crash(rig.redis, keep)
    rig.start()
    wait_for(lambda: rig.redis.cli("XLEN", "spider:log") == "11")
    assert second.count("/news/0.html") == 2
    assert pages.urls() == sorted(rig.pages())
    assert articles.urls() == sorted(item.url for item in rig.client.items())


@both_readers
def test_a_lost_page_that_is_logged_again_much_later_comes_out_once(rig, follow, kind, monkeypatch):
    monkeypatch.setattr(page_log, "MOST_RECENT", 20)
    follower = follow(rig, kind)
    fetch(rig, [1, 2])
    keep = saved_bytes(rig.redis)
    fetch(rig, [3, 4])
    assert follower.keys() == [1, 2, 3, 4]
    crash(rig.redis, keep)
    fetch(rig, range(100, 500))
    assert follower.keys() == list(range(100, 500))
    fetch(rig, [4, 5, 3])
    assert follower.keys() == [5]
    assert Bookmark.load(follower.saved).owed == []


@both_readers
@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_crashes_reads_and_restores_gives_each_page_once(rig, follow, kind, seed):
    chance, follower = random.Random(seed), follow(rig, kind)
    waiting, history = list(range(80)), []
    checkpoint = follower.saved, 0
    while waiting:
        chance.shuffle(waiting)
        history.append((saved_bytes(rig.redis), waiting[:]))
        count = chance.randint(1, 9)
        fetch(rig, waiting[:count])
        del waiting[:count]
        if chance.random() < 0.6:
            follower.poll()
        if chance.random() < 0.3:
            checkpoint = follower.saved, len(follower.timed)
        if chance.random() < 0.25:
            back = chance.randint(1, min(3, len(history)))
            keep, waiting = history[-back]
            del history[-back:]
            crash(rig.redis, keep)
        if chance.random() < 0.15:
            follower.saved, follower.clock = checkpoint[0], 0
            del follower.timed[checkpoint[1] :]
    follower.poll()
    assert Counter(one.key for _, one in follower.timed) == Counter(range(80))


def test_an_article_comes_out_although_its_lost_first_try_was_a_failure(rig, follow):
    follower, keep = follow(rig, ArticleReader), saved_bytes(rig.redis)
    fetch(rig, [1], article=False)
    assert follower.keys() == []
    crash(rig.redis, keep)
    fetch(rig, [1])
    assert follower.keys() == [1]


def test_a_url_pushed_again_is_a_new_page_but_not_a_new_article(rig, site, follow):
    pages, articles = follow(rig, PageReader), follow(rig, ArticleReader)
    serve_news(site, [1])
    rig.start(defaults={"spider": "news"})
    for pushes in (1, 2):
        rig.redis.cli("RPUSH", "spider:seeds", site.url("/news/1.html"))
        wait_for(lambda pushes=pushes: len(pages.urls()) == pushes)
        assert articles.urls() == [site.url("/news/1.html")]


@pytest.mark.parametrize("database", ["sqlite", "postgresql", "mysql"])
def test_an_article_that_is_never_logged_is_found_in_the_store(
    tmp_path, follow, database, monkeypatch
):
    monkeypatch.setattr("streamspider.news.flink.reader.SETTLE_MS", 50)
    with Rig(tmp_path, store=fresh_store_url(database)) as rig:
        store(rig, [9999])  # by an earlier crawl, of which this Redis knows nothing
        follower = follow(rig, ArticleReader, task="t")
        fetch(rig, [1])
        store(rig, [7], task="other")
        store(rig, range(2, 211))
        wait_for(lambda: len(follower.urls()) >= 210)
        log(rig, [1, 2])
        assert follower.keys() == []
        assert sorted(one.key for _, one in follower.timed) == list(range(1, 211))
        assert Bookmark.load(follower.saved).taken == set()


def test_the_bookmark_stays_small(rig, follow, monkeypatch):
    monkeypatch.setattr(page_log, "RECENT_MS", -1)
    monkeypatch.setattr(readers, "MOST_OWED", 50)
    follower = follow(rig, PageReader)
    fetch(rig, range(3000), article=False)
    keep = saved_bytes(rig.redis)
    fetch(rig, range(3000, 3100), article=False)
    assert len(follower.keys()) == 3100
    crash(rig.redis, keep)
    wait_for(lambda: follower.poll() or Bookmark.load(follower.saved).owed)
    mark = Bookmark.load(follower.saved)
    assert (len(mark.place.recent), len(mark.owed)) == (900, 50)


@both_readers
def test_a_reader_starts_at_the_oldest_entry_kept_or_now(rig, follow, kind):
    fetch(rig, range(10))
    rig.redis.cli("XTRIM", "spider:log", "MAXLEN", 3)
    oldest, now = follow(rig, kind), follow(rig, kind, from_now=True)
    fetch(rig, [10])
    assert oldest.keys() == [7, 8, 9, 10]
    assert now.keys() == [10]


def test_a_page_lost_from_before_the_start_comes_out_when_it_is_fetched_again(rig, follow):
    follow(rig, PageReader)
    fetch(rig, [1])
    keep = saved_bytes(rig.redis)
    fetch(rig, [2])
    follower = follow(rig, PageReader, from_now=True)
    crash(rig.redis, keep)
    fetch(rig, [2])
    assert follower.keys() == [2]


@both_readers
def test_a_task_includes_its_rounds_and_no_namesake(rig, follow, kind):
    for key, task in enumerate(["daily", "daily@1", "daily2", "Daily"]):
        fetch(rig, [key], task)
    assert follow(rig, kind, task="daily").keys() == [0, 1]


@both_readers
def test_event_time_moves_on_while_the_crawl_is_idle_and_nothing_is_saved(rig, follow, kind):
    follower = follow(rig, kind)
    fetch(rig, [1])
    follower.poll()
    saved, (logged_at, _) = follower.saved, follower.timed[0]
    assert rig.redis.cli("XRANGE", "spider:log", "-", "+").startswith(f"{logged_at}-")
    wait_for(lambda: follower.poll() or follower.clock > logged_at + 100)
    assert follower.saved == saved


@both_readers
def test_outages_are_waited_out_and_hold_event_time_back(tmp_path, follow, kind):
    with Rig(tmp_path, *KEEP_LOG, store=fresh_store_url("postgresql")) as rig:
        follower = follow(rig, kind)
        follower.poll()
        fetch(rig, [1])
        before = follower.clock
        with outage(rig.store_url):
            assert follower.keys() == []
        rig.redis.stop()
        assert follower.keys() == []
        assert follower.clock == before
        rig.redis.start()
        assert wait_for(follower.keys) == [1]


def test_a_full_redis_can_be_read(rig, follow):
    fetch(rig, [1])
    rig.redis.cli("CONFIG", "SET", "maxmemory", 1)
    assert follow(rig, PageReader).keys() == [1]


@both_readers
def test_pruned_pages_are_passed_over(rig, follow, kind):
    log(rig, [1])
    fetch(rig, [2])
    assert follow(rig, kind).keys() == [2]


@both_readers
@pytest.mark.parametrize("read_first", [0, 5])
def test_a_reader_that_falls_behind_says_how_much_is_gone(rig, follow, kind, read_first):
    follower = follow(rig, kind)
    fetch(rig, range(read_first))
    follower.poll()
    fetch(rig, range(read_first, 50))
    rig.redis.cli("XTRIM", "spider:log", "MAXLEN", 10)
    with pytest.raises(LogGapError, match=rf"fell behind.* {40 - read_first} pages.*--log-pages"):
        follower.poll()


@both_readers
def test_a_wiped_redis_fails_the_reader_even_if_its_log_has_grown_again(rig, follow, kind):
    follower = follow(rig, kind)
    fetch(rig, [1])
    follower.poll()
    rig.redis.cli("FLUSHALL")
    fetch(rig, [1, 2, 3])
    follow(rig, kind)
    with pytest.raises(LogGapError, match="was wiped"):
        follower.poll()


def test_a_redis_that_goes_back_further_than_the_bookmark_fails_the_reader(
    rig, follow, monkeypatch
):
    monkeypatch.setattr(page_log, "MOST_RECENT", 5)
    follower = follow(rig, PageReader)
    fetch(rig, [1])
    keep = saved_bytes(rig.redis)
    fetch(rig, range(2, 20))
    follower.poll()
    crash(rig.redis, keep)
    with pytest.raises(LogGapError, match="lost more than the last 5 pages"):
        wait_for(follower.poll, timeout=5)


def test_the_store_of_another_crawl_is_refused(rig, follow):
    log(rig, [1])
    with pytest.raises(InputError, match="the crawl's own store"):
        follow(rig, PageReader)


def test_importing_the_package_loads_neither_flink_nor_the_store():
    code = "import sys, streamspider.flink; print({'pyflink', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@both_readers
def test_a_restarted_reader_waits_for_a_store_that_was_moved_away(rig, site, tmp_path, kind):
    follower = Follower(rig, kind)
    follower.reader.close()
    task = rig.crawl(site.page("/news/1.html", story("one")), spider="news", max_depth=0)
    assert task.items == 1
    rig.stop()
    rig.client.close()
    (tmp_path / "pages.db").rename(tmp_path / "away.db")
    follower.reader = kind(Reading(redis_url=rig.redis.url, store_url=rig.store_url))
    with contextlib.closing(follower.reader):
        assert follower.poll() == []
        assert not (tmp_path / "pages.db").exists()
        (tmp_path / "away.db").rename(tmp_path / "pages.db")
        assert follower.urls() == [site.url("/news/1.html")]
