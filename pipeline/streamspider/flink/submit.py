"""Submits the job from a script that `flink run -py` started."""

from __future__ import annotations

import os
import sys

from pyflink.common import Configuration
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.util.java_utils import get_j_env_configuration

from streamspider.flink.job import JOB_NAME, build_job
from streamspider.settings import JobConfig

_RESTART_FOR_EVER = {
    "restart-strategy.type": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": str(2**31 - 1),
    "restart-strategy.fixed-delay.delay": "1 s",
}


def submit_job(config: JobConfig) -> None:
    """Runs the job; returns at once under `flink run -d`. With one worker asked, `-p` decides."""
    env = job_environment({})
    workers = config.worker.workers
    build_job(env, config, workers if workers > 1 else max(1, env.get_parallelism()))
    env.execute(JOB_NAME)


def job_environment(settings: dict[str, str]) -> StreamExecutionEnvironment:
    """Flink's environment, with our defaults for what its configuration leaves open."""
    # Otherwise a local job runs all its workers as threads of this process.
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112
    given = Configuration()
    for key, value in settings.items():
        given.set_string(key, value)
    env = StreamExecutionEnvironment.get_execution_environment(given)
    current = Configuration(
        j_configuration=get_j_env_configuration(env._j_stream_execution_environment)
    )
    if not current.contains_key("python.executable"):
        env.set_python_executable(sys.executable)
    if not current.contains_key("restart-strategy.type"):
        for key, value in _RESTART_FOR_EVER.items():
            current.set_string(key, value)
    return env
