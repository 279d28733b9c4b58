import contextlib
import csv
import gzip
import io
import json
import sqlite3
import threading

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families
from warcio import ArchiveIterator

from streamspider.web.context import MOST_DOWNLOADS
from tests.store.samples import record
from tests.support.crawling import links
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def metrics(web):
    families = text_string_to_metric_families(web.get("/metrics").text)
    return {
        " ".join([one.name.removeprefix("streamspider_"), *one.labels.values()]): one.value
        for family in families
        for one in family.samples
    }


def test_a_submitted_task_is_crawled_counted_and_found(rig, web, gazette):
    rig.start()
    wait_for(lambda: web.read("/api/rates"))
    items = [{"url": gazette.url(), "meta": {"desk": "local"}}]
    task = web.call("/api/tasks", items=items, options={"spider": "news", "delay": 0})["id"]
    done = rig.wait(task)

    assert web.read(f"/api/tasks/{task}")["items"] == 6
    counted = metrics(web)
    assert (counted["pages_fetched_total"], counted["items_total"]) == (done.fetched, 6)
    assert (counted["workers"], counted["redis_up"], counted["tasks running"]) == (1, 1, 0)
    assert wait_for(lambda: any(rate["pages"] for rate in web.read("/api/rates")))
    assert wait_for(lambda: web.read("/api/tasks"))[0]["id"] == task

    [ferry] = web.read("/api/items", task=task, text="NIGHT crossing")["rows"]
    assert "html" not in ferry["fields"]
    assert web.read(f"/api/articles/{ferry['article_id']}")["text"].endswith("should follow.")
    first = web.read("/api/pages", limit=4)
    rest = web.read("/api/pages", before=first["cursor"])
    assert [row["url"] for row in first["rows"] + rest["rows"]] == list(rig.pages())[::-1]
    assert rest["cursor"] is None

    verdicts = {
        gazette.url("/news/1.html"): "fetched",
        gazette.url("/staff/"): "disallowed",
        "http://elsewhere.test/": "out of scope",
    }
    assert {url: web.read("/api/why", url=url)[0]["verdict"] for url in verdicts} == verdicts

    table = web.get("/api/export", params={"task": task, "items": True, "format": "csv"})
    assert table.headers["Content-Disposition"] == f'attachment; filename="{task}-items.csv"'
    rows = list(csv.DictReader(io.StringIO(table.content.decode("utf-8-sig"))))
    assert len(rows) == 6 and json.loads(rows[0]["meta"]) == {"desk": "local"}
    archive = gzip.decompress(web.get("/api/export?format=warc").content)
    kinds = [one.rec_type for one in ArchiveIterator(io.BytesIO(archive), check_digests="raise")]
    assert len(kinds) == 1 + len(rig.pages())


def test_tasks_are_steered(rig, web, site):
    def control(task, action):
        web.call(f"/api/tasks/{task}/control", action=action)

    web.call("/api/queues", name="night")
    assert web.read("/api/choices") == {
        "spiders": ["pages", "news", "content"],
        "queues": ["default", "night"],
    }
    for name in "abcd":
        web.call("/api/tasks", id=name, items=[site.url()], queue="night")
    control("c", "move_up")
    control("d", "move_to_top")
    assert web.read("/api/status")["queues"]["night"] == list("adcb")
    control("a", "pause")
    assert rig.client.task("a").state == "paused"
    assert metrics(web).items() >= {"tasks paused": 1, "queue_tasks night": 4}.items()
    control("a", "resume")
    control("b", "cancel")
    assert [rig.client.task(name).state for name in "ab"] == ["running", "cancelled"]


def test_failures_are_grouped_and_retried(rig, web, site):
    site.page("/", links("/one", "/two"))
    task = rig.crawl(site.url())
    [group] = web.read(f"/api/tasks/{task.id}/failures")
    assert group["count"] == 2 and "404" in group["error"]
    assert len(web.read("/api/pages", failed=True)["rows"]) == 2
    site.page("/one", "mended")
    again = rig.wait(web.call(f"/api/tasks/{task.id}/retry")["id"])
    assert (again.fetched, again.failed) == (1, 1)


def test_each_domain_says_why_it_waits(rig, web, new_site):
    slow, polite, paused, broken, busy = sites = [new_site() for _ in range(5)]
    for site in sites:
        site.page("/", links("/a", "/b"))
    polite.page("/robots.txt", "User-agent: *\nCrawl-delay: 25", content_type="text/plain")
    broken.page("/robots.txt", "", status=500)
    busy.page("/", "", status=429, headers={"Retry-After": "50"})
    rig.submit(slow.url(), delay=40)
    rig.submit(polite.url(), broken.url(), busy.url(), busy.url("/a"))
    held = rig.submit(paused.url(), delay=40)
    rig.start(patience=600)
    wait_for(lambda: paused.visits)
    rig.client.pause(held)
    expected = {
        slow.host: "its delay is 40 s",
        polite.host: "Crawl-delay 25",
        paused.host: "its task is paused",
        broken.host: "robots.txt",
        busy.host: "slow down",
    }

    def explained():
        reasons = {one["name"]: one["reason"] for one in web.read("/api/domains")["domains"]}
        return all(words in reasons.get(host, "") for host, words in expected.items())

    wait_for(explained, timeout=20)
    assert web.read("/api/domains", limit=1)["domains"][0]["name"] == broken.host
    assert metrics(web)["domains_troubled"] == 1
    rig.stop()
    [found] = web.read("/api/domains", name=slow.url("/any/page"))["domains"]
    assert (found["high"], found["low"], found["delay"]) == (1, 0, 40)
    assert found["reason"] == "no worker is running"


def test_a_domain_that_waits_for_its_shared_suffix_is_listed(rig, web, site):
    """The proxy is a server of our own that never answers, so the leases stay open."""
    release = threading.Event()
    site.fallback(lambda visit: release.wait(30) and Answer("", 404))
    rig.submit(*(f"http://blog{number}.blogspot.com/" for number in range(10)))
    rig.start(proxies=[site.url("")])

    def parked():
        found = web.read("/api/domains")["domains"]
        return len(found) == 10 and [one for one in found if "blogspot.com share" in one["reason"]]

    try:
        assert len(wait_for(parked, timeout=20)) == 2
    finally:
        release.set()


def test_no_answer_shows_a_secret(rig, web, site):
    site.page("/", links("/gone"))
    url = site.url().replace("://", "://user:hunter2@")
    options = {"headers": ["Cookie: hunter2"], "webhook": site.url("/hunter2"), "delay": 0}
    rig.redis.cli("LPUSH", "spider:inbox", '{"options": {"headers": ["Cookie: hunter2"]')
    rig.start()
    web.call("/api/tasks", id="t", items=[url], options=options)
    rig.wait("t")
    wait_for(lambda: web.read("/api/status")["rejected"] and web.read("/api/tasks"))
    paths = "status tasks tasks/t tasks/t/failures pages items domains export ../metrics"
    answers = [web.get(f"/api/{path}") for path in paths.split()]
    assert all(answer.ok for answer in answers)
    answers.append(web.post("/api/tasks", json={"options": options}))
    assert [answer.url for answer in answers if "hunter2" in answer.text] == []


def test_bad_input_gets_a_sentence_and_changes_nothing(web):
    url = "http://a.test/"
    for path, body, status, words in [
        ("/api/tasks", {"items": []}, 400, "nothing to crawl"),
        ("/api/tasks", {"items": [url, "htp://b.test"]}, 400, "item 2"),
        ("/api/tasks", {"items": [url], "queu": "x"}, 400, "queu"),
        ("/api/tasks", {"items": [url], "queue": "x"}, 404, "no queue"),
        ("/api/tasks", {"items": [url], "options": {"delay": -1}}, 400, "delay"),
        ("/api/tasks", {"items": [url], "options": {"id": "x"}}, 400, "unknown option"),
        ("/api/tasks", {"items": [url], "options": {"private_hosts": ["x"]}}, 400, "unknown"),
        ("/api/tasks", {"items": [url], "options": {"spider": "own.py"}}, 400, "no spider"),
        ("/api/tasks", {"items": [{"keyword": "tea"}]}, 400, "takes URLs"),
        ("/api/tasks/none/control", {"action": "pause"}, 404, "no task"),
        ("/api/tasks/none/control", {"action": "close"}, 400, "action"),
        ("/api/sites", {"text": "start: a.test\nevry: 1h"}, 400, "line 2"),
        ("/api/export?task=none", None, 404, "no task"),
        ("/api/export?format=warc&items=true", None, 400, "not items"),
        ("/api/why?url=%00", None, 400, "address"),
        ("/api/domains?limit=100000", None, 400, "limit"),
        (f"/api/articles/{2**70}", None, 404, "no article"),
    ]:
        answer = web.get(path) if body is None else web.post(path, json=body)
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
    assert web.read("/api/status")["tasks"] == []


def test_while_redis_is_down_it_says_so_and_results_still_show(rig, web):
    rig.client._backend.store.write([record(1)])
    rig.redis.kill()
    answer = web.get("/api/status")
    assert answer.status_code == 503 and "does not answer" in answer.json()["detail"]
    assert metrics(web) == {"redis_up": 0, "store_up": 1}
    assert len(web.read("/api/pages")["rows"]) == 1
    assert len(web.get("/api/export?task=t").text.splitlines()) == 1
    rig.redis.start()
    assert web.read("/api/status")["totals"] == rig.client._backend.frontier.overview.totals()


def test_downloads_are_bounded_and_an_abandoned_one_frees_its_place(rig, web):
    long_pages = [record(key, title="x" * 100_000) for key in range(150)]
    rig.client._backend.store.write(long_pages)
    unread = [web.get("/api/export", stream=True) for _ in range(MOST_DOWNLOADS)]
    assert web.get("/api/export").status_code == 429
    for answer in unread:
        answer.close()
    assert wait_for(lambda: web.get("/api/export")).content.count(b"\n") == 150


def test_a_download_that_fails_half_way_is_cut_off(rig, web, tmp_path):
    rig.client._backend.store.write([record(key, title="x" * 30_000) for key in range(600)])
    download = web.get("/api/export", stream=True)
    with contextlib.closing(sqlite3.connect(tmp_path / "pages.db")) as database:
        database.execute("ALTER TABLE pages RENAME TO elsewhere")
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        _ = download.content


def test_nothing_else_is_served(web):
    for path in "/docs", "/redoc", "/static/..%2fapp.py":
        assert web.get(path).status_code == 404


def test_every_operation_is_typed_in_openapi(web):
    described = web.read("/openapi.json")
    for path, operations in described["paths"].items():
        for operation in operations.values():
            answer = operation["responses"].get("200", {}).get("content", {})
            assert answer.get("application/json", {}).get("schema") != {}, path
    options = described["components"]["schemas"]["NewTask"]["properties"]["options"]["properties"]
    assert options["delay"]["type"] == "number" and "private_hosts" not in options
