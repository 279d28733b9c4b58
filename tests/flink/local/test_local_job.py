import os
import signal
import subprocess
import sys

import psutil
import pytest
import requests

from streamspider.config.settings import JobConfig, WorkerOptions
from streamspider.errors import StreamspiderError
from streamspider.flink.local.job import LocalJob
from streamspider.flink.local.lock import crawl_lock
from tests.support.flink_cluster import is_alive, python_workers
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for

PASSWORD = "hunter2-secret"
COMMAND = """
import pathlib, sys, time
from streamspider.flink.local.job import LocalJob
from streamspider.flink.local.lock import crawl_lock
from streamspider.config.settings import JobConfig

folder = pathlib.Path(sys.argv[1])
config = JobConfig(id="job", redis_url=sys.argv[2], store_url=f"sqlite:///{folder}/pages.db")
with crawl_lock(folder), LocalJob(config, folder) as job:
    while not job.running:
        job.check()
        time.sleep(0.1)
    print("pyflink" in sys.modules, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def config(tmp_path):
    with RedisServer(tmp_path / "redis", "--requirepass", PASSWORD) as server:
        yield lambda **worker: JobConfig(
            id="job",
            redis_url=server.url.replace("//", f"//:{PASSWORD}@"),
            store_url=f"sqlite:///{tmp_path}/pages.db",
            worker=WorkerOptions(**worker),
        )


def wait_until_running(job):
    wait_for(lambda: job.check() or job.running, "the job to run")


def processes_of_job():
    children = psutil.Process().children()
    (host,) = [one for one in children if "streamspider.flink.local.host" in one.cmdline()]
    return [host, *host.children(recursive=True)]


def test_a_second_crawl_on_one_folder_is_refused(tmp_path):
    refusal = pytest.raises(StreamspiderError, match=rf"another crawl \(process {os.getpid()}\)")
    with crawl_lock(tmp_path), refusal, crawl_lock(tmp_path):
        pass
    with crawl_lock(tmp_path):
        pass


def test_a_recorded_id_that_now_belongs_to_another_process_is_left_alone(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        (tmp_path / "job.json").write_text(f'[{other.pid}, "{tmp_path}/streamspider-job-x"]')
        with crawl_lock(tmp_path):
            assert other.poll() is None


@pytest.mark.usefixtures("broken_java")
def test_a_java_that_cannot_run_flink_gives_one_sentence(tmp_path, config):
    refusal = pytest.raises(StreamspiderError, match=r"^.*cannot run Flink.*flink\.log\)$")
    with LocalJob(config(), tmp_path) as job, refusal:
        wait_until_running(job)


@pytest.mark.flink
def test_a_local_job_keeps_to_itself_replaces_workers_and_leaves_nothing(tmp_path, config):
    folder = tmp_path / "my données, 1"
    with LocalJob(config(workers=2), folder) as job:
        wait_until_running(job)
        wait_for(lambda: len(python_workers(os.getpid())) == 2, "a process for each worker")
        answer = requests.get(f"{job.web_url}/jobs")
        assert answer.headers["Access-Control-Allow-Origin"] == "none"
        (listed,) = answer.json()["jobs"]
        vertices = requests.get(f"{job.web_url}/jobs/{listed['id']}").json()["vertices"]
        assert {vertex["name"]: vertex["parallelism"] for vertex in vertices} == {
            "Source: Worker ticks -> RedisSource, Crawl, RedisSink": 2,
            "Source: Director ticks -> Director": 1,
        }
        for process in processes_of_job():
            assert PASSWORD not in " ".join([*process.cmdline(), *process.environ().values()])
            assert os.getsid(process.pid) != os.getsid(0)
            assert {each.laddr.ip for each in process.net_connections("tcp")} <= {
                "127.0.0.1",
                "::ffff:127.0.0.1",
            }

        crashed, spared = python_workers(os.getpid())
        os.kill(crashed, signal.SIGSEGV)
        wait_for(lambda: set(python_workers(os.getpid())) - {crashed, spared}, "a new worker")
        assert spared in python_workers(os.getpid())
        job.check()
        processes = processes_of_job()
        scratch = processes[0].environ()["_STREAMSPIDER_SCRATCH"]

    # One that is exiting has no environment any more, so the job cannot find it to wait for it.
    wait_for(lambda: not any(map(is_alive, processes)), "the last exit", timeout=2)
    assert not os.path.exists(scratch)
    assert f"worker process {crashed} ended" in (folder / "logs" / "crawl.log").read_text()
    assert all(PASSWORD not in log.read_text() for log in (folder / "logs").iterdir())


@pytest.mark.flink
def test_workers_that_crash_at_every_start_give_one_sentence(tmp_path, config, monkeypatch):
    crash = "import os; os.register_at_fork(after_in_child=lambda: os._exit(9))"
    (tmp_path / "sitecustomize.py").write_text(crash)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    refusal = pytest.raises(StreamspiderError, match=r"^the job could not start: .*crash.*\.log\)$")
    with LocalJob(config(), tmp_path) as job, refusal:
        wait_until_running(job)


@pytest.mark.flink
def test_workers_follow_their_jvm_and_the_next_start_ends_what_a_kill_left(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        arguments = [sys.executable, "-c", COMMAND, tmp_path, server.url]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
            assert command.stdout.readline() == b"False\n", "the command imported Flink"
            host, *others = psutil.Process(command.pid).children(recursive=True)
            (worker,) = map(psutil.Process, python_workers(command.pid))
            (jvm,) = [one for one in host.children() if "-cp" in one.cmdline()][:1]
            host.suspend()
            command.kill()
        try:
            jvm.kill()
            wait_for(lambda: not is_alive(worker), "the worker to follow its JVM", 20)
        finally:
            with crawl_lock(tmp_path):
                assert not any(map(is_alive, [host, *others]))
