"""Runs the job on a mini-cluster, inside a JVM that is already up."""

from __future__ import annotations

from dataclasses import replace

from streamspider.config.settings import JOB_NAME, JobConfig
from streamspider.flink import compat
from streamspider.flink.submitted_files import SubmittedFiles

# No checkpoints: the job's state is in Redis and the store, and the cluster ends with the job.
_SETTINGS = {
    "execution.target": "local",
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "jobmanager.rpc.address": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
    "taskmanager.host": "127.0.0.1",
    "web.submit.enable": "false",
    "web.cancel.enable": "false",
    "web.access-control-allow-origin": "none",  # Flink's own * lets any web page use its REST API
    # No record passes between tasks.
    "taskmanager.memory.network.min": "4 mb",
    "taskmanager.memory.network.max": "4 mb",
    # The parts of one JVM cannot lose each other, but a laptop may sleep.
    "heartbeat.timeout": "20 d",
    "pekko.ask.timeout": "2 min",
}
_TICK_SECONDS = 10.0  # longer than on a cluster, since no checkpoint waits for a tick to end


class MiniCluster:
    def __init__(self, gateway_port: int, config: JobConfig) -> None:
        compat.connect_to_gateway(gateway_port)  # before the slow imports
        compat.hide_worker_modules()
        from streamspider.flink.job import build_job
        from streamspider.flink.submit import job_environment

        compat.bind_only_to_loopback()
        workers = config.worker.workers
        env = job_environment(_SETTINGS | {"taskmanager.numberOfTaskSlots": str(workers)})
        build_job(env, replace(config, tick_seconds=_TICK_SECONDS), workers, SubmittedFiles())
        self._job = env.execute_async(JOB_NAME)
        self.web_url = compat.web_url(self._job)

    def state(self) -> str:
        return compat.job_state(self._job)
