"""The job's operators driven by plain loops, on real Redis, for tests that need no JVM.

with Rig(tmp_path) as rig:
    rig.start(workers=2)
    task = rig.crawl(site.url("/"))
"""

import contextlib
import secrets
import threading

from streamspider import Client
from streamspider.config.settings import JobConfig, TaskOptions, WorkerOptions
from streamspider.director.director import Director
from streamspider.spiders.loading import read_sources
from streamspider.worker.crawler import Crawler
from streamspider.worker.leaser import Leaser
from streamspider.worker.recorder import Recorder
from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for


def links(*hrefs, title="page"):
    return f"<title>{title}</title>" + "".join(f'<a href="{href}">link</a>' for href in hrefs)


def work(config, stop):
    """What one slot of the job does."""
    parts = leaser, crawler, recorder = Leaser(config), Crawler(config), Recorder(config)
    try:
        while not stop.is_set():
            recorder.record(crawler.step(leaser.step()))
    finally:
        for part in parts:
            part.close()


def direct(config, stop):
    with contextlib.closing(Director(config)) as director:
        while not stop.is_set():
            director.step()


class Rig:
    """A Redis, a store, a client, and a job whose workers are threads."""

    def __init__(self, folder, *redis_args, store=None):
        self.redis = RedisServer(folder / "redis", *redis_args)
        self.store_url = store or f"sqlite:///{folder / 'pages.db'}"
        self._redis_url = self.redis.url
        self.client = Client(redis=self.redis.url, store=self.store_url)
        self.flags = ["--redis", self.redis.url, "--store", self.store_url]
        self._threads, self._errors = [], []
        self._stop = threading.Event()

    def __enter__(self):
        self.redis.start()
        return self

    def __exit__(self, *exception):
        try:
            self.stop()
        finally:
            self.client.close()
            self.redis.kill()

    def connect_by(self, url):
        """The client, and a job that is started later, reach Redis by this URL."""
        self.client.close()
        self._redis_url, self.client = url, Client(redis=url, store=self.store_url)

    def config(self, *, files=(), defaults=None, **worker):
        """`files` are spiders and actions. Patience is short, so that failing sites end soon."""
        return JobConfig(
            id=secrets.token_hex(4),
            redis_url=self._redis_url,
            store_url=self.store_url,
            worker=WorkerOptions(**{"allow_private": True, "patience": 2, **worker}),
            defaults=TaskOptions(**{"scope": "domain", "delay": 0, **(defaults or {})}),
            sources=read_sources(files),
        )

    def start(self, **options):
        self.job = self.config(**options)
        self._stop = threading.Event()
        for loop in [direct] + [work] * self.job.worker.workers:
            self._threads.append(threading.Thread(target=self._run, args=(loop,), daemon=True))
            self._threads[-1].start()
        with self.redis.client() as redis:
            wait_for(lambda: self._errors or redis.hexists("spider:state", "spiders"))
        return self

    def stop(self):
        self._stop.set()
        if self._threads:
            for thread in self._threads:
                thread.join(30)
            self._threads = []
            with contextlib.suppress(Exception):  # a test may have stopped Redis
                self.client._backend.frontier.leases.dismiss(self.job.id)
        if self._errors:
            raise self._errors.pop()

    def submit(self, *items, **options):
        return self.client.submit(
            items, **{"delay": 0, "direct": "queue" not in options, **options}
        )

    def wait(self, task_id, timeout=60):
        wait_for(lambda: self._errors or self.client.task(task_id).finished_at, task_id, timeout)
        assert not self._errors, self._errors
        return self.client.task(task_id)

    def crawl(self, *items, timeout=60, **options):
        """Runs a task to its end, on a job that is started if need be."""
        if not self._threads:
            self.start()
        return self.wait(self.submit(*items, **options), timeout)

    def pages(self, task=None):
        """URL to page."""
        return {page.url: page for page in self.client.pages(getattr(task, "id", task))}

    def _run(self, loop):
        try:
            loop(self.job, self._stop)
        except BaseException as error:
            self._errors.append(error)
