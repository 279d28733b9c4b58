"""Each patch against the installed PyFlink, Beam and JVM. Patches run in processes of their own."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import streamspider
from streamspider.flink import compat
from streamspider.flink.local.jvm import Jvm
from streamspider.local.programs import ensure_program
from tests.support.flink_cluster import FLINK_BIN

PRIVATE = re.compile(
    r"\b_j_|java_gateway|java_utils|fn_execution|apache_beam\.|org\.apache\.(flink|beam)\b"
    r"|setAccessible|PYFLINK_[A-Z]|_python_worker|BOOT_LOG_DIR|WORKER_ID|PYTHON_LOOPBACK"
)
SAMPLE = """
import time
from apache_beam.runners.worker.statesampler import StateSampler
from apache_beam.utils.counters import CounterFactory

def samples():
    sampler = StateSampler("stage", CounterFactory(), sampling_period_ms=1)
    sampler.start()
    deadline = time.monotonic() + 1
    while not sampler.time_since_transition and time.monotonic() < deadline:
        time.sleep(0.01)
    sampler.stop()
    return sampler.time_since_transition > 0

before = samples()
compat.stop_state_sampling()
print(json.dumps([before, samples()]))
"""
# In place of the fork server, which would import the whole crawler.
WORKER = """#!/bin/sh
exec "$python" -c 'from streamspider.flink import compat
import os
os.environ["OUR_RUNNER"] = "1"
compat.import_worker_modules()
compat.run_worker()' "$@"
"""
# `flink run` is a JVM too. Its main class shows only in this property, so one JVM can act both.
JOB = """
compat.connect_to_gateway(int(sys.argv[1]))
compat.hide_worker_modules()
from pyflink.common import Types
from pyflink.datastream import ProcessFunction
from pyflink.java_gateway import get_gateway
from streamspider.flink.local.minicluster import _SETTINGS
from streamspider.flink.submit import job_environment
import pathlib, requests, time

java, seen, report = get_gateway().jvm.java, {}, pathlib.Path(sys.argv[2])
any_address = lambda: java.net.InetSocketAddress(0).getAddress().getHostAddress()
seen["any address"] = [any_address(), compat.bind_only_to_loopback() or any_address()]
seen["logger"] = java.lang.Class.forName(compat.LEAKING_LOGGER).getDeclaredField("LOG").getName()

class Report(ProcessFunction):
    def process_element(self, pair, context):
        found = {
            "event time": context.timestamp(),
            "own process": compat.is_worker_process() and "OUR_RUNNER" in os.environ,
            "folder": compat.worker_folder(),
            "session folder": os.environ["SEMI_PERSISTENT_DIRECTORY"],
        }
        with report.open("a") as file:
            file.write(json.dumps(found) + "\\n")

env = job_environment(_SETTINGS | {"parallelism.default": "1"})
compat.configuration_of(env).set_string("pipeline.max-parallelism", "77")
seen["max parallelism"] = env.get_max_parallelism()
pair = Types.TUPLE([Types.INT(), Types.LONG()])
pairs = compat.tick_each_second(env, "Ticks").map(lambda tick: (tick, 1234), pair)
compat.with_event_time(pairs).process(Report())
began = time.monotonic()
job = env.execute_async("compat")
while not (report.exists() and report.read_text().count("\\n") > 1):
    assert compat.job_state(job) in ("INITIALIZING", "CREATED", "RUNNING")
    time.sleep(0.1)
seen["ticks a second"] = report.read_text().count("\\n") / (time.monotonic() - began)
seen["worker"] = json.loads(report.read_text().splitlines()[0])
seen["state"] = compat.job_state(job)
with requests.Session() as http:
    http.trust_env = False
    seen["jobs"] = http.get(compat.web_url(job) + "/jobs/overview").json()["jobs"]
seen["imported"] = [name for name in sys.modules if name.startswith("apache_beam.")]
print(json.dumps(seen), flush=True)
java.lang.System.setProperty("sun.java.command", sys.argv[3] + " run")
compat.exit_with(7)
"""


def python(code, *arguments, status=0):
    start = "import json, os, sys\nfrom streamspider.flink import compat\n"
    words = [sys.executable, "-c", start + code, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=240)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_no_other_module_touches_private_parts():
    package = Path(streamspider.__file__).parent
    touching = [path for path in package.rglob("*.py") if PRIVATE.search(path.read_text())]
    assert touching == [Path(compat.__file__)]


def test_importing_the_module_loads_neither_flink_nor_beam():
    loaded = python("print(json.dumps(list(sys.modules)))")
    assert not {"pyflink", "py4j", "apache_beam"} & set(loaded)


def test_beams_profiler_samples_until_it_is_patched():
    assert python(SAMPLE) == [True, False]


def test_a_worker_does_without_pandas_but_a_spider_may_import_it():
    code = """
compat.import_worker_modules()
loaded = [name for name in ("apache_beam", "pandas", "hdfs") if name in sys.modules]
import pandas, hdfs
print(json.dumps(loaded))
"""
    assert python(code) == ["apache_beam"]


def test_a_worker_s_print_takes_flush_and_writes_a_line_at_once():
    code = """
import builtins, types
from pyflink.fn_execution.beam.beam_sdk_worker_main import CustomPrint
builtins.print, written = CustomPrint(print).print, []
compat.mend_print()
print("a", 1, file=types.SimpleNamespace(write=written.append, flush=list), flush=True)
print(json.dumps(written))
"""
    assert python(code) == ["a 1", "\n"]


def test_pyflink_still_names_what_we_hide_and_read():
    home = FLINK_BIN.parent
    assert "stream_fast" in (home / "fn_execution" / "__init__.py").read_text()
    boot = (home / "fn_execution" / "beam" / "beam_boot.py").read_text()
    assert "PYTHON_LOOPBACK_SERVER_ADDRESS" in boot
    (jar,) = home.glob("lib/flink-dist-*.jar")
    with zipfile.ZipFile(jar) as classes:
        assert compat.FLINK_RUN.replace(".", "/") + ".class" in classes.namelist()
    assert compat.FLINK_RUN in (FLINK_BIN / "flink").read_text()


@pytest.mark.flink
class TestInAJvm:
    @pytest.fixture(scope="class")
    @staticmethod
    def seen(tmp_path_factory):
        """What one job saw, from the start of its JVM to the end."""
        folder = tmp_path_factory.mktemp("jvm")
        runner = folder / "pyflink-udf-runner.sh"
        runner.write_text(WORKER)
        runner.chmod(0o755)
        with (folder / "flink.log").open("wb") as log, pytest.MonkeyPatch.context() as patch:
            patch.setattr("streamspider.flink.local.jvm._RUNNER_FOLDER", folder)
            jvm = Jvm(ensure_program("java"), folder, [], log.fileno())
        try:
            found = python(JOB, jvm.gateway_port(), folder / "report", compat.FLINK_RUN, status=7)
            return found | {"exit status": jvm.process.wait(60), "scratch": folder}
        finally:
            jvm.process.kill()
            jvm.process.wait()

    def test_any_address_comes_to_mean_loopback(self, seen):
        assert seen["any address"] == ["0.0.0.0", "127.0.0.1"]

    def test_the_logger_that_we_silence_exists(self, seen):
        assert seen["logger"] == "LOG"

    def test_the_mini_cluster_tells_its_web_address_and_the_jobs_state(self, seen):
        assert [job["name"] for job in seen["jobs"]] == ["compat"]
        assert seen["state"] == "RUNNING"

    def test_a_job_is_submitted_without_importing_beam(self, seen):
        assert seen["imported"] == []

    def test_a_change_to_the_configuration_reaches_the_environment(self, seen):
        assert seen["max parallelism"] == 77

    def test_ticks_are_rationed_and_pairs_get_their_event_time(self, seen):
        assert seen["ticks a second"] < 2
        assert seen["worker"]["event time"] == 1234

    def test_our_script_starts_the_worker_as_a_process_with_a_folder_of_its_own(self, seen):
        worker = seen["worker"]
        assert worker["own process"]
        assert seen["scratch"] in Path(worker["folder"]).parents
        assert worker["session folder"] == worker["folder"]

    def test_flink_run_ends_with_our_status(self, seen):
        assert seen["exit status"] == 7
