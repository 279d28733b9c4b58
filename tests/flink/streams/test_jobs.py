"""The jobs in jobs/ and the examples of docs/streams.md, on a real standalone cluster."""

import json
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.flink.streams.crawls import KEEP_LOG, serve_news
from tests.news.rounds import story
from tests.support.changes import PriceList
from tests.support.crawling import Rig
from tests.support.flink_cluster import FlinkCluster
from tests.support.shared import ROOT
from tests.support.sql_servers import fresh_store_url
from tests.support.waiting import check_promised_time, wait_for

pytestmark = [pytest.mark.flink, pytest.mark.timeout(900)]

PASSWORD = "hunter2-secret"
MANUAL = (ROOT / "docs" / "streams.md").read_text()
OFTEN = {"execution.checkpointing.interval": "1 s"}
UTF8 = {"content_type": "text/html; charset=utf-8"}
ODD_KEYWORDS = ["o'brien", "100%", '"); DROP TABLE articles; --', "a\\b", "大桥"]

ODD_ITEM = {"d": "2026-01-02", "t": "2026-01-02T03:04:05+01:00", "b": True, "n": "many"}
ODD_ITEM |= {"o": {"x": 2**40}, "f": 1.5}
TYPED = """
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import StreamTableEnvironment, TableDescriptor
from pyflink.table.expressions import col
from streamspider.flink import read_items, to_table, watch_table

env = StreamExecutionEnvironment.get_execution_environment()
tables = StreamTableEnvironment.create(env)
columns = {"d": "date", "t": "timestamp_ltz", "b": "boolean", "n": "int", "o.x": "bigint"}
typed = watch_table(env, tables, "shop", columns | {"f": "double"}, strict=False)
items = to_table(tables, read_items(env, stage="products")).select(col("fields"))
both = tables.create_statement_set()
for name, table in ("typed", typed), ("items", items):
    sink = TableDescriptor.for_connector("print").option("print-identifier", name)
    both.add_insert(sink.build(), table)
both.execute()
"""


def committed(folder):
    files = [file for file in folder.rglob("part-*") if file.is_file()]
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def variables(rig):
    """The default user needs no password, so that the rig gets in; the jobs are given one."""
    rig.redis.cli("ACL", "SETUSER", "reader", "on", f">{PASSWORD}", "~*", "+@all")
    assert rig.pages("none") == {}  # creates the store, as submitting the crawl does
    redis = rig.redis.url.replace("//", f"//reader:{PASSWORD}@")
    return {"STREAMSPIDER_REDIS": redis, "STREAMSPIDER_STORE": rig.store_url}


def articles_survive_two_kills(cluster, rig, sites, each, before_kill=lambda: None):
    """The crawl must be running. Gives the id of the job, which goes on."""
    folder = cluster.folder / "articles"
    job = cluster.run(ROOT / "jobs" / "articles_to_files.py", folder, env=variables(rig))
    wait_for(lambda: cluster.completed_checkpoints(job), "the reader to run", 240)
    task = rig.submit(*(serve_news(site, range(each)) for site in sites), spider="news", delay=0.1)
    for _ in range(2):
        before = len(committed(folder))
        wait_for(lambda before=before: len(committed(folder)) > before, "a commit", 240)
        before_kill()
        wait_for(lambda: list(folder.rglob(".part-*")), "rows that are not committed")
        cluster.kill_taskmanager(-1)
        assert not rig.client.task(task).finished_at, "the kill must come in mid-crawl"
        rig.client.pause(task)  # or a slow restart would outlast the crawl
        cluster.start_taskmanager()
        checkpoints = cluster.completed_checkpoints(job)
        wait_for(lambda n=checkpoints: cluster.completed_checkpoints(job) > n, "the restore", 240)
        rig.client.resume(task)
    rig.wait(task, 300)
    stored = sorted((item.url, item.fields["text"]) for item in rig.client.items(task))
    assert len(stored) == len(sites) * each
    wait_for(lambda: len(committed(folder)) >= len(stored), "the last articles")
    checkpoints = cluster.completed_checkpoints(job)
    wait_for(lambda: cluster.completed_checkpoints(job) > checkpoints + 1, "any repeats")
    assert sorted((row["url"], row["text"]) for row in committed(folder)) == stored
    assert cluster.rest(f"/jobs/{job}/checkpoints")["counts"]["restored"] >= 2
    return job


def seconds_to_a_committed_file(cluster, rig, site, count):
    lags = []
    for number in range(count):
        url = site.page(f"/news/late-{number}.html", story(f"late day {number}"))
        rig.submit(url, spider="news")
        (row,) = wait_for(
            lambda url=url: [r for r in committed(cluster.folder / "articles") if r["url"] == url],
            "the article",
        )
        lags.append(time.time() - datetime.fromisoformat(row["fetched_at"]).timestamp())
    return lags


def resume_from_a_savepoint(cluster, rig, job, site):
    """Gives the id of the new job, which gives up sooner than the script in jobs/."""
    folder, script = cluster.folder / "articles", cluster.folder / "impatient.py"
    assert cluster.flink("stop", "--savepointPath", cluster.folder / "saved", job).returncode == 0
    before = len(committed(folder))
    rig.crawl(serve_news(site, range(4)), spider="news")
    text = (ROOT / "jobs" / "articles_to_files.py").read_text()
    script.write_text(text.replace('per-interval", "5"', 'per-interval", "1"'))
    (saved,) = (cluster.folder / "saved").iterdir()
    job = cluster.run(script, folder, flink_args=["-s", saved], env=variables(rig))
    wait_for(lambda: len(committed(folder)) >= before + 4, "the further articles")
    stored = sorted(item.url for item in rig.client.items() if item.article_id)
    assert sorted(row["url"] for row in committed(folder)) == stored
    return job


class FallingPrices:
    """jobs/price_drops.py, on a watch whose prices fall shortly before each kill."""

    def __init__(self, cluster, rig, shop):
        self.cluster, self.shop, self.folder = cluster, shop, cluster.folder / "prices"
        self.prices, self.drops = {f"sku-{n}": f"£{100 + n}.50" for n in range(40)}, []
        shop.look(self.prices | {"returns": "£9", "dearer": "£1", "odd": "£3"})
        self.prices |= {"dearer": "£2", "odd": "ask us", "bare": {"cost": 1}}
        script = ROOT / "jobs" / "price_drops.py"
        self.job = cluster.run(script, self.folder, "shop", env=variables(rig))

    def fall(self):
        """Returns once the job has seen the drops, which are then seldom committed yet."""
        files = set(self.folder.rglob("drops/*/*part-*"))
        for sku in [sku for sku in self.prices if sku.startswith("sku")][::2]:
            was = self.prices[sku]
            self.prices[sku] = f"£{int(was[1:-3]) - 10}.50"
            self.drops.append((sku, was, self.prices[sku]))
        self.shop.look(self.prices)
        wait_for(lambda: set(self.folder.rglob("drops/*/*part-*")) - files, "the drops", 240)

    def check(self):
        self.shop.look(self.prices | {"returns": "£6"})
        self.drops.append(("returns", "£9", "£6"))
        wait_for(lambda: "returns" in str(committed(self.folder / "drops")), "the last drop", 240)
        found = committed(self.folder / "drops")
        assert sorted((row["key"], row["before"], row["after"]) for row in found) == sorted(
            self.drops
        )
        assert max(found, key=lambda row: row["cursor"])["percent"] == 33.3
        warned = [(row["key"], row["after"]) for row in committed(self.folder / "warnings")]
        assert sorted(warned) == [("bare", None), ("odd", "ask us")]
        assert self.cluster.rest(f"/jobs/{self.job}/checkpoints")["counts"]["restored"] >= 2
        self.cluster.cancel(self.job)


def test_files_hold_each_article_and_drop_once_after_kills_and_no_password_shows(
    tmp_path, new_site
):
    settings = OFTEN | {"taskmanager.numberOfTaskSlots": 2}
    with Rig(tmp_path, *KEEP_LOG) as rig, FlinkCluster(tmp_path, 1, settings) as cluster:
        prices = FallingPrices(cluster, rig, PriceList(rig, new_site(), tmp_path))
        first = articles_survive_two_kills(cluster, rig, [new_site()], 150, prices.fall)
        prices.check()
        check_promised_time(
            5, lambda: max(seconds_to_a_committed_file(cluster, rig, new_site(), 1))
        )
        job = resume_from_a_savepoint(cluster, rig, first, new_site())
        rig.stop()
        rig.redis.cli("FLUSHALL")
        wait_for(lambda: "was wiped" in str(cluster.rest(f"/jobs/{job}/exceptions")), "the reason")
        wait_for(lambda: cluster.rest(f"/jobs/{job}")["state"] == "FAILED", "the job to fail")
        for path in ("", "/config", "/plan", "/exceptions", "/jobmanager/config"):
            assert PASSWORD not in str([cluster.rest(f"/jobs/{id}{path}") for id in (first, job)])
    assert all(PASSWORD not in log.read_text() for log in cluster.logs.iterdir())


def test_the_query_and_the_examples_give_their_rows_though_the_crawl_is_idle(
    tmp_path, site, new_site
):
    quote = f"<p>They said {' and '.join(ODD_KEYWORDS).upper()} at the end of the long day.</p>"
    dated = '<meta property="article:published_time" content="2024-03-05T10:00:00+08:00">'
    urls = [
        site.page("/news/1.html", story("Monday").replace("</div>", quote + "</div>"), **UTF8),
        site.page("/news/2.html", story("Tuesday", head=dated)),
        site.url("/news/gone.html"),
    ]
    settings = OFTEN | {"taskmanager.numberOfTaskSlots": 5}
    with Rig(tmp_path) as rig, FlinkCluster(tmp_path, 1, settings) as cluster:
        rig.crawl(*urls, spider="news", id="daily")
        rig.stop()
        shop = PriceList(rig, new_site(), tmp_path)
        shop.look({"a": "£12.50", "b": "£5", "c": "£7"} | {"odd": ODD_ITEM})
        folder, env = tmp_path / "mentions", variables(rig)
        keywords = ["Old Bridge", "absent", "%", "_", *ODD_KEYWORDS]
        jobs = [[ROOT / "jobs" / "keyword_mentions.py", folder, *keywords, "--seconds", 2]]
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)):
            jobs.append([tmp_path / f"example{number}.py"])
            jobs[-1][0].write_text(code)
        assert len(jobs) == 4
        jobs.append([tmp_path / "typed.py"])
        jobs[-1][0].write_text(TYPED)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda job: cluster.run(*job, env=env), jobs))

        def mentions():
            return sum(
                (Counter({r["keyword"]: r["articles"]}) for r in committed(folder)), Counter()
            )

        def printed():
            return "".join(log.read_text() for log in cluster.logs.glob("taskmanager*.out"))

        expected = Counter({"Old Bridge": 2, "%": 1, **dict.fromkeys(ODD_KEYWORDS, 1)})
        wait_for(lambda: mentions().total() >= expected.total(), "the windows to close")
        assert mentions() == expected
        wait_for(lambda: f"failed: {urls[2]} 404" in printed(), "the stream example")
        counts = re.compile(r"\+I\[.*,en,(\d)\]")
        wait_for(lambda: sum(map(int, counts.findall(printed()))) == 2, "the table example")

        def cheapest():
            return re.findall(r"shop> \+[IU]\[(.*)\]", printed())[-1:]

        wait_for(lambda: cheapest() == ["4,5.00"], "the watch's table")
        shop.look({"a": "£6.90", "c": "£7"} | {"odd": ODD_ITEM})
        wait_for(lambda: cheapest() == ["3,6.90"], "the table to follow the site")
        typed = (
            '2026-01-02, 2026-01-02T02:04:05Z, true, null, 1099511627776, 1.5, n "many" is no INT]'
        )
        wait_for(lambda: typed in printed(), "a row of every type")
        wait_for(lambda: 'items> +I[{"sku":"b","price":"£5"}]' in printed(), "the items")


@pytest.mark.large
def test_a_crawl_and_its_reader_survive_two_kills_of_their_taskmanager(tmp_path, new_site):
    settings = OFTEN | {"taskmanager.numberOfTaskSlots": 2}
    with (
        Rig(tmp_path, *KEEP_LOG, store=fresh_store_url("postgresql")) as rig,
        FlinkCluster(tmp_path, 1, settings) as cluster,
    ):
        cluster.run(ROOT / "jobs" / "crawl.py", "--allow-private", env=variables(rig))
        job = articles_survive_two_kills(cluster, rig, [new_site() for _ in range(4)], each=600)
        lags = seconds_to_a_committed_file(cluster, rig, new_site(), 20)
        summary = cluster.rest(f"/jobs/{job}/checkpoints")["summary"]
        print(f"fetch to committed file: median {statistics.median(lags):.1f} s, {max(lags):.1f} s")
        print("checkpoints, ms:", summary["end_to_end_duration"], "bytes:", summary["state_size"])
        assert max(lags) < 5


@pytest.mark.large
def test_a_job_goes_on_from_a_savepoint_and_ends_once_its_reader_has_no_place(tmp_path, new_site):
    script, folder = ROOT / "jobs" / "articles_to_files.py", tmp_path / "articles"
    with Rig(tmp_path) as rig, FlinkCluster(tmp_path, 1, OFTEN) as cluster:
        rig.crawl(serve_news(new_site(), range(3)), spider="news")
        job = cluster.run(script, folder, env=variables(rig))
        wait_for(lambda: len(committed(folder)) == 3, "the first articles")
        assert cluster.flink("stop", "--savepointPath", tmp_path / "saved", job).returncode == 0
        rig.crawl(serve_news(new_site(), range(4)), spider="news")
        rig.stop()
        (saved,) = (tmp_path / "saved").iterdir()
        job = cluster.run(script, folder, flink_args=["-s", saved], env=variables(rig))
        wait_for(lambda: len(committed(folder)) >= 7, "the further articles")
        assert sorted(row["id"] for row in committed(folder)) == list(range(1, 8))

        rig.redis.cli("FLUSHALL")
        wait_for(lambda: cluster.rest(f"/jobs/{job}")["state"] == "FAILED", "the job to fail", 400)
        assert "was wiped" in str(cluster.rest(f"/jobs/{job}/exceptions"))


@pytest.mark.large
def test_a_job_on_an_old_cluster_waits_for_its_taskmanager_to_return(tmp_path):
    with Rig(tmp_path) as rig, FlinkCluster(tmp_path, 1, OFTEN) as cluster:
        job = cluster.run(ROOT / "jobs" / "articles_to_files.py", tmp_path, env=variables(rig))
        time.sleep(300)  # until Flink's own start-up time is over
        cluster.kill_taskmanager(-1)
        time.sleep(60)  # longer than five restarts that fail at once
        cluster.start_taskmanager()
        checkpoints = cluster.completed_checkpoints(job)
        wait_for(lambda: cluster.completed_checkpoints(job) > checkpoints, "the restore", 240)


@pytest.mark.parametrize("to_the_end", [False, pytest.param(True, marks=pytest.mark.large)])
def test_a_job_whose_checkpoints_keep_failing_fails(tmp_path, to_the_end):
    """Even on a cluster that is set to put up with it for ever."""
    settings = OFTEN | {
        "execution.checkpointing.timeout": "10 ms",
        "execution.checkpointing.tolerable-failed-checkpoints": 2**31 - 1,
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": 2**31 - 1,
    }
    with Rig(tmp_path) as rig, FlinkCluster(tmp_path, 1, settings) as cluster:
        rig.client.tasks()  # makes the store
        job = cluster.run(ROOT / "jobs" / "articles_to_files.py", tmp_path, env=variables(rig))
        reason = "Exceeded checkpoint tolerable failure threshold"
        wait_for(lambda: reason in str(cluster.rest(f"/jobs/{job}/exceptions")), reason, 240)
        if to_the_end:
            wait_for(lambda: cluster.rest(f"/jobs/{job}")["state"] == "FAILED", "the end", 600)
