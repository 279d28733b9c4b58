"""Submits the job from a script that `flink run -py` started."""

from __future__ import annotations

import sys

from py4j.protocol import Py4JJavaError
from pyflink.common import Configuration
from pyflink.datastream import StreamExecutionEnvironment

from streamspider.config.settings import JOB_NAME, JobConfig
from streamspider.errors import InputError, StreamspiderError
from streamspider.flink import compat
from streamspider.flink.job import build_job
from streamspider.flink.submitted_files import ONE_MACHINE, SubmittedFiles
from streamspider.flink.taskmanagers import other_machines

_RESTART_FOR_EVER = {
    "restart-strategy.type": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": str(2**31 - 1),
    "restart-strategy.fixed-delay.delay": "1 s",
}


def submit_job(config: JobConfig) -> None:
    """Runs the job; returns at once under `flink run -d`. With one worker asked, `-p` decides."""
    env = job_environment({})
    workers = config.worker.workers
    files = SubmittedFiles.of(config)
    if files.sqlite:
        _refuse_other_machines(compat.configuration_of(env))
    build_job(env, config, workers if workers > 1 else max(1, env.get_parallelism()), files)
    try:
        env.execute(JOB_NAME)
    except Py4JJavaError as error:
        cause = error.java_exception
        while deeper := cause.getCause():
            cause = deeper
        reason = str(cause.getMessage() or cause.toString()).partition("\n")[0]
        raise StreamspiderError(
            f"Flink did not take the job, or has ended it ({reason}): check the cluster"
        ) from None


def job_environment(settings: dict[str, str]) -> StreamExecutionEnvironment:
    """Flink's environment, with our defaults for what its configuration leaves open."""
    compat.use_worker_processes()
    given = Configuration()
    for key, value in settings.items():
        given.set_string(key, value)
    env = StreamExecutionEnvironment.get_execution_environment(given)
    current = compat.configuration_of(env)
    if not current.contains_key("python.executable"):
        env.set_python_executable(sys.executable)
    if not current.contains_key("restart-strategy.type"):
        for key, value in _RESTART_FOR_EVER.items():
            current.set_string(key, value)
    return env


def _refuse_other_machines(settings: Configuration) -> None:
    """Saves the wait. The operators check again, since TaskManagers may join later."""
    if settings.get_string("execution.target", "") != "remote":
        return
    host = settings.get_string("rest.address", settings.get_string("jobmanager.rpc.address", ""))
    if others := other_machines(f"http://{host}:{settings.get_integer('rest.port', 8081)}"):
        raise InputError(f"the cluster has a TaskManager on {others[0]}, and {ONE_MACHINE}")
