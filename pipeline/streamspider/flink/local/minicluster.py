"""Runs the job on a mini-cluster, inside a JVM that is already up."""

from __future__ import annotations

import logging
import os
import sys
from contextlib import suppress
from dataclasses import replace

from py4j.protocol import Py4JError
from pyflink.java_gateway import get_gateway

from streamspider.config.settings import JOB_NAME, JobConfig
from streamspider.flink.premises import Premises

_WORKERS_ONLY = ("apache_beam", "pyflink.fn_execution.stream_fast")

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
_TICK_SECONDS = 10.0  # no checkpoint waits for it


class MiniCluster:
    def __init__(self, gateway_port: int, config: JobConfig) -> None:
        logging.getLogger().addHandler(logging.NullHandler())  # py4j logs each lost call at length
        os.environ["PYFLINK_GATEWAY_PORT"] = str(gateway_port)
        get_gateway()  # before the slow imports: the JVM waits only a few seconds for us
        # PyFlink spends seconds trying these imports, though only workers need them.
        sys.modules.update(dict.fromkeys(_WORKERS_ONLY))  # type: ignore[arg-type]
        from pyflink.util.java_utils import get_field_value

        from streamspider.flink.job import build_job
        from streamspider.flink.submit import job_environment

        _bind_only_to_loopback()
        workers = config.worker.workers
        env = job_environment(_SETTINGS | {"taskmanager.numberOfTaskSlots": str(workers)})
        build_job(env, replace(config, tick_seconds=_TICK_SECONDS), workers, Premises())
        self._job = env.execute_async(JOB_NAME)._j_job_client
        cluster = get_field_value(self._job, "miniCluster")
        self.web_url = str(cluster.getRestAddress().get().toString())

    def state(self) -> str:
        """Flink's name for the job's state, or GONE."""
        with suppress(Exception):  # PyFlink's own Java errors share no base class
            return str(self._job.getJobStatus().get().name())
        return "GONE"


def _bind_only_to_loopback() -> None:
    """Makes this JVM take "any address" to mean loopback.

    Beam opens its gRPC ports for Python workers on all interfaces, and has no setting for it.
    """
    jvm = get_gateway().jvm
    try:
        field = jvm.java.lang.Class.forName("java.net.InetAddress").getDeclaredField("impl")
        field.setAccessible(True)
        addresses = field.get(None)
        field = addresses.getClass().getDeclaredField("anyLocalAddress")
        field.setAccessible(True)
        field.set(addresses, jvm.java.net.InetAddress.getLoopbackAddress())
    except Py4JError:
        print("This Java keeps the gRPC ports for workers open on all interfaces", file=sys.stderr)
