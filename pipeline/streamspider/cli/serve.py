"""`run` and `web`: the commands that go on until they are stopped."""

from __future__ import annotations

from argparse import Namespace

from streamspider.cli.inputs import backend_of
from streamspider.cli.job import long_lived_config
from streamspider.cli.supervise import local_job, stop_signal
from streamspider.cli.terminal import say
from streamspider.local.lock import crawl_lock


def run(flags: Namespace) -> int:
    with backend_of(flags, create=True) as backend, crawl_lock(backend.location.folder):
        config = long_lived_config(flags, backend)
        with stop_signal() as stop, local_job(backend, config) as job:
            say(f"Starting Flink. Redis is at {backend.connection.address}.")
            while not job.running and not stop.wait(0.1):
                job.check()
            if job.running:
                say(f"Running. Flink's own UI is at {job.web_url}. Stop with Ctrl-C.")
            while not stop.wait(0.5):
                job.check()
            say("Stopping.")
    return 130
