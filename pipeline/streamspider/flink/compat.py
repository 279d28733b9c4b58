"""Everything that patches Beam, PyFlink or the JDK, or leans on their private parts.

Any upgrade may break these, and tests/flink/test_compat.py then says which. Imports are inside the
functions, since commands that never load Flink import this module too.
"""

from __future__ import annotations

import builtins
import importlib
import logging
import os
import runpy
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from pyflink.common import Configuration, JobClient
    from pyflink.datastream import DataStream, StreamExecutionEnvironment

# --- The JVM of a local job. PyFlink's own launcher is slow, and hides the JVM's errors.

GATEWAY_SERVER = "org.apache.flink.client.python.PythonGatewayServer"
# Its warnings hold the whole environment, passwords included.
LEAKING_LOGGER = "org.apache.beam.runners.fnexecution.control.DefaultJobBundleFactory"
# Flink reflects on these packages of the JDK, and `bind_only_to_loopback` on java.net.
OPENED_PACKAGES = (
    "java.lang java.lang.reflect java.net java.io java.nio sun.nio.ch java.text java.time "
    "java.util java.util.concurrent java.util.concurrent.atomic java.util.concurrent.locks"
)


def gateway_variables(port_file: Path, runner_folder: Path) -> dict[str, str]:
    """Where the gateway server writes its port, and finds the script that starts a worker."""
    return {"_PYFLINK_CONN_INFO_PATH": str(port_file), "PYFLINK_UDF_RUNNER_DIR": str(runner_folder)}


def gateway_port(port_file: Path) -> int:
    return int.from_bytes(port_file.read_bytes()[:4], "big")


def connect_to_gateway(port: int) -> None:
    """Makes PyFlink use the JVM on this port, which waits only a few seconds for us."""
    logging.getLogger().addHandler(logging.NullHandler())  # py4j logs each lost call at length
    os.environ["PYFLINK_GATEWAY_PORT"] = str(port)
    _jvm()


def bind_only_to_loopback() -> None:
    """Makes the JVM take "any address" to mean loopback.

    Beam opens its gRPC ports for Python workers on all interfaces, and has no setting for it.
    """
    from py4j.protocol import Py4JError

    java = _jvm().java
    try:
        field = java.lang.Class.forName("java.net.InetAddress").getDeclaredField("impl")
        field.setAccessible(True)
        addresses = field.get(None)
        field = addresses.getClass().getDeclaredField("anyLocalAddress")
        field.setAccessible(True)
        field.set(addresses, java.net.InetAddress.getLoopbackAddress())
    except Py4JError:
        print("This Java keeps the gRPC ports for workers open on all interfaces", file=sys.stderr)


def web_url(job: JobClient) -> str:
    """A mini-cluster's web UI is on a random port, which no public method tells."""
    from pyflink.util.java_utils import get_field_value

    cluster = get_field_value(job._j_job_client, "miniCluster")
    return str(cluster.getRestAddress().get().toString())


def job_state(job: JobClient) -> str:
    """Flink's name for the job's state, or GONE: a mini-cluster shuts down with its job."""
    with suppress(Exception):  # PyFlink's own Java errors share no base class
        return str(job._j_job_client.getJobStatus().get().name())
    return "GONE"


# --- Building and submitting a job.

FLINK_RUN = "org.apache.flink.client.cli.CliFrontend"
_RELAY_SECONDS = 0.2  # `flink run` copies our output from a pipe, and must get to its end


def hide_worker_modules() -> None:
    """For a process that only submits: PyFlink spends seconds on imports that only workers need."""
    _hide("apache_beam", "pyflink.fn_execution.stream_fast")


def use_worker_processes() -> None:
    """Otherwise a local job runs all its workers as threads of the submitting process."""
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112


def configuration_of(env: StreamExecutionEnvironment) -> Configuration:
    """The environment's own, which takes changes. PyFlink has no way to read what is set."""
    from pyflink.common import Configuration
    from pyflink.util.java_utils import get_j_env_configuration

    return Configuration(
        j_configuration=get_j_env_configuration(env._j_stream_execution_environment)
    )


def tick_each_second(env: StreamExecutionEnvironment, name: str) -> DataStream:
    """PyFlink wraps no source with a rate limit, and a sleep in Python holds up checkpoints."""
    from pyflink.common import Types
    from pyflink.datastream import SourceFunction

    datagen = _jvm().org.apache.flink.streaming.api.functions.source.datagen
    source = datagen.DataGeneratorSource(datagen.RandomGenerator.intGenerator(0, 1), 1, None)
    return env.add_source(SourceFunction(source), name, Types.INT()).set_parallelism(1)


def with_event_time(pairs: DataStream) -> DataStream:
    """Takes each (value, time) pair's time in the JVM. PyFlink would spread them over subtasks."""
    from pyflink.common import WatermarkStrategy
    from pyflink.datastream import DataStream

    eventtime = _jvm().org.apache.flink.streaming.api.functions.python.eventtime
    strategy = WatermarkStrategy.for_monotonous_timestamps()._j_watermark_strategy
    timed = pairs._j_data_stream.assignTimestampsAndWatermarks(
        strategy.withTimestampAssigner(eventtime.CustomTimestampAssigner())
    )
    return DataStream(timed).set_parallelism(1)


def exit_with(status: int) -> NoReturn:
    """Ends `flink run` too, which would otherwise bury our message under a Java stack trace."""
    if "PYFLINK_GATEWAY_PORT" in os.environ:
        from py4j.protocol import Py4JError

        with suppress(Py4JError):
            java = _jvm().java
            system = java.lang.System
            # In application mode the JVM is the JobManager, which must do its own ending.
            if FLINK_RUN in (system.getProperty("sun.java.command") or ""):
                time.sleep(_RELAY_SECONDS)
                # Its main thread would report its own shutdown as an error.
                system.setErr(java.io.PrintStream(java.io.OutputStream.nullOutputStream()))
                system.exit(status)
    sys.exit(status)


# --- Inside a worker.

FLINK_LOGGERS = ("apache_beam", "pyflink", "grpc", "py4j")


def import_worker_modules() -> None:
    """Imports PyFlink's worker without the large libraries that Beam loads if it can."""
    hidden = [name for name in ("pandas", "hdfs") if name not in sys.modules]
    _hide(*hidden)
    importlib.import_module("pyflink.fn_execution.beam.beam_sdk_worker_main")
    for name in hidden:
        del sys.modules[name]  # a spider may want it


def run_worker() -> None:
    """Does in this process what PyFlink's shell script starts a new Python for."""
    # Beam would run a pickled session found under this folder, which by default is /tmp.
    sys.argv.append(f"--semi_persist_dir={os.environ['BOOT_LOG_DIR']}")
    logging.root.addHandler(logging.NullHandler())  # silences the boot script's chatter
    runpy.run_module("pyflink.fn_execution.beam.beam_boot", run_name="__main__")


def is_worker_process() -> bool:
    """Whether Flink started this process for a worker, which may also be a submitter's thread."""
    return "WORKER_ID" in os.environ and "PYTHON_LOOPBACK_SERVER_ADDRESS" not in os.environ


def worker_folder() -> str | None:
    """The worker's own folder, which Flink deletes after it."""
    return os.environ.get("BOOT_LOG_DIR")


def stop_state_sampling() -> None:
    """Beam ends each bundle by waiting for its sleeping profiler thread, for up to 200 ms."""
    from apache_beam.runners.worker.statesampler import StateSampler

    StateSampler.run = lambda self: None  # Flink does not use its timings


def mend_print() -> None:
    """PyFlink's own `print` refuses `flush=`, and sends a line's parts to the wrong file."""
    if not (original := getattr(getattr(builtins.print, "__self__", None), "_print", None)):
        return

    def print_joined(*values: object, sep: str | None = None, **options: Any) -> None:
        """On a cluster, each write is a line of the log."""
        original((" " if sep is None else sep).join(map(str, values)), **options)

    builtins.print = print_joined


def move_logging_off_root() -> None:
    """Beam sends all that the root logger gets to the JVM. Now only Flink's own loggers do."""
    handlers, logging.root.handlers = logging.root.handlers, []
    for name in FLINK_LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [*handlers, logging.NullHandler()], False
    logging.root.addFilter(lambda record: not _is_flinks(record.pathname))


def silence_prints() -> None:
    """Beam prints when it loses the JVM, which is how a local job stops, and what it logs too."""
    for name in ("log_handler", "sdk_worker"):
        module = importlib.import_module(f"apache_beam.runners.worker.{name}")
        vars(module)["print"] = lambda *_, **__: None


def raised_in_flink(trace: TracebackType | None) -> bool:
    return any(_is_flinks(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(trace))


def _is_flinks(file: str) -> bool:
    return any(f"-packages/{package}/" in file for package in FLINK_LOGGERS)


def _hide(*modules: str) -> None:
    sys.modules.update(dict.fromkeys(modules))  # type: ignore[arg-type]


def _jvm() -> Any:
    from pyflink.java_gateway import get_gateway

    return get_gateway().jvm
