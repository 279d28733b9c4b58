"""Small tasks, many tasks and many seeds, on a running job with the embedded Redis."""

from __future__ import annotations

import os
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from statistics import median

import redis

from benchmarks.crawlers import ENVIRONMENT, PROGRAM, Crawler
from benchmarks.measure import Figures, RejectedRun, Rows, scratch
from streamspider import Client, Seed
from tests.support.crawling import Rig
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, WebServer
from tests.web.serving import dashboard

_RULES = "name: site{number}\nstart: ['{url}']\nevery: 1d\ndelay: 0\narticles: ['/news/']"
_PATIENCE_S = 600
_REST_S = 0.37  # out of step with the job's timers, and long enough for it to fall idle


@dataclass
class _Job:
    processes: Crawler
    client: Client
    site: WebServer
    other_site: WebServer  # on another domain

    def submit(self, url: str, queue: str | None = None) -> str:
        return self.client.submit([url], queue=queue, direct=not queue, delay=0)

    def wait(self, task: str) -> None:
        if self.client.wait(task, timeout=_PATIENCE_S).fetched != 1:
            raise RejectedRun(f"task {task} has not fetched its page")

    def seconds_to_result(self, url: str) -> float:
        start = time.monotonic()
        self.wait(task := self.submit(url))
        if [page.url for page in self.client.pages(task)] != [url]:
            raise RejectedRun(f"task {task} has not stored its page")
        return time.monotonic() - start

    def redis_commands(self) -> int:
        with redis.Redis(unix_socket_path=f"{self.processes.folder}/crawl-data/redis.sock") as own:
            return own.info("stats")["total_commands_processed"]


@contextmanager
def _running_job() -> Iterator[_Job]:
    with (
        scratch() as folder,
        WebServer() as site,
        WebServer("127.0.0.2") as other_site,
        Crawler(folder / "c") as processes,
    ):
        for one in site, other_site:
            one.fallback(lambda _: Answer("<title>A page</title>"))
        processes.start(PROGRAM, "run", "--no-web", "--allow-private")
        wait_for(lambda: b"Running" in (processes.folder / "output.log").read_bytes())
        with Client(data=processes.folder / "crawl-data") as client:
            job = _Job(processes, client, site, other_site)
            for one in site, other_site:  # robots.txt, and the job's last imports
                job.seconds_to_result(one.url("/"))
            yield job


def tasks(size: float) -> Rows:
    """One-URL tasks: alone, in a queue, thousands at once. And a million seeds."""
    queued, few, many, seeds = (max(round(one * size), 2) for one in (300, 500, 5000, 10**6))
    with _running_job() as job:
        yield "one URL on an idle job", _one_url(job, max(round(15 * size), 2))
        yield f"{queued:,} tasks in one queue", _queue(job, queued)
        base, larger = _direct_tasks(job, few), _direct_tasks(job, many)
        yield f"{few:,} direct tasks on one domain", base
        ratio = larger["redis_ms_per_task"] / base["redis_ms_per_task"]
        yield f"{many:,} direct tasks on one domain", larger | {"ratio": ratio}
        yield f"{seeds:,} seeds with metadata, from Python", _seeds_from_python(job, seeds)
        yield f"{seeds:,} seeds in a file", _seeds_from_file(job, seeds)
        yield "add_site", _add_sites(job, max(round(20 * size), 2))


def waiting_tasks(size: float) -> Rows:
    """What the dashboard asks for while 5,000 tasks wait in a queue."""
    calls = {
        "the status that every screen polls": "/api/status?unfinished=0&finished=0&domains=6",
        "a page of tasks": "/api/task-list",
        "the whole status": "/api/status",
    }
    with scratch() as folder, Rig(folder) as rig, dashboard(rig) as web:
        with rig.client.batch():
            for number in range(round(5000 * size)):
                rig.submit(f"http://127.0.0.1/{number}", queue="default")  # no job runs
        for name, path in calls.items():
            answers = [web.get(path) for _ in range(5)]
            if not all(answer.ok for answer in answers):
                raise RejectedRun(f"{path} is not answered")
            seconds = median(answer.elapsed.total_seconds() for answer in answers)
            yield name, {"seconds": seconds, "kb": len(answers[0].content) / 1000}


def _one_url(job: _Job, count: int) -> Figures:
    taken = []
    for number in range(count):
        time.sleep(_REST_S)
        taken.append(job.seconds_to_result(job.site.url(f"/one/{number}")))
    return {"result_s": median(taken), "slowest_s": max(taken)}


def _queue(job: _Job, count: int) -> Figures:
    start = time.monotonic()
    with job.client.batch():
        ids = [job.submit(job.site.url(f"/queued/{number}"), "default") for number in range(count)]
    job.wait(ids[-1])
    seconds = time.monotonic() - start
    paths = [path for path in job.site.paths() if path.startswith("/queued/")]
    if paths != [f"/queued/{number}" for number in range(count)]:
        raise RejectedRun("the queue's pages were not each fetched once, in order")
    return {"queued_per_s": count / seconds}


def _direct_tasks(job: _Job, count: int) -> Figures:
    """One held request keeps the domain busy until all are submitted, so all run at once."""
    all_in = threading.Event()
    held = job.site.route("/held", lambda _: all_in.wait(_PATIENCE_S) and Answer(""))
    visits, cpu = len(job.site.visits), job.processes.cpu()["redis"]
    commands, start = job.redis_commands(), time.monotonic()
    with job.client.batch():
        ids = [job.submit(held)]
        ids += [job.submit(job.site.url(f"/direct/{number}")) for number in range(1, count)]
    all_in.set()
    waits = []
    while not waits or len(job.site.visits) < visits + count:
        if time.monotonic() - start > _PATIENCE_S:
            raise RejectedRun("some of the direct tasks have not been served")
        waits.append(job.seconds_to_result(job.other_site.url(f"/{len(waits)}")))
        time.sleep(_REST_S)
    seconds, cpu = time.monotonic() - start, job.processes.cpu()["redis"] - cpu
    commands = job.redis_commands() - commands
    for task in ids:
        job.wait(task)
    return {
        "tasks_per_s": count / seconds,
        "redis_ms_per_task": 1000 * cpu / count,
        "redis_commands_per_task": commands / count,
        "other_host_waits_s": max(waits),
    }


def _seeds_from_python(job: _Job, count: int) -> Figures:
    url = job.site.url("/rows/")
    seeds = (Seed(f"{url}{number}", meta={"row": number}) for number in range(count))
    return _until_first_request(job, "rows", count, lambda: job.client.submit(seeds, id="rows"))


def _seeds_from_file(job: _Job, count: int) -> Figures:
    url, file = job.site.url("/lines/"), job.processes.folder / "seeds.txt"
    file.write_text("".join(f"{url}{number}\n" for number in range(count)))
    command = [PROGRAM, "submit", "--seeds", file, "--id", "lines"]
    quietly = {"cwd": file.parent, "env": ENVIRONMENT, "check": True, "capture_output": True}
    return _until_first_request(job, "lines", count, lambda: subprocess.run(command, **quietly))


def _until_first_request(job: _Job, task: str, count: int, submit: Callable[[], object]) -> Figures:
    """CPU-seconds of all processes, the submitter too."""

    def cpu() -> Counter[str]:
        return job.processes.cpu() + Counter(submitter=sum(os.times()[:4]))

    before, start = cpu(), time.monotonic()
    first = threading.Event()
    job.site.route(f"/{task}/0", lambda _: first.set() or Answer(""))
    submit()
    if not first.wait(_PATIENCE_S):
        raise RejectedRun("the first seed has not been fetched")
    spent, seconds = cpu() - before, time.monotonic() - start
    job.client.cancel(task)
    ended = job.client.wait(task, timeout=_PATIENCE_S)
    if ended.fetched + ended.skipped != count:
        raise RejectedRun(f"the task had {ended.fetched + ended.skipped} of {count} seeds")
    return {"cpu_s": spent.total(), "first_request_s": seconds, **spent}


def _add_sites(job: _Job, count: int) -> Figures:
    def seconds_each(numbers: range, block: AbstractContextManager[None]) -> float:
        start = time.monotonic()
        with block:
            for number in numbers:
                job.client.add_site(_RULES.format(number=number, url=job.site.url(f"/{number}")))
        return (time.monotonic() - start) / len(numbers)

    seconds_each(range(1), nullcontext())  # its imports
    alone = seconds_each(range(1, count + 1), nullcontext())
    batched = seconds_each(range(count + 1, 2 * count + 1), job.client.batch())
    return {"each_s": alone, "each_in_a_batch_s": batched}
