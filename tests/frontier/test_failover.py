"""Another Redis takes over under a running crawl."""

import contextlib
import logging

import pytest

from streamspider import Client
from streamspider.errors import RedisUnavailableError
from streamspider.flink.streams.readers import PageReader, Reading, first_bookmark
from tests.support.crawling import Rig, links
from tests.support.failover import REPLICATE_AT_ONCE, MovingAddress, replica_of, three_sentinels
from tests.support.frontier import Frontier, urls_of
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

PAGES = 40


@pytest.fixture
def stack():
    with contextlib.ExitStack() as made:
        yield made


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, *REPLICATE_AT_ONCE) as made:
        yield made


@pytest.fixture
def replica(rig, tmp_path):
    with replica_of(rig.redis, tmp_path / "replica") as made:
        yield made


class Chain:
    """Each page alone leads to the next, so that any lost link shows. It grows on request."""

    def __init__(self, rig, site, url):
        self.rig, self.site, self.open_up_to = rig, site, 0
        rig.connect_by(url)
        site.fallback(self._page)
        self.task = rig.start().submit(site.url("/0"))

    def _page(self, visit):
        if visit.path == "/robots.txt":
            return Answer("", 404)
        number = int(visit.path[1:])
        wait_for(lambda: number <= self.open_up_to)
        return Answer(links(f"/{min(number + 1, PAGES - 1)}"))

    def crawl_to(self, number):
        self.open_up_to = number
        wait_for(lambda: self.site.count(f"/{number + 1}"))

    def _finished(self):
        with contextlib.suppress(RedisUnavailableError):
            status = self.rig.client.task(self.task)
            return status.finished_at and status

    def finish(self):
        self.open_up_to = PAGES
        status = wait_for(self._finished)
        assert (status.state, status.fetched, status.failed) == ("completed", PAGES, 0)
        assert set(self.rig.pages(self.task)) == {self.site.url(f"/{n}") for n in range(PAGES)}


def catch_up(primary):
    with primary.client() as redis:
        wait_for(lambda: redis.incr("mark") and redis.wait(1, 1000))


def test_a_demoted_primary_is_left_for_the_one_that_has_its_address(rig, replica, site, stack):
    address = stack.enter_context(MovingAddress(rig.redis))
    chain = Chain(rig, site, address.url)
    chain.crawl_to(10)
    assert rig.redis.cli("FAILOVER") == "OK"
    wait_for(lambda: replica.cli("ROLE").startswith("master"))
    with pytest.raises(RedisUnavailableError, match="is a read-only replica"):
        rig.client.pause(chain.task)
    address.target = replica
    chain.finish()


@pytest.mark.parametrize("proxy", [False, True], ids=["new connections", "kept connections"])
def test_a_replica_that_lacks_the_last_writes_loses_no_url(rig, replica, site, stack, proxy):
    address = stack.enter_context(MovingAddress(rig.redis, keeps_connections=proxy))
    chain = Chain(rig, site, address.url)
    chain.crawl_to(10)
    catch_up(rig.redis)
    replica.cli("REPLICAOF", "NO", "ONE")
    chain.crawl_to(20)
    address.target = replica
    if not proxy:
        rig.redis.kill()
    chain.finish()
    assert site.count("/15") == 2


def test_sentinels_replace_a_killed_primary(rig, replica, site, stack, tmp_path):
    sentinels, url = stack.enter_context(three_sentinels(rig.redis, tmp_path))
    chain = Chain(rig, site, url)
    reading = Reading(redis_url=url, store_url=rig.store_url)
    bookmark = first_bookmark(PageReader, reading, from_now=False)
    reader, read = stack.enter_context(contextlib.closing(PageReader(reading))), []

    def has_read(count):
        read.extend(page.url for _, page in reader.step(bookmark).found)
        return len(read) >= count

    chain.crawl_to(10)
    catch_up(rig.redis)
    with rig.redis.client() as redis:  # the replica can no longer log in, and falls behind
        replica.cli("CONFIG", "SET", "masterauth", "wrong", "masteruser", "nobody")
        redis.client_kill_filter(_type="slave")
    chain.crawl_to(20)
    wait_for(lambda: has_read(20))
    rig.redis.kill()
    sentinels[0].kill()
    chain.finish()
    assert replica.cli("ROLE").startswith("master") and site.count("/15") == 2
    wait_for(lambda: has_read(PAGES))
    assert read == [site.url(f"/{n}") for n in range(PAGES)]


def test_a_lease_whose_links_the_old_primary_refused_is_not_acknowledged(server, stack, tmp_path):
    old = stack.enter_context(RedisServer(tmp_path / "old"))
    address = stack.enter_context(MovingAddress(server, keeps_connections=True))
    frontier = Frontier(address.url)
    frontier.start("task", ["http://a.test/"])
    [lease] = frontier.lease()
    address.target = old
    assert frontier.add(lease, ["http://a.test/child"]) == -1
    address.target = server
    frontier.finish(lease)
    frontier.leases.renew("w", 1, keep=[])
    assert [urls_of(one) for one in wait_for(frontier.lease, timeout=10)] == [["http://a.test/"]]


def test_a_submission_waits_for_the_replica_and_warns_if_none_has_it(rig, replica, caplog):
    catch_up(rig.redis)
    with Client(redis=rig.redis.url, store=rig.store_url) as client:
        replica.cli("CLIENT", "PAUSE", 60_000, "WRITE")
        with caplog.at_level(logging.WARNING):
            client.submit("http://a.test/")
        assert "no replica has it yet" in caplog.text
        replica.cli("CLIENT", "UNPAUSE")
        catch_up(rig.redis)
        task = client.submit("http://a.test/")
    rig.redis.kill()
    assert replica.cli("EXISTS", f"spider:task:{task}") == "1"
