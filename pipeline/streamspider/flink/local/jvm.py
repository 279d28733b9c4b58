"""Starts the JVM of a mini-cluster, tuned to come up quickly and then to do little."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import time
from pathlib import Path

from streamspider.errors import StreamspiderError
from streamspider.flink import compat

_RUNNER_FOLDER = Path(__file__).with_name("bin")
_JARS = (
    "lib/flink-dist-*.jar",
    "opt/flink-python-*.jar",
    "lib/flink-table-api-java-uber-*.jar",
    "lib/flink-table-runtime-*.jar",
    # Without log4j-core, which is slow to start, the API logs to stderr by itself.
    "lib/log4j-api-*.jar",
    "lib/log4j-slf4j-impl-*.jar",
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
    f"-Dorg.apache.logging.log4j.simplelog.{compat.LEAKING_LOGGER}.level=ERROR",
    "-Dorg.apache.logging.log4j.simplelog.showdatetime=true",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in compat.OPENED_PACKAGES.split()),
)


def class_path() -> str:
    spec = importlib.util.find_spec("pyflink")
    homes = [Path(home) for home in (spec and spec.submodule_search_locations) or ()]
    return os.pathsep.join(str(jar) for name in _JARS for home in homes for jar in home.glob(name))


class Jvm:
    def __init__(self, java: Path, scratch: Path, flags: list[str], output: int) -> None:
        self._java = java
        self._port_file = scratch / "gateway"
        self.process = subprocess.Popen(
            [
                java,
                *_FLAGS,
                *flags,
                f"-Djava.io.tmpdir={scratch}",
                *("-cp", class_path(), compat.GATEWAY_SERVER),
            ],
            cwd=scratch,
            env=os.environ | compat.gateway_variables(self._port_file, _RUNNER_FOLDER),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def gateway_port(self) -> int:
        while not self._port_file.exists():
            if self.process.poll() is not None:
                raise StreamspiderError(
                    f"{self._java} cannot run Flink, so point JAVA_HOME at a working Java 11 to 21"
                )
            time.sleep(0.01)
        return compat.gateway_port(self._port_file)
