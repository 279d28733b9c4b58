"""A user's spider may be named `content` too."""

import pytest

from streamspider import InputError, Seed
from streamspider.cli.job import catalog_of, with_handler
from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.spiders.staged import StagedHandler
from tests.support.waiting import wait_for

OWN = """
from streamspider import Spider
spider = Spider("content")

@spider.start
def start(seed):
    yield seed.url or seed.keyword

@spider.stage
def page(response):
    yield {"own": True}
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "spiders").mkdir()
    (tmp_path / "spiders/mine.py").write_text(OWN)
    return tmp_path / "spiders"


@pytest.fixture
def url(site):
    return site.page("/", "<h1>Tea</h1><p>Green and black.")


def ran_own(rig, task):
    [item] = rig.client.items(rig.wait(task).id)
    return "own" in item.fields


def test_commands_run_the_users_spider_if_they_are_given_it(own):
    def is_own(spider, **worker):
        options = WorkerOptions(**worker)
        task, sources, _ = with_handler(TaskOptions(spider=spider), options)
        return isinstance(catalog_of(sources, options).handler(task), StagedHandler)

    assert is_own("content", spiders=own)
    assert is_own(own / "mine.py")
    assert not is_own("content")
    (own / "mine.py").write_text(OWN + "1 / 0")
    with pytest.raises(InputError, match=r"mine\.py"):
        is_own("content", spiders=own)


def test_only_the_users_spider_takes_keywords(rig, own, url):
    with pytest.raises(InputError, match="takes URLs, not keywords"):
        rig.submit(Seed(keyword=url), spider="content")
    rig.start(files=[own])
    assert ran_own(rig, rig.submit(Seed(keyword=url), spider="content"))


@pytest.mark.parametrize("has_own", [True, False])
def test_a_task_from_before_any_job_gets_what_the_job_has(rig, own, url, has_own):
    task = rig.submit(url, spider="content")
    rig.start(files=[own] * has_own)
    assert ran_own(rig, task) == has_own


def test_a_task_of_the_built_in_keeps_it(rig, own, url):
    rig.start().stop()
    task = rig.submit(url, spider="content")
    assert not ran_own(rig.start(files=[own]), task)


def test_a_task_of_the_users_waits_for_a_job_that_has_the_file(rig, own, url, site):
    rig.start(files=[own]).stop()
    task = rig.submit(url, spider="content")
    stored = rig.client._backend.frontier.tasks.stored_options(task)
    assert stored == {"spider": "content", "delay": 0}  # as the release writes it
    rig.start()
    wait_for(lambda: rig.client.task(task).state == "paused")
    assert 'your own spider "content"' in rig.client.task(task).note
    assert site.paths() == []
    rig.stop()
    rig.start(files=[own]).client.resume(task)
    assert ran_own(rig, task)


def test_a_retry_of_the_users_task_never_runs_the_built_in(rig, own, site):
    task = rig.start(files=[own]).crawl(site.url("/gone"), spider="content")
    rig.stop()
    tasks = rig.start().client._backend.frontier.tasks
    wait_for(lambda: "content" not in tasks.published_spiders())
    with pytest.raises(InputError, match="no spider 'content'"):
        rig.client.retry(task.id)
