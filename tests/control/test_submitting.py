import functools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamspider import Client, InputError, Seed
from tests.support.crawling import Rig
from tests.support.tasks import kinds, serve_pages, wait_until_archived
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

URL = "http://127.3.0.1:9/"  # for tasks that no job ever runs
LARGE = [pytest.mark.large, pytest.mark.timeout(900)]


@pytest.fixture
def durable(tmp_path):
    with Rig(tmp_path, "--appendonly", "yes") as rig:
        yield rig


def test_the_same_id_again_changes_nothing_even_after_its_task_has_left_redis(rig, site):
    url, other = site.page("/", ""), site.page("/other", "")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: rig.submit(url, id="one"), range(8))) == {"one"}
    finished = rig.start().wait("one")
    wait_until_archived(rig, "one")
    rig.submit(other, id="one")
    with rig.redis.client() as redis:
        assert redis.pexpireat("spider:task:one", 1)  # as happens some minutes later
    rig.submit(other, id="one")
    assert rig.client.task("one") == finished
    assert kinds(rig, "one") == ["started", "stage_completed", "completed"]
    assert site.paths() == ["/robots.txt", "/"]


def test_metadata_comes_back_on_results_and_keeps_items_apart(rig, site):
    url = serve_pages(site, 1)
    metas = [{"row": 2**70, "tags": ["茶", None, 1.5]}, {"row": 2}]
    task = rig.crawl(*(Seed(url, meta=meta) for meta in metas))
    pages = list(rig.client.pages(task.id))
    assert [page.meta for page in pages if page.url == url] == metas
    assert all(page.meta in metas for page in pages)


def test_an_accepted_task_survives_a_crash_of_redis(durable, site):
    url = site.page("/", "")
    with durable.client.batch():
        for id in "abc":
            durable.submit(url, id=id, queue="default")
    durable.submit(url, id="d", queue="default")
    durable.redis.kill()
    durable.redis.start()
    assert [task.id for task in durable.client.queue("default").tasks] == list("abcd")
    assert durable.start().wait("d").fetched == 1


def test_a_batch_waits_for_the_disk_once(durable):
    durable.redis.cli("CONFIG", "RESETSTAT")  # Valkey reads its own settings as it starts
    with durable.client.batch():
        for _ in range(50):
            durable.submit(URL)
    with durable.redis.client() as redis:
        if redis.execute_command("COMMAND LIST", "FILTERBY", "PATTERN", "waitaof"):
            assert redis.info("commandstats")["cmdstat_waitaof"]["calls"] == 1
        assert redis.info("commandstats")["cmdstat_config|get"]["calls"] == 1  # as each wait does
    assert len(durable.client.tasks()) == 50


def test_a_paused_task_resumes_from_its_queue_after_a_restart_of_everything(durable, site):
    task = durable.start().submit(serve_pages(site, 30), delay=0.02)
    wait_for(lambda: len(site.visits) > 4)
    durable.client.pause(task)
    wait_for(lambda: not durable.client.status().totals["leases"])
    durable.stop()
    durable.redis.stop()
    durable.redis.start()
    paused = durable.start().client.task(task)
    assert (paused.state, paused.fetched + paused.pending) == ("paused", 31) and paused.pending
    durable.client.resume(task)
    assert durable.client.wait(task, timeout=30).fetched == 31
    assert len(site.paths()) == 32


def test_waiting_outlasts_an_outage_and_gives_up_in_time(durable):
    task = durable.submit(URL)
    with ThreadPoolExecutor(1) as pool, durable.redis.client() as redis:
        waiting = pool.submit(durable.client.wait, task, timeout=2)
        wait_for(lambda: redis.info("commandstats").get("cmdstat_hgetall", {}).get("calls", 0) > 1)
        durable.redis.kill()
        with pytest.raises(TimeoutError, match="is still running after 2 s"):
            waiting.result()


@pytest.mark.parametrize("count", [12_000, pytest.param(10**6, marks=LARGE)])
def test_many_items_neither_block_redis_nor_start_half_submitted(rig, new_site, count):
    site, other = new_site(), new_site()
    site.fallback(lambda visit: Answer(""))

    def items():
        for number in range(count):
            if number == count - 1:
                assert (rig.client.tasks(), site.visits) == ([], [])
            yield Seed(site.url(f"/{number}"), meta={"row": number})

    rig.start()
    with rig.redis.client() as redis:
        cpu, started = time.process_time(), time.monotonic()
        task = rig.client.submit(items(), direct=True, delay=5)
        submitted = time.monotonic()
        assert rig.crawl(other.page("/", "")).fetched == 1
        wait_for(lambda: site.visits, timeout=600)
        status = rig.client.task(task)
        assert status.fetched + status.pending == count
        slowest = max((entry["duration"] for entry in redis.slowlog_get(128)), default=0)
        print(
            f"submitted in {submitted - started:.1f} s, first request "
            f"{site.visits[0].start - submitted:.1f} s later, "
            f"CPU {time.process_time() - cpu:.1f} s, "
            f"slowest command {slowest / 1000:.0f} ms, {redis.info('memory')['used_memory_human']}"
        )
        assert redis.info("commandstats")["cmdstat_ltrim"]["calls"] >= count / 500
        rig.client.cancel(task)
        wait_until_archived(rig, task, timeout=120)
        assert redis.dbsize() < 30


def test_a_submission_that_fails_half_way_leaves_nothing(rig):
    with pytest.raises(InputError, match="item 5001: "):
        rig.submit(*[URL] * 5000, "htp://a.test", id="half")
    with rig.redis.client() as redis:
        assert sorted(redis.keys()) == [b"spider:format", b"spider:state"]
    rig.submit(URL, id="half")
    assert rig.client.task("half").pending == 1


def test_bad_submissions_are_refused_with_their_cause(rig):
    nested = functools.reduce(lambda inner, _: {"in": inner}, range(40), {})
    for items, options, cause in [
        ([], {}, "nothing to crawl"),
        ([7], {}, "a URL or a Seed"),
        ([Seed()], {}, "neither a URL nor a keyword"),
        ([Seed(keyword="tea")], {}, "takes URLs, not keywords"),
        ([Seed(URL, "\ud800")], {}, "must be text"),
        ([Seed(URL, meta={"n": float("nan")})], {}, "not JSON"),
        ([Seed(URL, meta={"n": "x" * 70_000})], {}, "over 64 kB"),
        ([Seed(URL, meta=nested)], {}, "nested more than 32"),
        ([URL], {"id": 7}, "must be text, not int"),
        ([URL], {"id": "a b"}, "cannot be a task id"),
        ([URL], {"id": "default"}, "reserved"),
        ([URL], {"watch": "site:daily"}, "is a site's"),
        ([URL], {"spider": "shop.py"}, "cannot read shop.py"),
        ([URL], {"spider": "\udcff"}, "not UTF-8"),
        ([URL], {"max_dept": 1}, 'did you mean "max_depth"'),
        ([URL], {"private_hosts": ["localhost"]}, "unknown option"),
        ([URL], {"delay": float("nan")}, "not a number"),
        ([URL], {"max_body": "9" * 400}, "not a size"),
        ([URL], {"every": 60}, "not text"),
        ([URL], {"every": "often"}, "not a duration"),
        ([URL], {"direct": True, "queue": "default"}, "not both"),
    ]:
        with pytest.raises(InputError, match=cause):
            rig.client.submit(items, **options)
    for id in "absent", "\ud800", None:
        with pytest.raises(InputError, match="there is no task"):
            rig.client.pause(id)
    assert rig.client.tasks() == []


def test_a_script_that_never_closes_its_client_leaves_no_server_and_loses_no_task(tmp_path):
    script = (
        "import sys, streamspider\n"
        f"client = streamspider.Client(data=sys.argv[1])\nprint(client.submit({URL!r}))\n"
        "assert not {'pyflink', 'sqlalchemy'} & set(sys.modules)"
    )
    task = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip()
    assert not (tmp_path / "redis" / "pid").exists()
    with Client(data=tmp_path) as client:
        assert client.task(task).pending == 1
