import psutil
import pytest
import requests

from tests.support.flink_cluster import FlinkCluster, is_alive
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for

PASSWORD = "hunter2-secret"
SCRIPT = """
import os
from streamspider.flink.submit import submit_job
from streamspider.config.settings import JobConfig

submit_job(JobConfig(id=os.urandom(8).hex(), redis_url=os.environ["R"], store_url=os.environ["S"]))
"""


def running_workers(cluster, job, count):
    """The workers, once all of them have passed a new checkpoint."""
    wait_for(lambda: len(cluster.python_workers()) == count, "a process for each worker")
    before = cluster.completed_checkpoints(job)
    wait_for(lambda: cluster.completed_checkpoints(job) > before, "a checkpoint")
    return [psutil.Process(pid) for pid in cluster.python_workers()]


@pytest.mark.flink
@pytest.mark.timeout(600)
def test_a_cluster_job_moves_on_grows_hides_passwords_and_leaves_no_worker(tmp_path):
    script = tmp_path / "job.py"
    script.write_text(SCRIPT)
    with (
        RedisServer(tmp_path / "redis", "--requirepass", PASSWORD) as redis,
        FlinkCluster(tmp_path, settings={"execution.checkpointing.interval": "1 s"}) as cluster,
    ):
        env = {"R": redis.url.replace("//", f"//:{PASSWORD}@"), "S": f"sqlite:///{tmp_path}/db"}
        assert requests.get(f"{cluster.url}/jobs").headers["Access-Control-Allow-Origin"] == "none"
        job = cluster.run(script, env=env)
        running_workers(cluster, job, 1)
        body = {"target-directory": str(tmp_path / "savepoints")}
        request = cluster.rest(f"/jobs/{job}/savepoints", "POST", body)["request-id"]
        progress = f"/jobs/{job}/savepoints/{request}"
        saved = wait_for(lambda: cluster.rest(progress).get("operation"), "the savepoint")
        (worker,) = map(psutil.Process, cluster.python_workers())
        cluster.cancel(job)
        wait_for(lambda: not is_alive(worker), "the worker to end with its job", 20)

        job = cluster.run(script, flink_args=["-p", 2, "-s", saved["location"]], env=env)
        running_workers(cluster, job, 2)
        vertices = cluster.rest(f"/jobs/{job}")["vertices"]
        assert sorted(vertex["tasks"]["RUNNING"] for vertex in vertices) == [1, 2]

        (orphan,) = map(psutil.Process, cluster.python_workers(0))
        cluster.kill_taskmanager(0)
        wait_for(lambda: not is_alive(orphan), "the worker to end with its JVM", 20)
        cluster.start_taskmanager()
        running_workers(cluster, job, 2)

        for path in ("", "/config", "/plan", "/exceptions", "/jobmanager/config"):
            assert PASSWORD not in str(cluster.rest(f"/jobs/{job}{path}"))
    assert all(PASSWORD not in log.read_text() for log in cluster.logs.iterdir())
