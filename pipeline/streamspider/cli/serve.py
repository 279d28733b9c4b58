"""`run` and `web`: the commands that go on until they are stopped."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from streamspider.cli.inputs import backend_of
from streamspider.cli.job import long_lived_config, worker_options
from streamspider.cli.progress import write_lines
from streamspider.cli.signals import stop_signal
from streamspider.cli.terminal import say
from streamspider.config.settings import WebOptions
from streamspider.control.backend import Backend
from streamspider.errors import StoreLostError, UnavailableError
from streamspider.flink.local.lock import crawl_lock
from streamspider.local.programs import ensure_program
from streamspider.runner.job import Watch, local_job
from streamspider.web.server import address_of, listen, serving


def run(flags: Namespace) -> int:
    with ExitStack() as stack:
        options, listener = WebOptions.from_flags(flags), None
        if not flags.no_web:
            is_default = "port" not in WebOptions.given(flags)
            listener = stack.enter_context(listen(options, or_any_port=is_default))
        backend = stack.enter_context(backend_of(flags, create=True))
        stack.enter_context(crawl_lock(backend.location.folder))
        config = long_lived_config(flags, backend)
        stack.callback(backend.erase_deleted)
        stack.enter_context(_noted_as_starting(backend))
        ensure_program("java")  # while Ctrl-C can still cut a download short
        stop = stack.enter_context(stop_signal())
        job = stack.enter_context(local_job(backend, config, write_lines))
        say(f"Starting Flink. Redis is at {backend.frontier.address}.")
        if listener:
            stack.enter_context(serving(listener, backend, config.worker, options.token))
            moved = options.port not in (0, listener.getsockname()[1])
            taken = f"Port {options.port} is taken. " if moved else ""
            say(f"{taken}The dashboard is at {address_of(listener)}")
        watch = Watch(backend, config, say)
        while not job.running and not stop.wait(0.1):
            job.check()
        if job.running:
            say(f"Running. Flink's own UI is at {job.web_url}. Stop with Ctrl-C.")
        said = ""
        while not stop.wait(0.5):
            job.check()
            try:
                watch.look()
                said = ""
            except StoreLostError as error:  # the job waits for it, and the dashboard says so
                backend.check_folder()
                if str(error) != said:
                    say(f"Warning: {(said := str(error))}")
        say("Stopping.")
    return 130


@contextmanager
def _noted_as_starting(backend: Backend) -> Iterator[None]:
    """So submitters neither go by an earlier job's spiders, nor warn that there is no job."""
    backend.frontier.job.note_state("starting")
    try:
        yield
    finally:
        with suppress(UnavailableError):
            backend.frontier.job.note_state("stopped")


def web(flags: Namespace) -> int:
    options, worker = WebOptions.from_flags(flags), worker_options(flags)
    with listen(options) as listener, backend_of(flags, create=True) as backend:
        # A wrong URL or folder is refused now. A server that is down is shown on the dashboard.
        _ = backend.frontier, backend.store
        with stop_signal() as stop, serving(listener, backend, worker, options.token):
            say(f"The dashboard is at {address_of(listener)}")
            say("Stop with Ctrl-C.")
            while not stop.wait(0.5):
                pass
    return 130
