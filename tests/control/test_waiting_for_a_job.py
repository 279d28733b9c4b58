"""Tasks that are submitted before their job, or their spider, is there."""

import subprocess
import sys

import pytest

from streamspider import InputError
from tests.support.waiting import wait_for

SPIDER = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage
def page(response):
    yield {"url": response.url}
"""


@pytest.fixture
def shop(tmp_path):
    (path := tmp_path / "shop.py").write_text(SPIDER)
    return path


@pytest.mark.parametrize("earlier_job", [False, True])
def test_a_task_waits_for_the_job_that_has_its_spider(rig, site, shop, earlier_job):
    if earlier_job:
        rig.start().stop()
    task = rig.submit(site.page("/", ""), spider="shop")
    assert f'task {task} waits for the spider "shop"' in "".join(rig.client.status().warnings)
    assert rig.start(files=[shop]).wait(task).items == 1


def test_a_running_job_refuses_a_mistyped_name_and_says_so_of_earlier_ones(rig, site, shop):
    url = site.page("/", "")
    first, second = (rig.submit(url, spider=name, queue="default") for name in ("shp", "sho"))
    rig.start(files=[shop])
    with pytest.raises(InputError, match=r"no spider 'shp' \(it has: pages, news, content, shop\)"):
        rig.submit(url, spider="shp")
    with pytest.raises(InputError, match="nothing to crawl"):
        rig.submit(spider="shop")
    assert 'no spider "shp"' in wait_for(lambda: rig.client.task(first).note)
    assert f'task {second} waits for the spider "sho"' in "".join(rig.client.status().warnings)


def test_a_task_without_seeds_fails_if_its_spider_proves_to_need_them(rig, shop):
    task = rig.submit(spider="shop")
    assert rig.start(files=[shop]).wait(task).failed == 1
    assert 'the spider "shop" needs seeds' in rig.client.failures(task)[0].error
    with pytest.raises(InputError, match="-a is for Scrapy spiders"):
        rig.submit("http://127.3.0.1:9/", spider="shop", arguments="a=1")


def test_a_script_that_waits_with_no_job_is_warned_once(tmp_path):
    script = (
        "import contextlib, sys, streamspider\n"
        "client = streamspider.Client(data=sys.argv[1])\n"
        "client.submit('http://127.3.0.1:9/', id='one')\n"
        "for _ in range(2):\n"
        "    with contextlib.suppress(TimeoutError): client.wait('one', timeout=0.1)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stderr == "No job is running, so task one waits: start `streamspider run`.\n"


def test_waiting_gives_no_warning_while_a_job_starts(rig, caplog):
    task = rig.submit("http://127.3.0.1:9/")
    rig.client._backend.frontier.job.note_state("starting")
    with pytest.raises(TimeoutError):
        rig.client.wait(task, timeout=0)
    assert caplog.messages == []
