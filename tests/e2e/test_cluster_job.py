"""`flink run -py jobs/crawl.py` on one standalone cluster with two TaskManagers."""

import json
import shutil
import socket
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import psutil
import pytest
import trustme

from streamspider.frontier import Frontier
from tests.e2e import seeding
from tests.e2e.sites import Sites, own_site
from tests.support import proxies, sql_servers
from tests.support.commands import Shell
from tests.support.flink_cluster import FlinkCluster, is_alive
from tests.support.redis_server import RedisServer
from tests.support.shared import ROOT
from tests.support.waiting import check_promised_time, wait_for
from tests.support.webserver import Answer

pytestmark = [pytest.mark.flink, pytest.mark.timeout(600)]

SCRIPT = ROOT / "jobs" / "crawl.py"
REDIS_PASSWORD = "hunter2-of-redis"
EXPORTED = "exported-where-the-cluster-started"
PASSWORDS = (REDIS_PASSWORD, sql_servers.PASSWORD, proxies.PASSWORD)
TITLES = """
from streamspider import Spider

spider = Spider("titles")

@spider.stage
def page(response):
    yield {"heading": response.css("h1").text}
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"execution.checkpointing.interval": "2 s"}
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("STREAMSPIDER_WEBHOOK_SECRET", EXPORTED)
            folder = tmp_path_factory.mktemp("cluster")
            made = stack.enter_context(FlinkCluster(folder, settings=settings))
        yield made
    assert [log for log in made.logs.iterdir() if EXPORTED in log.read_text()] == []


@contextmanager
def deployment(cluster, folder, store):
    """A Redis and a store, named in the environment. Its jobs are cancelled on leaving."""
    with RedisServer(folder / "redis", "--requirepass", REDIS_PASSWORD) as redis:
        env = {
            "STREAMSPIDER_REDIS": redis.url.replace("//", f"//:{REDIS_PASSWORD}@"),
            "STREAMSPIDER_STORE": store,
        }
        jobs = []

        def run(*flags, workers=2):
            arguments = ["--allow-private", "--delay", 0, "--timeout", 120, *flags]
            jobs.append(cluster.run(SCRIPT, *arguments, flink_args=["-p", workers], env=env))
            return jobs[-1]

        def cli(*words):
            assert redis.cli("-a", REDIS_PASSWORD, *words).isdigit()

        with Shell(folder, **env) as shell:
            try:
                yield SimpleNamespace(shell=shell, run=run, cli=cli, jobs=jobs)
            finally:
                for job in jobs[-1:]:
                    cluster.cancel(job)


def wait_for_workers(shell, count):
    wait_for(lambda: len(shell.status()["workers"]) == count, f"{count} workers")


def check_passwords_are_hidden(cluster, shell, job):
    paths = ["/jobmanager/config", "/jobmanager/environment", "/taskmanagers", f"/jobs/{job}"]
    paths += [f"/jobs/{job}/{page}" for page in ("config", "plan", "exceptions", "accumulators")]
    paths += [f"/jobs/{job}/jobmanager/{page}" for page in ("config", "environment")]
    texts = {path: str(cluster.rest(path)) for path in paths}
    logs = [*cluster.logs.iterdir(), *cluster.folder.glob("tmp/**/*.log")]
    texts |= {log: log.read_text(errors="replace") for log in logs}
    texts |= {flags: shell.run("status", *flags).stdout for flags in [(), ("--json",)]}
    for jvm in cluster.taskmanagers:
        for process in psutil.Process(jvm.pid).children(True) if jvm.poll() is None else ():
            texts[process] = " ".join([*process.cmdline(), *process.environ().values()])
    assert [where for where, text in texts.items() if any(p in text for p in PASSWORDS)] == []


class TestOnPostgresql:
    @pytest.fixture(scope="class")
    @staticmethod
    def job(cluster, tmp_path_factory):
        folder, authority = tmp_path_factory.mktemp("job"), trustme.CA()
        files = folder / "submitters"
        files.mkdir()
        (files / "titles.py").write_text(TITLES)
        authority.cert_pem.write_to_path(files / "ca.pem")
        with ExitStack() as stack:
            store = sql_servers.fresh_store_url("postgresql")
            job = stack.enter_context(deployment(cluster, folder, store))
            job.authority = authority
            job.early = [stack.enter_context(seeding.small_site()) for _ in seeding.WAYS]
            for way, site in zip(seeding.WAYS, job.early, strict=True):
                way(job.cli, site)
            job.run("--spiders", files, "--ca-file", files / "ca.pem")
            shutil.rmtree(files)  # as on another machine
            wait_for_workers(job.shell, 2)
            yield job

    def test_urls_pushed_before_the_job_are_crawled_and_checkpoints_complete(self, cluster, job):
        seeding.check_crawled(job.shell, job.early)
        assert [len(cluster.python_workers(index)) > 0 for index in (0, 1)] == [True, True]
        wait_for(lambda: cluster.completed_checkpoints(job.jobs[-1]), "a checkpoint")

    @pytest.mark.parametrize("way", seeding.WAYS)
    def test_a_url_pushed_to_an_idle_job_is_requested_within_2_s(self, job, way):
        check_promised_time(2, lambda: seeding.seconds_to_request(job.shell, job.cli, way))

    def test_spiders_and_certificate_authorities_travel_with_the_job(self, job):
        with own_site(tls=job.authority) as site:
            url = site.page("/", "<h1>Hello</h1>")
            task = job.shell.submit(url, "--spider", "titles", "--delay", 0)
            job.shell.finish(task)
        assert [row["heading"] for row in job.shell.export("--items", "--task", task)] == ["Hello"]
        assert "titles" in job.shell.run("submit", url, "--spider", "other", status=2).stderr

    def test_a_killed_taskmanagers_urls_move_again_within_20_s(self, cluster, job):
        with Sites(stops=[4]) as sites:
            task = job.shell.submit(*sites.arguments)
            with sites.at_stop():
                workers = [list(map(psutil.Process, cluster.python_workers(n))) for n in (0, 1)]
                in_flight, victim = max((sum(map(sites.open_in, workers[n])), n) for n in (0, 1))
                cluster.kill_taskmanager(victim)
                wait_for(lambda: not any(map(is_alive, workers[victim])), "its workers to end", 10)
            seconds = sites.seconds_until_all_move()
            cluster.start_taskmanager()
            job.shell.finish(task)
            sites.check(job.shell, task, most_repeats=in_flight)
        assert seconds < 20
        wait_for_workers(job.shell, 2)
        check_passwords_are_hidden(cluster, job.shell, job.jobs[-1])

    def test_cancel_and_resubmit_at_another_parallelism(self, cluster, job):
        with Sites(stops=[4]) as sites:
            task = job.shell.submit(*sites.arguments)
            with sites.at_stop():
                workers = list(map(psutil.Process, cluster.python_workers()))
                cluster.cancel(job.jobs[-1])
                wait_for(lambda: not any(map(is_alive, workers)), "the workers to end", 20)
            job.run(workers=1)
            job.shell.finish(task)
            sites.check(job.shell, task, most_repeats=len(sites.servers))
        wait_for_workers(job.shell, 1)


def test_taskmanagers_share_one_sqlite_file_and_never_fill_another(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the store's path is relative, and workers run elsewhere
    with deployment(cluster, tmp_path, "sqlite:///pages.db") as job:
        submitted = job.run()
        wait_for_workers(job.shell, 2)
        with Sites(delay=0) as sites:
            task = job.shell.submit(*sites.arguments)
            job.shell.finish(task)
            sites.check(job.shell, task, most_repeats=0)

        # What a worker elsewhere could find: a file of that name, and even of that content.
        workers = list(map(psutil.Process, cluster.python_workers()))
        (tmp_path / "pages.db").rename(tmp_path / "original.db")
        shutil.copy(tmp_path / "original.db", tmp_path / "pages.db")
        for worker in workers:
            worker.kill()
        with seeding.small_site() as site:
            seeding.to_any_domain(job.cli, site)

            def refused():
                history = cluster.rest(f"/jobs/{submitted}/exceptions")["exceptionHistory"]
                return {
                    name
                    for entry in history["entries"]
                    for failure in [entry, *entry["concurrentExceptions"]]
                    for name in ("Director", "RedisSink")
                    if name in failure.get("taskName", "")
                    and "is not the SQLite file that the job was submitted" in failure["stacktrace"]
                }

            wait_for(lambda: len(refused()) == 2, "workers and the director to refuse")
            assert site.visits == []


def test_sqlite_is_refused_when_a_taskmanager_is_elsewhere(cluster, tmp_path, site):
    # One machine cannot host such a cluster, so its real answer is replayed with another address.
    listing = json.dumps(cluster.rest("/taskmanagers")).replace("@localhost:", "@198.51.100.7:")
    states = []

    def answer(visit):
        states.append(frontier.job.status().state)
        return Answer(listing)

    site.route("/taskmanagers", answer)
    with RedisServer(tmp_path / "redis") as redis, closing(Frontier(redis.url)) as frontier:
        flags = ["--redis", redis.url, "--data", tmp_path]
        done = cluster.flink("run", "-d", "-m", f"{site.host}:{site.port}", "-py", SCRIPT, *flags)
        assert (states, frontier.job.status().state) == (["starting"], "stopped")
    assert done.returncode == 2 and site.paths() == ["/taskmanagers"], done.stdout + done.stderr
    assert "TaskManager on 198.51.100.7, and SQLite is a file on one machine" in done.stdout


def test_a_job_that_is_refused_gives_one_sentence(cluster, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        redis = f"redis://:{REDIS_PASSWORD}@127.0.0.1:{closed.getsockname()[1]}"
        done = cluster.flink("run", "-d", "-py", SCRIPT, "--redis", redis, "--data", tmp_path)
    said = done.stdout + done.stderr
    advice, sentence = [line for line in said.splitlines() if not line.startswith("WARNING")]
    assert done.returncode == 1 and "Redis" in sentence
    assert "STREAMSPIDER_REDIS" in advice
    logs = [log.read_text() for log in cluster.logs.iterdir()]
    assert REDIS_PASSWORD not in "".join([said, *logs])


def test_passwords_stay_hidden_while_proxies_and_the_store_fail(cluster, tmp_path):
    store = sql_servers.fresh_store_url("postgresql")
    with (
        proxies.Proxy("http", tmp_path) as proxy,
        deployment(cluster, tmp_path, store) as job,
        Sites(stops=[4]) as sites,
        socket.socket() as closed,
    ):
        closed.bind(("127.0.0.1", 0))
        dead = f"http://{proxies.USER}:{proxies.PASSWORD}@127.0.0.1:{closed.getsockname()[1]}"
        (tmp_path / "proxies.txt").write_text(f"{dead}\n{proxy.url()}\n")
        submitted = job.run("--proxy-file", tmp_path / "proxies.txt")
        task = job.shell.submit(*sites.arguments)
        with ExitStack() as outage:
            with sites.at_stop():
                outage.enter_context(sql_servers.outage(store))
            wait_for(lambda: "workers wait" in str(job.shell.status()), "the outage to show")
            check_passwords_are_hidden(cluster, job.shell, submitted)
        job.shell.finish(task)
        sites.check(job.shell, task, most_repeats=0)
        assert all(visit.headers["Via"] for server in sites.servers for visit in server.visits)
        check_passwords_are_hidden(cluster, job.shell, submitted)
