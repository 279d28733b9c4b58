"""The `flink run` command, seen from the script that it started."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

_RELAY_SECONDS = 0.2  # the command copies our output from a pipe, and must get to its end


def exit_with(status: int) -> NoReturn:
    """Ends the command too, which would otherwise bury our message under a Java stack trace."""
    if "PYFLINK_GATEWAY_PORT" in os.environ:
        from py4j.protocol import Py4JError
        from pyflink.java_gateway import get_gateway

        with suppress(Py4JError):
            java = get_gateway().jvm.java
            system = java.lang.System
            # In application mode the JVM is the JobManager, which must do its own ending.
            if "client.cli.CliFrontend" in (system.getProperty("sun.java.command") or ""):
                time.sleep(_RELAY_SECONDS)
                # Its main thread would report its own shutdown as an error.
                system.setErr(java.io.PrintStream(java.io.OutputStream.nullOutputStream()))
                system.exit(status)
    sys.exit(status)
