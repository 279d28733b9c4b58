"""Redis loses its last writes at the worst moments. The operators are stepped by hand."""

import contextlib
import shutil

import pytest

from streamspider.director.director import Director
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from streamspider.worker.recorder import Recorder
from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


class Steps:
    def __init__(self, rig, stack):
        self.rig, config = rig, rig.config()
        self.director, self.leaser, self.crawler, self.recorder = (
            stack.enter_context(contextlib.closing(part(config)))
            for part in (Director, Leaser, Crawler, Recorder)
        )
        self.director.step()

    def tick(self):
        self.director.step()
        self.recorder.record(self.crawler.step(self.leaser.step()))

    def until_robots_is_read(self, site):
        with self.rig.redis.client() as redis:
            key = f"spider:origin:{site.url('')}"
            wait_for(lambda: self.tick() or redis.hexists(key, "robots"))

    def until_done(self, task):
        wait_for(lambda: self.tick() or self.rig.client.task(task).finished_at)
        return self.rig.client.task(task)

    def save(self):
        with self.rig.redis.client() as redis:
            redis.save()
        shutil.copy(self.rig.redis.folder / "dump.rdb", self.rig.redis.folder / "saved")

    def lose_all_since_the_save(self):
        self.rig.redis.kill()
        shutil.copy(self.rig.redis.folder / "saved", self.rig.redis.folder / "dump.rdb")
        self.rig.redis.start()


@pytest.fixture
def steps(rig):
    with contextlib.ExitStack() as stack:
        yield Steps(rig, stack)


def test_links_that_were_lost_just_before_their_acknowledgement_are_found_again(
    rig, steps, site, monkeypatch
):
    site.page("/child", "child")
    task = rig.submit(site.page("/", links("/child")))
    steps.until_robots_is_read(site)
    add_links = steps.recorder._frontier.lists.add

    def add_and_lose(pages):
        monkeypatch.setattr(steps.recorder._frontier.lists, "add", add_links)
        steps.save()
        new = add_links(pages)
        steps.lose_all_since_the_save()
        return new

    monkeypatch.setattr(steps.recorder._frontier.lists, "add", add_and_lose)
    assert steps.until_done(task).fetched == 2
    assert set(rig.pages(task)) == {site.url("/"), site.url("/child")}


def test_a_worker_that_missed_the_restart_does_not_trust_its_memory_of_links(
    rig, steps, site, monkeypatch
):
    site.page("/child", "child")
    task = rig.submit(site.page("/", links("/child")))
    steps.until_robots_is_read(site)
    monkeypatch.setattr(steps.recorder, "_renew", lambda outcomes: None)  # it is between two
    steps.save()
    wait_for(lambda: steps.tick() or rig.client.task(task).fetched)
    steps.lose_all_since_the_save()
    assert steps.until_done(task).fetched == 2


def test_a_failure_that_leaves_a_stored_success_standing_counts_as_fetched(rig, steps, site):
    seed = site.route("/", lambda visit: Answer("page", 200 if site.count("/") == 1 else 404))
    task = rig.submit(seed)
    steps.until_robots_is_read(site)
    steps.save()
    wait_for(lambda: steps.recorder.record(steps.crawler.step(steps.leaser.step())).get("fetched"))
    steps.lose_all_since_the_save()
    status = steps.until_done(task)
    assert (site.count("/"), rig.pages(task)[seed].status) == (2, 200)
    assert (status.fetched, status.failed) == (1, 0)
