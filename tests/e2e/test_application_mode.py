"""jobs/crawl-application.sh: a cluster that goes on without a person."""

import time
from contextlib import ExitStack

import psutil
import pytest
from sqlalchemy import make_url

from tests.e2e.sites import Sites
from tests.support import sql_servers
from tests.support.commands import Shell
from tests.support.flink_cluster import FlinkCluster, is_alive
from tests.support.network import Network
from tests.support.redis_server import RedisServer
from tests.support.relay import LossyRelay
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.flink, pytest.mark.timeout(900)]

PASSWORD = "hunter2-of-redis"
FLAGS = ["--allow-private", "--user-agent", "examplebot/1.0 (+https://example.com/bot)"]


def test_a_restarted_jobmanager_runs_the_crawl_again(tmp_path):
    with RedisServer(tmp_path / "redis", "--requirepass", PASSWORD) as redis:
        env = {
            "STREAMSPIDER_REDIS": redis.url.replace("//", f"//:{PASSWORD}@"),
            "STREAMSPIDER_STORE": f"sqlite:///{tmp_path}/pages.db",
        }
        flags = ["-D", "parallelism.default=1", *FLAGS, "--timeout", 300]
        with (
            FlinkCluster(tmp_path, 1, application=(flags, env)) as cluster,
            Shell(tmp_path, **env) as shell,
            Sites(stops=[4], count=2) as sites,
        ):
            task = shell.submit(*sites.arguments)
            with sites.at_stop():
                old = list(map(psutil.Process, cluster.python_workers()))
                cluster.restart_jobmanager()
                wait_for(lambda: not any(map(is_alive, old)), "the old job's workers to end", 120)
            with cluster.supervised():
                shell.finish(task)
                wait_for(lambda: shell.start("doctor", "--flink", cluster.url).wait() == 0)
            sites.check(shell, task, most_repeats=len(sites.servers))
    assert {visit.headers["User-Agent"] for visit in sites.servers[0].visits} == {FLAGS[-1]}
    assert [log.name for log in cluster.logs.iterdir() if PASSWORD in log.read_text()] == []


@pytest.mark.large
def test_two_machines_outlast_a_cut_cable_and_the_death_of_the_jobmanager(tmp_path):
    with ExitStack() as stack:
        network = stack.enter_context(Network())
        here = network.address(1)

        def shared(port):
            return stack.enter_context(LossyRelay(port, lambda *_: False, here)).port

        redis = stack.enter_context(RedisServer(tmp_path / "redis"))
        store = make_url(sql_servers.fresh_store_url("postgresql"))
        store = store.set(host=here, port=shared(store.port))
        env = {
            "STREAMSPIDER_REDIS": f"redis://{here}:{shared(redis.port)}/0",
            "STREAMSPIDER_STORE": store.render_as_string(hide_password=False),
        }
        settings = dict.fromkeys(["jobmanager.rpc.address", "jobmanager.bind-host"], here)
        application = ["-Dparallelism.default=2", *FLAGS], env
        cluster = stack.enter_context(FlinkCluster(tmp_path, 0, settings, application))
        for number in 2, 3:
            cluster.start_taskmanager(network.add_machine(number), network.address(number))
        stack.enter_context(cluster.supervised())
        hosts = [network.add_address(number) for number in range(10, 18)]
        sites = stack.enter_context(Sites(pages=200, delay=0.5, hosts=hosts))
        shell = stack.enter_context(Shell(tmp_path, **env))

        def until_workers_are(count):
            wait_for(lambda: len(shell.status()["workers"]) == count, f"{count} workers", 300)

        until_workers_are(2)
        task = shell.submit(*sites.arguments)
        wait_for(lambda: sites.requests() > 80, "the crawl to be under way")
        with network.cut_off(3):
            before = sites.requests()
            time.sleep(30)
            assert sites.requests() > before + len(hosts)
        until_workers_are(2)
        assert shell.task(task)["pending"]
        cluster.restart_jobmanager()
        shell.run("task", "wait", task, timeout=600)
        sites.check(shell, task, most_repeats=3 * len(hosts))
