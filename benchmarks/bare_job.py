"""The floor of start-up: a PyFlink job that only touches the file named by its argument."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112
    from pyflink.common import Configuration
    from pyflink.datastream import StreamExecutionEnvironment

    settings = Configuration()
    for key in "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host":
        settings.set_string(key, "127.0.0.1")
    env = StreamExecutionEnvironment.get_execution_environment(settings)
    env.set_python_executable(sys.executable)
    env.set_parallelism(1)
    env.from_collection([sys.argv[1]]).map(lambda path: Path(path).touch())
    env.execute()
