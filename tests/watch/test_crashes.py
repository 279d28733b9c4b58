"""Each change is recorded once, whatever dies or is away."""

import contextlib
import json
import threading

import pytest

from streamspider.director import looks
from streamspider.director.director import Director
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from streamspider.worker.recorder import Recorder
from tests.support.crawling import Rig
from tests.support.shop import Shop, Watcher, start_with
from tests.support.sql_servers import KINDS, fresh_store_url, outage
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

SOURCE = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage(key="sku")
def page(response):
    for one in response.json():
        yield response.follow(one) if isinstance(one, str) else one
"""


class Killed(BaseException):
    pass


def die(*arguments):
    raise Killed


def run_until(config, condition, *, sink=lambda recorder: None):
    """One worker and the director, in turn."""
    with contextlib.ExitStack() as stack:
        director, leaser, crawler, recorder = (
            stack.enter_context(contextlib.closing(kind(config)))
            for kind in (Director, Leaser, Crawler, Recorder)
        )
        sink(recorder)

        def step():
            director.step()
            recorder.record(crawler.step(leaser.step()))
            return condition()

        wait_for(step, timeout=60)


def test_a_page_that_was_stored_but_not_acknowledged_changes_once(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site)
    watcher = Watcher(rig, site.url("/p/A-0"), spider="content")
    watcher.look()
    rig.stop()
    shop.prices["A-0"] = 1
    task = rig.submit(*watcher.seeds, **watcher.options)

    def die_after_storing(recorder):
        acknowledge = recorder._acknowledge
        recorder._acknowledge = lambda: die() if rig.pages(task) else acknowledge()

    with pytest.raises(Killed):
        run_until(rig.job, lambda: False, sink=die_after_storing)
    rig.client._backend.frontier.leases.dismiss(rig.job.id)
    start_with(rig, tmp_path)
    assert watcher.result(rig.wait(task)) == [("changed", site.url("/p/A-0"))]
    with rig.redis.client() as redis:
        assert redis.xlen("spider:log") == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_director_that_dies_around_each_commit_records_each_change_once(
    kind, tmp_path, site, monkeypatch
):
    def serve(path, *found):
        site.page(path, json.dumps(found), content_type="application/json")

    def items(numbers, price):
        return [{"sku": number, "price": price} for number in numbers]

    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        start_with(rig, tmp_path, SOURCE)
        serve("/", "/kept", "/list"), serve("/list", "/behind")
        serve("/kept", *items(range(450), 1)), serve("/behind", *items(range(450, 700), 1))
        watcher = Watcher(rig, site.url("/"), spider="shop")
        assert len(watcher.look()) == 700
        serve("/kept", *items(range(450), 2), *items([1000], 2))
        site.route("/list", lambda visit: Answer("oops", 500))
        site.route("/behind", lambda visit: Answer("", 410))

        step, seen, deaths = looks.closing.step, set(), []

        def dying_step(*arguments):
            """Each step is rolled back once. Then it is committed, and its result is lost."""
            found, connection = step(*arguments), arguments[-1]
            state = connection.exec_driver_sql("SELECT progress FROM watches").scalar()
            for commits in False, True:
                if (state, found is None or found.entries is None, commits) not in seen:
                    seen.add((state, found is None or found.entries is None, commits))
                    deaths.append(connection.commit() if commits else None)
                    raise Killed
            return found

        rig.stop()
        monkeypatch.setattr(looks.closing, "step", dying_step)
        task = rig.submit(*watcher.seeds, **watcher.options)
        while not rig.client.task(task).finished_at:
            with contextlib.suppress(Killed):
                run_until(rig.job, lambda: rig.client.task(task).finished_at)

        assert len(deaths) > 10
        expected = [("changed", str(number)) for number in range(450)] + [("new", "1000")]
        expected += [("gone", str(number)) for number in range(450, 700)]
        assert watcher.result(rig.client.task(task)) == sorted(expected)
        assert [row.cursor for row in watcher.rows] == list(range(701, 1402))
        counts = watcher.task.counts
        assert (counts["new"], counts["changed"], counts["gone"]) == (1, 450, 250)
        assert site.count("/behind") == 2


def test_a_look_ends_though_redis_goes_back_to_before_its_direct_requests(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site)
    watcher = Watcher(rig, shop.url, spider="shop")
    watcher.look()
    rig.stop()
    shop.broken |= dict.fromkeys(["/", "/list/1"], Answer("oops", 500))
    shop.prices["A-5"] = 1
    task = rig.submit(*watcher.seeds, **watcher.options)
    run_until(rig.job, rig.client._backend.frontier.drained.waiting)
    rig.redis.cli("SAVE")
    run_until(rig.job, lambda: site.count("/p/A-5") == 2)
    rig.redis.kill()
    rig.redis.start()
    start_with(rig, tmp_path)
    assert watcher.result(rig.wait(task)) == [("changed", "A-5")]


def test_a_look_outlasts_the_store_and_redis_going_away(tmp_path, site):
    with Rig(tmp_path, "--appendonly", "yes", store=fresh_store_url("postgresql")) as rig:
        start_with(rig, tmp_path)
        shop = Shop(site)
        watcher = Watcher(rig, shop.url, spider="shop")
        watcher.look()
        shop.prices |= {"A-1": 1, "A-4": 1}
        shop.unlisted.add("A-5")
        gates = {path: threading.Event() for path in ("/p/A-0", "/p/A-3")}
        for path, gate in gates.items():
            shop.broken[path] = lambda visit, gate=gate: (
                gate.wait(60) and Answer(shop.body(visit.path))
            )
        task = rig.submit(*watcher.seeds, **watcher.options)

        wait_for(lambda: site.count("/p/A-0") == 2)
        with outage(rig.store_url):
            gates["/p/A-0"].set()
            wait_for(lambda: any(one.waiting for one in rig.client.status().workers))
        wait_for(lambda: site.count("/p/A-3") > 1, timeout=60)
        rig.redis.kill()
        gates["/p/A-3"].set()
        rig.redis.start()

        expected = [("changed", "A-1"), ("changed", "A-4"), ("gone", "A-5")]
        assert watcher.result(rig.wait(task)) == expected
        assert (watcher.task.failed, watcher.warnings) == (0, "")
