"""`submit --spider FILE.py`: code that travels with its task."""

import json
import linecache
import re
import sys
import threading

import pytest

from streamspider import InputError
from tests.support.tasks import Gate, command, wait_until_archived
from tests.support.waiting import wait_for
from tests.web.serving import dashboard

SPIDER = """
from streamspider import Spider
{top}
spider = Spider("prices")

@spider.stage
def page(response):
    yield {{"said": {said}}}
    yield from response.follow_all(response.css("a"))
"""
# True in a job's threads, and not where the file is checked.
IN_JOB = "import threading\nif threading.current_thread() is not threading.main_thread():\n    "


@pytest.fixture
def write(tmp_path):
    def write(said="1", top="", folder="own"):
        path = tmp_path / folder / "prices.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(SPIDER.format(said=said, top=top))
        return path

    return write


@pytest.fixture
def url(site):
    return site.page("/", "<title>tea</title>")


def said(rig, task):
    return [item.fields["said"] for item in rig.client.items(rig.wait(task).id)]


def code_keys(rig):
    with rig.redis.client() as redis:
        return redis.keys("spider:code*")


def test_a_file_travels_with_its_helper_and_toml_and_is_freed_afterwards(rig, write, url):
    path = write("[helper.WORD, spider.config['size']]", "import helper\nprint('loading')")
    path.with_name("helper.py").write_bytes("\ufeffWORD = 'thé'\r\n".encode())
    path.with_suffix(".toml").write_text("size = 3")
    done = command("submit", url, "--spider", path, "--delay", "0", "--id", "one", *rig.flags)
    assert (done.status, done.out) == (0, "one\n") and "loading" in done.err
    threads, modules = set(threading.enumerate()), set(sys.modules)
    assert said(rig.start(accept_code=True), "one") == [["thé", 3]]
    assert rig.client.task("one").spider == "prices"
    wait_for(lambda: not code_keys(rig))
    wait_for(lambda: not any(one.name == "spider" for one in set(threading.enumerate()) - threads))
    wait_for(lambda: not any(name.startswith("_spiders_") for name in set(sys.modules) - modules))
    assert "kept_code" not in rig.client._backend.store.task_options("one")


def test_each_task_keeps_its_own_version_beside_the_jobs_and_over_a_restart(
    rig, write, new_site, url
):
    site = new_site()
    site.page("/", "")
    loaded = write("'loaded'", folder="loaded")
    rig.start(files=[loaded], accept_code=True)
    gate = Gate(site, body='<a href="/">')
    old = rig.submit(gate.url, spider=write("'old'"))
    gate.wait_until_reached()
    new = rig.submit(url, spider=str(path := write("'new'")))
    path.unlink()
    assert said(rig, new) == ["new"]
    assert said(rig, rig.submit(url, spider="prices")) == ["loaded"]
    rig.stop()
    gate.open()
    assert said(rig.start(files=[loaded], accept_code=True), old) == ["old", "old"]


def test_a_job_without_the_flag_runs_no_file_whoever_lets_it_in(rig, write, url, site, tmp_path):
    ran = tmp_path / "ran"
    path = write(top=f"{IN_JOB}open({str(ran)!r}, 'w').close()")
    task = rig.submit(url, spider=path)  # no job is there to refuse it
    assert any("--accept-code" in warning for warning in rig.client.status().warnings)
    rig.start()
    assert "--accept-code" in wait_for(lambda: rig.client.task(task).note)
    with pytest.raises(InputError, match="restart it with --accept-code"):
        rig.submit(url, spider=path)
    assert not ran.exists() and not site.visits
    rig.stop()
    rig.start(accept_code=True).client.resume(task)
    assert said(rig, task) == [1] and ran.exists()


def test_neither_the_dashboard_nor_the_inbox_runs_a_file(rig, write, url, tmp_path):
    ran = tmp_path / "ran"
    path = write(top=f"open({str(ran)!r}, 'w').close()")
    attempts = [{"spider": str(path)}, {"code": "0" * 32}, {"kept_code": path.read_text()}]
    with dashboard(rig.start(accept_code=True)) as web:
        for options in attempts:
            task = {"items": [{"url": url}], "options": options}
            assert web.post("/api/tasks", json=task).status_code == 400
            rig.redis.cli("-x", "LPUSH", "spider:inbox", input=json.dumps(task))
    wait_for(lambda: rig.client.status().totals["rejected"] == len(attempts))
    assert not ran.exists() and rig.client.tasks() == []


def test_rounds_and_retries_run_the_file_as_it_was_submitted(rig, write, site):
    rig.start(accept_code=True).submit(site.url("/"), spider=write("'then'"), every="1s", id="w")
    write("'now'")
    rounds = wait_for(lambda: (done := rig.client._backend.store.tasks(9))[1:] and done)
    rig.client.cancel("w")
    wait_for(lambda: not code_keys(rig))
    assert "keeps the spider's files" in command("task", "show", rounds[0].id, *rig.flags).err
    again = rig.wait(rig.client.retry(rounds[0].id))
    assert again.failed == 1
    wait_until_archived(rig, again.id)
    site.page("/", "")
    assert said(rig, rig.client.retry(again.id)) == ["then"]


def test_a_file_that_raises_or_blocks_in_the_job_holds_up_no_other_task(rig, write, url, tmp_path):
    rig.start(accept_code=True, page_timeout=4)
    wait = (
        f"import os, time\n    while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(.1)"
    )
    blocks = rig.submit(url, spider=write(top=IN_JOB + wait))
    raises = rig.submit(url, spider=write(top=f"{IN_JOB}import absent"), queue="default")
    assert said(rig, rig.submit(url, spider=write(), queue="default")) == [1]
    assert rig.wait(raises).state == "cancelled"
    assert "prices.py line 5: ModuleNotFoundError" in rig.client.task(raises).note
    assert "prices.py has not loaded after 4 s" in rig.wait(blocks).note
    (tmp_path / "go").touch()


def test_a_bad_file_is_refused_at_once_and_leaves_nothing(rig, write, url):
    with pytest.raises(InputError, match=r"prices\.py line 3: ZeroDivisionError"):
        rig.submit(url, spider=write(top="1 / 0"))
    with pytest.raises(InputError, match="nothing to crawl"):
        rig.submit(spider=write())
    with pytest.raises(InputError, match="no queue"):
        rig.submit(url, spider=write(), queue="absent")
    path = write(top="import helper\n" + "#" * 600_000)
    path.with_name("helper.py").write_text("#" * 600_000)
    with pytest.raises(InputError, match="over the limit of 1,048,576"):
        rig.submit(url, spider=path)
    rig.client._backend.frontier.code.free_unused()
    assert rig.client.tasks() == code_keys(rig) == []


def held_back(rig):
    """The spiders whose tasks the workers do not take for now."""
    with rig.redis.client() as redis:
        loads = [redis.hget(key, "load") for key in redis.keys("spider:worker:*")]
    return [spider for load in loads if load for spider in json.loads(load)["spiders"]]


def blocking(until):
    wait = f"while not os.path.exists({str(until)!r}): time.sleep(.05)"
    return f"import os, time\ndef block():\n    {wait}\n"


@pytest.mark.parametrize("slow_one", ["loaded", "submitted"])
def test_a_slow_spider_does_not_hold_back_its_namesake(
    rig, write, url, new_site, tmp_path, slow_one
):
    paths = {
        one: write("block()" if one == slow_one else "1", blocking(tmp_path / "go"), folder=one)
        for one in ("loaded", "submitted")
    }
    spiders = {"loaded": "prices", "submitted": paths["submitted"]}
    rig.start(files=[paths["loaded"]], accept_code=True, concurrency=8)
    slow = rig.submit(new_site().page("/", ""), spider=spiders.pop(slow_one))
    try:
        wait_for(lambda: held_back(rig))
        assert rig.wait(rig.submit(url, spider=spiders.popitem()[1]), timeout=20).items == 1
    finally:
        (tmp_path / "go").touch()
    assert said(rig, slow) == [None]


@pytest.mark.parametrize("loads", [True, False])
def test_a_worker_leaves_a_task_alone_while_its_file_loads(rig, write, url, tmp_path, loads):
    first = str(tmp_path / "first")  # the director, which loads the file before any worker
    top = f"{IN_JOB}block() if os.path.exists({first!r}) else os.mkdir({first!r})"
    rig.start(accept_code=True, page_timeout=60 if loads else 2)
    task = rig.submit(url, spider=write(top=blocking(tmp_path / "go") + top))
    try:
        wait_for(lambda: held_back(rig))
        assert rig.crawl(url).fetched == 1
        if not loads:
            assert "has not loaded after 2 s" in wait_for(lambda: rig.client.task(task).note)
    finally:
        (tmp_path / "go").touch()
    rig.client.resume(task)
    assert said(rig, task) == [1]


def test_a_traceback_quotes_its_own_version_of_the_file(rig, write, url, new_site):
    gate = Gate(new_site())
    old = rig.start(accept_code=True).submit(gate.url, spider=write("{}['old']"))
    gate.wait_until_reached()
    new = rig.crawl(url, spider=write("{}['new']"))
    gate.open()
    for task, word in (rig.wait(old), "old"), (new, "new"):
        [page] = rig.pages(task).values()
        assert 'prices.py", line 8' in page.error and f"{{}}['{word}']" in page.error
    shown = re.search(r'"(\w+/prices.py)"', page.error)[1]
    wait_for(lambda: shown not in linecache.cache)


def test_a_file_may_bear_the_name_of_a_built_in_spider(rig, write, url):
    path = write()
    path.write_text(path.read_text().replace('"prices"', '"content"'))
    task = rig.submit(url, spider=path)
    assert any("--accept-code" in warning for warning in rig.client.status().warnings)
    assert said(rig.start(accept_code=True), task) == [1]
