"""Starts the JVM of a mini-cluster, tuned to come up quickly and then to do little."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import time
from pathlib import Path

from streamspider.errors import StreamspiderError

_JARS = (
    "lib/flink-dist-*.jar",
    "opt/flink-python-*.jar",
    "lib/flink-table-api-java-uber-*.jar",
    "lib/flink-table-runtime-*.jar",
    # Without log4j-core, which is slow to start, the API logs to stderr by itself.
    "lib/log4j-api-*.jar",
    "lib/log4j-slf4j-impl-*.jar",
)
_OPENED = (
    "java.lang java.lang.reflect java.net java.io java.nio sun.nio.ch java.text java.time "
    "java.util java.util.concurrent java.util.concurrent.atomic java.util.concurrent.locks"
)
_FLAGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Xms128m",
    "-Xmn64m",
    "-Djava.net.preferIPv4Stack=true",
    "-Dpekko.scheduler.tick-duration=100ms",  # else it wakes a hundred times a second
    "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory",
    "-Dorg.apache.logging.log4j.simplelog.level=WARN",
    # Its warnings hold the whole environment, passwords included.
    "-Dorg.apache.logging.log4j.simplelog."
    "org.apache.beam.runners.fnexecution.control.DefaultJobBundleFactory.level=ERROR",
    "-Dorg.apache.logging.log4j.simplelog.showdatetime=true",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED.split()),
)


def class_path() -> str:
    spec = importlib.util.find_spec("pyflink")
    homes = [Path(home) for home in (spec and spec.submodule_search_locations) or ()]
    return os.pathsep.join(str(jar) for name in _JARS for home in homes for jar in home.glob(name))


class Jvm:
    def __init__(self, java: Path, scratch: Path, flags: list[str], output: int) -> None:
        self._java = java
        self._ports = scratch / "gateway"
        runner = Path(__file__).with_name("bin")
        self.process = subprocess.Popen(
            [
                java,
                *_FLAGS,
                *flags,
                f"-Djava.io.tmpdir={scratch}",
                *("-cp", class_path(), "org.apache.flink.client.python.PythonGatewayServer"),
            ],
            cwd=scratch,
            env=os.environ
            | {"_PYFLINK_CONN_INFO_PATH": str(self._ports), "PYFLINK_UDF_RUNNER_DIR": str(runner)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def gateway_port(self) -> int:
        while not self._ports.exists():
            if self.process.poll() is not None:
                raise StreamspiderError(
                    f"{self._java} cannot run Flink, so point JAVA_HOME at a working Java 11 to 21"
                )
            time.sleep(0.01)
        return int.from_bytes(self._ports.read_bytes()[:4], "big")
