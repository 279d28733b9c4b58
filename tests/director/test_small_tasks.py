"""Small tasks wait for no timer, and many seeds take a short way. Nothing here is timed."""

import contextlib
import json
from hashlib import blake2b
from itertools import pairwise

import pytest

from streamspider import Client, Seed
from streamspider.director import director, seeding
from streamspider.frontier import Frontier, decode_seed, encode_seed, request_key, saving
from streamspider.model import Request
from streamspider.store.store import Store
from streamspider.worker import crawler
from streamspider.worker.admission import seed_digest
from tests.support.waiting import wait_for

RULES = "name: site{0}\nstart: [http://site{0}.test/]\narticles: ['/news/']"


def calls(redis, command):
    return redis.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


@contextlib.contextmanager
def seeder_of(rig):
    with (
        contextlib.closing(Frontier(rig.redis.url)) as frontier,
        Store(rig.store_url) as store,
        contextlib.closing(seeding.Seeder(rig.config(), frontier, store)) as seeder,
    ):
        yield seeder, frontier


def test_a_queue_moves_on_though_idle_loops_would_rest_for_ever(rig, site, monkeypatch):
    monkeypatch.setattr(director, "_REST_S", 600)
    monkeypatch.setattr(crawler, "_IDLE_STEP_S", 600)
    url = site.page("/", "")
    rig.start()
    try:
        ids = [rig.submit(url, queue="default") for _ in range(10)]
        ends = [rig.wait(id, timeout=20) for id in ids]
    finally:
        rig._stop.set()
        for loop in "director", "workers":
            rig.redis.cli("XADD", f"spider:wake-{loop}", "*", "task", "none")
    assert [task.fetched for task in ends] == [1] * 10
    assert all(a.finished_at <= b.started_at for a, b in pairwise(ends))


def test_resting_takes_no_commands_and_outlasts_a_restart_of_redis(rig):
    with contextlib.closing(Frontier(rig.redis.url).director_wakeups()) as wakeups:
        assert [wakeups.rest(0.001) for _ in range(20)] == [[]] * 20
        with rig.redis.client() as redis:
            wait_for(lambda: redis.info()["blocked_clients"] == 1)
            first = rig.submit("http://a.test/")
            assert wakeups.rest(30) == [first]
            assert calls(redis, "xread") <= 2  # some versions count it again as it is unblocked
        rig.redis.kill()
        assert wakeups.rest(0.001) == []
        rig.redis.start()
        second = rig.submit("http://a.test/")
        assert wait_for(lambda: wakeups.rest(0.1)) == [second]


@pytest.mark.parametrize("place", [60, 10], ids=["last", "in the middle"])
def test_a_new_task_does_not_wait_for_a_long_line_to_be_started(rig, monkeypatch, place):
    ids = [f"a{number:02}" for number in range(60)]
    ids.insert(place, "new")
    for id in ids:
        rig.submit("http://b.test/" if id == "new" else f"http://a.test/{id}", id=id)
    with seeder_of(rig) as (seeder, frontier):
        order, admit = [], frontier.seeds.admit
        monkeypatch.setattr(frontier.seeds, "admit", lambda *a: order.append(a[0]) or admit(*a))
        with contextlib.closing(frontier.director_wakeups()) as wakeups:
            seeder.note_started(wakeups.rest(30))
        wait_for(lambda: seeder.admit_seeds() and not frontier.seeds.waiting_tasks())
    assert "new" in order[:4]
    assert sorted(order) == sorted(ids)


@pytest.mark.parametrize("scope", ["site", "prefix"])
def test_simple_seeds_are_queued_as_any_seed_is(rig, monkeypatch, scope):
    hosts = "a.test", "www.a.test", "me.blogspot.com", "u:p@b.test:8080", "[::1]"
    metas = {}, {"b": [1.5, None], "a": 2**70}, {}, {"茶": "\ud800"}, {"row": 1}, {}, {}
    urls = [f"http://{hosts[n % 5]}/{n % 3}/{n % 400}.html?q=1" for n in range(2100)]
    seeds = [Seed(url, meta=metas[n % 7]) for n, url in enumerate(urls)]

    def admitted(id):
        rig.submit(*seeds, id=id, scope=scope, headers=["Authorization: x"])
        with seeder_of(rig) as (seeder, frontier), rig.redis.client() as redis:
            wait_for(lambda: not seeder.admit_seeds())
            lists = redis.keys(f"spider:higher:{id}/*")
            return (
                {key.partition(b"/")[2]: redis.lrange(key, 0, -1) for key in lists},
                redis.sunion(redis.keys(f"spider:seen:{id}/*")),
                redis.smembers(f"spider:scope:{id}"),
                redis.hgetall(f"spider:task-domains:{id}"),
                (frontier.tasks.get(id).pending, frontier.tasks.get(id).stages),
            )

    with monkeypatch.context() as patch:
        patch.delattr(seeding.admission, "seed_entries")  # the long way
        quick = admitted("quick")
    monkeypatch.setattr(seeding, "_has_simple_start", lambda _: False)
    assert quick == admitted("usual")
    assert 1200 < quick[-1][0] < 2100


def test_a_seed_keeps_the_key_that_released_versions_gave_it():
    seed = Seed("http://a.test/", meta={"é": [1.5, None, 2**70], "b": '"'})
    text = json.dumps(["", seed.meta], sort_keys=True).encode()
    digest = seed_digest(seed)
    assert digest == blake2b(text, digest_size=8).hexdigest()
    head = json.dumps(["GET", seed.url, "ré", digest]).encode()
    key = int.from_bytes(blake2b(head, digest_size=8).digest(), signed=True)
    assert request_key(Request(seed.url, "ré", key=digest)) == key
    assert decode_seed(encode_seed(seed).encode()) == seed


def test_the_embedded_redis_is_synced_once_for_a_batch_of_sites_and_tasks(tmp_path, monkeypatch):
    syncs, sync = [], saving._sync_now
    monkeypatch.setattr(saving, "_sync_now", lambda *given: syncs.append(given[1]) or sync(*given))
    with Client(data=tmp_path) as client:
        with client.batch():
            for number in range(3):
                client.add_site(RULES.format(number))
                client.submit("http://a.test/")
            assert not syncs
        [folder] = syncs
        assert b"site2.test" in b"".join(path.read_bytes() for path in folder.glob("*.incr.aof"))
