"""For tests of tasks: their events, a page that waits, and the command line in this process."""

import contextlib
import io
import json
import logging
import threading
from dataclasses import dataclass

from streamspider.cli import main
from tests.support.crawling import direct, links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def events(rig, task=None):
    """The entries of the event stream, as any language would read them."""
    with rig.redis.client(decode_responses=True) as redis:
        found = [{"id": id, **fields} for id, fields in redis.xrange("spider:events")]
    return [event for event in found if task in (None, event["task"])]


def kinds(rig, task):
    return [event["kind"] for event in events(rig, task)]


def tasks_with(rig, kind):
    return [event["task"] for event in events(rig) if event["kind"] == kind]


def wait_until_archived(rig, *tasks, timeout=60):
    with rig.redis.client() as redis:
        wait_for(
            lambda: all(redis.zscore("spider:tasks", task) is None for task in tasks),
            "the tasks to leave Redis",
            timeout,
        )


def listener(rig, group="producer", **handlers):
    return _on_a_thread(rig.client.listen, group, **handlers)


def another_director(rig):
    return _on_a_thread(direct, rig.config())


@contextlib.contextmanager
def _on_a_thread(loop, *args, **options):
    stop = threading.Event()
    thread = threading.Thread(target=loop, args=args, kwargs={**options, "stop": stop})
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def serve_pages(site, count, folder="/p", **answer):
    """Returns the URL of an index of `count` further pages."""
    paths = [f"{folder}/{number}" for number in range(count)]
    for path in paths:
        site.page(path, links(title=path), **answer)
    return site.page(f"{folder}/", links(*paths))


class Gate:
    """A page that is not answered until the test says so."""

    def __init__(self, site, path="/gate", body="<title>gate</title>"):
        self._reached, self._opened, self._body = threading.Event(), threading.Event(), body
        self.url = site.route(path, self._answer)

    def wait_until_reached(self):
        assert self._reached.wait(30)

    def open(self):
        self._opened.set()

    def _answer(self, visit):
        self._reached.set()
        self._opened.wait(25)
        return Answer(self._body)


@dataclass
class Run:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)

    @property
    def rows(self):
        return [json.loads(line) for line in self.data.splitlines()]


def command(*arguments):
    """Runs `streamspider ARGUMENTS`. An exception that escapes would be a traceback."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(one) for one in arguments])
        except SystemExit as stop:
            status = stop.code
        finally:
            logging.getLogger("streamspider").handlers = []
    out.flush()
    return Run(status, out.buffer.getvalue(), err.getvalue())
