"""A user's code that blocks holds up its own spider, and no other."""

import itertools
import time

import pytest

from streamspider.frontier import Release, Report, Trouble
from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer
from tests.worker.processes import director, worker

HELPER = """
import pathlib, time

inside = []

def hold(gate):
    inside.append(1)
    if gate:
        pathlib.Path(gate + "-reached").touch()
    while gate and not pathlib.Path(gate).exists():
        time.sleep(0.01)
    assert inside.pop() and not inside, "two threads at once"
"""
SPIDER = """
import requests, sqlite3
from helper import hold
from streamspider import Spider

spider = Spider({name!r})
database = sqlite3.connect(":memory:")  # serves only the thread that opened it
gates = {gates!r}

@spider.start
def start(seed):
    hold(gates.get("start"))
    yield seed.url

@spider.session
def session():
    hold(gates.get("session"))
    return requests.Session()

@spider.stage
def page(response):
    hold(gates.get("page"))
    database.execute("select 1")
    yield from response.follow_all(response.css("a"))
"""


def write_spiders(folder, **gates_by_name):
    folder.mkdir()
    (folder / "helper.py").write_text(HELPER)
    for name, gates in gates_by_name.items():
        (folder / f"{name}.py").write_text(SPIDER.format(name=name, gates=gates))
    return folder


def warnings(rig):
    return " ".join(rig.client.status().warnings)


@pytest.mark.parametrize(
    ("place", "named"),
    [("page", 'stage "page"'), ("session", "@spider.session"), ("start", "@spider.start")],
)
def test_other_spiders_go_on_while_one_blocks(rig, web, new_site, tmp_path, place, named):
    gate = tmp_path / "gate"
    files = write_spiders(tmp_path / "spiders", stuck={place: str(gate)}, free={})
    rig.start(files=files, concurrency=4)
    sites = [new_site() for _ in range(12)]  # more than there is room for
    for site in sites:
        site.page("/next", "")
    try:
        seeds = [site.page("/", links("/next")) for site in sites]
        stuck = rig.submit(*seeds, spider="stuck", delay=0.1)
        wait_for(lambda: f'spider "stuck" holds up its own tasks: {named}' in warnings(rig))
        for spider in ("free", "pages"):
            web.check(rig, rig.crawl(*web.serve(3, 4), spider=spider))
        assert rig.client.task(stuck).fetched == 0
        assert sum(site.count("/") for site in sites) <= 4
    finally:
        gate.touch()
    assert rig.wait(stuck).fetched == 24
    assert all(site.count("/") == 1 and site.shortest_gap() >= 0.1 for site in sites)
    wait_for(lambda: "holds up" not in warnings(rig))


@pytest.mark.parametrize("place", ["page", "session"])
def test_a_spider_that_blocks_leaves_its_domain_to_others(rig, site, tmp_path, place):
    gate = tmp_path / "gate"
    rig.start(files=write_spiders(tmp_path / "spiders", stuck={place: str(gate)}))
    own, other = ([site.page(f"/{kind}{n}", "") for n in range(6)] for kind in "ab")
    try:
        stuck = rig.submit(*own, spider="stuck", delay=0.1)
        wait_for((tmp_path / "gate-reached").exists)
        assert rig.crawl(*other, delay=0.1).fetched == 6
        assert sum(site.count(f"/a{n}") for n in range(6)) <= 1
        beside = rig.submit(*other, delay=0.1)
        wait_for(lambda: rig.client.task(beside).fetched)
    finally:
        gate.touch()
    assert rig.wait(stuck).fetched == rig.wait(beside).fetched == 6
    assert [site.count(f"/a{n}") for n in range(6)] == [1] * 6
    assert site.most_open == 1
    assert site.shortest_gap() >= 0.1


@pytest.mark.parametrize("ending", ["released", "reclaimed"])
def test_a_lease_that_has_left_its_domain_does_not_free_it_again(rig, site, ending):
    config, leases = rig.config(), rig.client._backend.frontier.leases
    calls = itertools.count(1)

    def lease(worker):
        return leases.lease(worker, worker, next(calls), 8).leases

    with director(rig, config):
        task = rig.submit(*(site.url(f"/{n}") for n in range(3)), delay=0.01)
        [first] = wait_for(lambda: lease("one"))
    early = Report(first.token, release=Release(time.monotonic(), early=True))
    leases.acknowledge([early])
    [second] = wait_for(lambda: lease("two"))
    assert second.texts != first.texts
    leases.acknowledge([early])  # as after a lost reply
    if ending == "released":
        leases.acknowledge([Report(first.token, release=Release(time.monotonic() - 60))])
    else:
        leases.dismiss("one")
    time.sleep(0.05)
    assert not lease("three")
    leases.acknowledge([Report(second.token, release=Release(time.monotonic()))])
    leases.dismiss("two")
    leases.dismiss("three")
    rig.start()
    ended = rig.wait(task)
    assert (ended.fetched + ended.failed, ended.pending) == (3, 0)


def test_trouble_that_a_slow_spider_finds_still_slows_the_domain(rig, site):
    config, leases = rig.config(), rig.client._backend.frontier.leases
    calls = itertools.count(1)
    with director(rig, config):
        rig.submit(site.url("/1"), site.url("/2"))
        [lease] = wait_for(lambda: leases.lease("one", "job", next(calls), 8).leases)
    late = Release(time.monotonic(), pause=600, backoff=5, trouble=Trouble("a wall", True))
    leases.acknowledge([Report(lease.token, release=Release(late.ended, early=True))])
    leases.acknowledge([Report(lease.token, release=late)])
    batch = leases.lease("one", "job", next(calls), 8)
    assert not batch.leases
    assert batch.next_due > 300
    [domain] = rig.client.status().domains
    assert (domain.state, domain.delay) == ("blocked", 5)


def test_the_director_and_a_worker_in_one_process_take_turns(rig, site, tmp_path):
    (tmp_path / "turns.py").write_text(f"""
import os, time
from streamspider import Spider

spider = Spider("turns")

def alone():
    os.mkdir({str(tmp_path / "inside")!r})
    time.sleep(0.02)
    os.rmdir({str(tmp_path / "inside")!r})

@spider.start
def start(seed):
    alone()
    yield seed.url

@spider.stage
def page(response):
    alone()
""")
    site.fallback(lambda visit: Answer(""))
    rig.start(files=tmp_path / "turns.py")
    tasks = []
    for number in range(4):
        tasks.append(rig.submit(*(site.url(f"/{number}/{n}") for n in range(8)), spider="turns"))
        wait_for(lambda number=number: site.count(f"/{number}/0"))
    assert [rig.wait(task).fetched for task in tasks] == [8] * 4


def test_a_stage_that_blocks_past_the_page_timeout_ends_its_worker(rig, site, tmp_path, capfd):
    files = write_spiders(tmp_path / "spiders", stuck={"page": str(tmp_path / "never")})
    config = rig.config(files=files, page_timeout=2)
    with director(rig, config), worker(config) as process:
        rig.submit(site.page("/", ""), spider="stuck")
        assert process.wait(60) == 1
    assert "Timeout" in capfd.readouterr().err


def test_a_crash_is_not_blamed_on_a_page_that_blocks_beside_it(rig, new_site, tmp_path):
    files = write_spiders(tmp_path / "spiders", stuck={"page": str(gate := tmp_path / "gate")})
    (files / "deadly.py").write_text(
        "import os\nfrom streamspider import Spider\nspider = Spider('deadly')\n"
        "@spider.stage\ndef page(response):\n    os._exit(1)\n"
    )
    config, frontier = rig.config(files=files), rig.client._backend.frontier
    innocent, deadly = new_site(), new_site()

    def after_the_other(visit):
        wait_for((tmp_path / "gate-reached").exists)
        (tmp_path / "gate-reached").unlink()
        return Answer("")

    with director(rig, config):
        slow = rig.submit(innocent.page("/", ""), spider="stuck")
        killer = rig.submit(deadly.route("/", after_the_other), spider="deadly")
        for lives in (1, 2, 3):
            with worker(config) as process:
                assert process.wait(60) == 1 and deadly.count("/") == lives
            wait_for(lambda: not (frontier.leases.reclaim(0) or rig.client.status().workers))
        gate.touch()
        with worker(config):
            assert (rig.wait(slow).fetched, rig.wait(killer).failed) == (1, 1)
