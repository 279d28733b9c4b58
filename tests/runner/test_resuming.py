from dataclasses import replace

import pytest

from streamspider.config.settings import Location, TaskOptions
from streamspider.control.backend import Backend
from streamspider.model import Seed
from streamspider.runner.resuming import choose_task, note_origin
from streamspider.submission import Submission, submit

SEEDS = [Seed("http://a.test/")]
OPTIONS = TaskOptions(retries=1)


@pytest.fixture
def backend(rig):
    return rig.client._backend


def begin(backend, noted=True):
    task_id = choose_task(backend, SEEDS, OPTIONS)[0].replace("crawl-2", "crawl-1")
    submit(backend.frontier, None, Submission(task_id, SEEDS, OPTIONS, direct=True, solo=True))
    if noted:
        note_origin(backend, task_id, SEEDS)
    return task_id


@pytest.mark.parametrize("noted", [True, False], ids=["new", "released"])
def test_a_crawl_resumes_with_more_retries_and_again_without(backend, noted):
    task_id, more = begin(backend, noted), replace(OPTIONS, retries=5)
    assert choose_task(backend, SEEDS, OPTIONS) == (task_id, "")
    chosen, remark = choose_task(backend, SEEDS, more)
    assert chosen == task_id
    assert "--retries" in remark
    note_origin(backend, task_id, SEEDS)
    backend.frontier.tasks.change_options(task_id, more, solo=True)
    assert choose_task(backend, SEEDS, TaskOptions())[0] == task_id


def test_a_crawl_says_which_option_makes_it_start_afresh(backend):
    task_id = begin(backend)
    chosen, remark = choose_task(backend, SEEDS, replace(OPTIONS, max_depth=2, retries=5))
    assert chosen != task_id
    assert f"{task_id} has these seeds, but is not resumed: another --max-depth would" in remark
    chosen, remark = choose_task(backend, [Seed("http://b.test/")], OPTIONS)
    assert (chosen == task_id, remark) == (False, "")


def test_a_crawl_does_not_resume_into_another_store(rig, backend, tmp_path):
    task_id = begin(backend)
    with rig.redis.client() as redis:
        redis.hset(f"spider:task:{task_id}", "fetched", 1)
    with Backend(Location(redis=rig.redis.url, store=f"sqlite:///{tmp_path}/other.db")) as other:
        chosen, remark = choose_task(other, SEEDS, OPTIONS)
    assert chosen != task_id
    assert "another store" in remark
    assert choose_task(backend, SEEDS, OPTIONS)[0] == task_id
