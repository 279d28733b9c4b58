"""Later releases may add to the released surface, but not remove, rename, reorder or require."""

import json
import re
import subprocess
import sys

import pytest
import requests

from streamspider import InputError, Seed, Spider
from tests.released import declared
from tests.released.snapshots import broken_promises, check_facts, json_fields
from tests.support.commands import Shell
from tests.support.crawling import links
from tests.support.newsroom import Newsroom
from tests.support.tasks import command
from tests.support.waiting import wait_for

# Its item says what a response has.
SPIDER = """
from streamspider import Spider

spider = Spider("probe")

@spider.stage
def page(response):
    yield {name: True for name in dir(response) if not name.startswith("_")}
"""
COLUMNS = """
import json, sys
from pyflink.datastream import StreamExecutionEnvironment
from streamspider.flink import read_articles, read_pages

env, columns = StreamExecutionEnvironment.get_execution_environment(), []
for read in read_pages, read_articles:
    row = read(env, redis=sys.argv[1], store=sys.argv[2]).get_type()
    for place, (name, kind) in enumerate(zip(row.get_field_names(), row.get_field_types()), 1):
        columns.append([read.__name__, f"column {place} is {name}, {kind.get_java_type_info()}"])
print(json.dumps(columns))
"""


def test_the_check_allows_additions_and_names_all_else():
    released = {"f": ["takes a=", "takes b=", "requires a"], "g": ["takes c="]}
    grown = {"f": ["takes a=", "takes b=", "takes z="], "g": ["takes c="], "h": ["requires x"]}
    assert broken_promises(released, grown) == []
    assert broken_promises(released, {"f": ["takes a=", "requires z"]}) == [
        "f: no longer true: takes b=",
        "f: now requires z",
        "g is gone",
    ]


def test_python_names_and_signatures(rig):
    with pytest.raises(InputError) as unknown:
        rig.client.task("missing")
    of_values = [
        *(("Spider", f"has the attribute {name}") for name in vars(Spider("a")) if name[0] != "_"),
        *(("an unknown task", f"raises a {kind.__name__}") for kind in unknown.type.__mro__),
    ]
    check_facts("python", [*declared.python_names(), *of_values])


@pytest.mark.parametrize("scope", ["site", "domain", "prefix", "any"])
def test_submit_takes_every_task_option(rig, site, scope):
    task = rig.client.submit([site.url()], **declared.TASK_OPTIONS | {"scope": scope})
    assert rig.client.task(task).pending == 1


def test_commands_and_flags():
    check_facts("commands", declared.commands())


def test_users_copies_of_the_job_file_still_start(tmp_path):
    job = tmp_path / "crawl.py"
    job.write_text("from streamspider.cli.job import submit_to_cluster\nsubmit_to_cluster()\n")
    done = subprocess.run([sys.executable, job, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--redis URL" in done.stdout


def test_environment_variables(tmp_path, monkeypatch):
    """A variable is read if a value that is not text is refused in its flag's name."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("STREAMSPIDER_DATA", str(tmp_path / "file"))  # so that nothing is served
    monkeypatch.setenv("STREAMSPIDER_PORT", "0")
    read = []
    for flag in dict.fromkeys(re.findall(r"^  --([a-z-]+)", command("web", "-h").out, re.M)):
        variable = "STREAMSPIDER_" + flag.upper().replace("-", "_")
        with monkeypatch.context() as patch:
            patch.setenv(variable, "\udcff")
            if f"--{flag}:" in command("web").err:
                read.append((variable, f"sets --{flag}"))
    check_facts("variables", read)


def test_routes_and_metrics(rig, tmp_path):
    with Shell(tmp_path / "shell") as shell, requests.Session() as http:
        http.trust_env = False
        web = shell.start("web", "--port", 0, *rig.flags)
        web.wait_for_text("Stop with Ctrl-C")
        address = re.search(r"http://[\d.:]+", web.stderr)[0]
        openapi = http.get(f"{address}/openapi.json", timeout=60).json()
        metrics = http.get(f"{address}/metrics", timeout=60).text
    kinds = re.findall(r"^# TYPE (\w+) (\w+)", metrics, re.M)
    labels = re.findall(r"^(\w+)(\{.*\}) ", metrics, re.M)
    check_facts("routes", declared.routes(openapi))
    check_facts("metrics", [*kinds, *labels])


def test_protobuf_messages():
    check_facts("protobuf", declared.messages())


@pytest.mark.flink
def test_columns_of_the_flink_streams(rig):
    rig.client.tasks()  # makes the store
    words = [sys.executable, "-c", COLUMNS, rig.redis.url, rig.store_url]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    check_facts("streams", json.loads(done.stdout.splitlines()[-1]))


def test_json_fields_of_commands_exports_events_and_webhooks(rig, new_site, tmp_path):
    shop, slow, hook, news = new_site(), new_site(), new_site(), Newsroom(new_site())
    article = next(iter(news.publish(1)))
    spider, rules = tmp_path / "probe.py", tmp_path / "daily.yaml"
    spider.write_text(SPIDER)
    rules.write_text(news.rules())
    home, client = shop.page("/", links("/missing")), rig.client

    rig.start(files=[spider])
    client.add_site(news.rules())
    rig.crawl(home, id="plain", queue="default", webhook=hook.page("/", ""))
    rig.crawl(Seed(home, meta={"row": 1}), id="staged", spider="probe")
    rig.submit(home, id="hourly", every="1h")
    rig.submit(slow.url(), id="slow", queue="default", delay=3600)
    rig.wait("hourly")
    rig.wait("site:daily")
    with rig.redis.client(decode_responses=True) as redis:
        redis.lpush("spider:seeds", "ftp://shop.example/")
        rejected = wait_for(lambda: redis.xrange("spider:rejected"))
        events = redis.xrange("spider:events")
    wait_for(lambda: slow.visits and any(b'"completed"' in one.body for one in hook.visits))

    def run(*words):
        done = command(*words, *rig.flags)
        assert done.status == 0, done.err
        return done

    outputs = {
        f"{name} --json": run(*name.split(), *words, "--json").json
        for name, words in {
            "status": [],
            "why": [home],
            "task show": ["staged"],
            "queue list": [],
            "queue log": [],
            "site list": [],
            "site test": [rules, article],
            "try": [home, "--fetcher", "curl"],
            "try --spider news": [article, "--fetcher", "requests"],
        }.items()
    }
    for words in "--bodies", "--items --task staged", "--items --task site:daily":
        outputs[f"export {words}"] = run("export", *words.split()).rows
    outputs["site test --json, of a list"] = run(
        "site", "test", rules, news.site.url(), "--json"
    ).json
    outputs["spider:events"] = [fields for _, fields in events]
    outputs["spider:rejected"] = [fields for _, fields in rejected]
    outputs["webhook"] = [json.loads(visit.body) for visit in hook.visits]
    outputs["webhook headers"] = {
        name: value for name, value in hook.visits[0].headers.items() if "Streamspider" in name
    }
    check_facts("json", (fact for one in outputs.items() for fact in json_fields(*one)))
