"""The verdict on real crawls, wherever it is shown."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from google.protobuf import json_format
from prometheus_client.parser import text_string_to_metric_families

from streamspider import Seed
from streamspider.control.health import with_health
from streamspider.health import KINDS
from streamspider.parse.urls import host_of
from streamspider.protocol.messages import message
from streamspider.runner.summary import has_worked
from tests.director.test_rounds import add_site, next_round
from tests.support.commands import Shell
from tests.support.crawling import Rig, links
from tests.support.newsroom import Newsroom
from tests.support.ports import free_port
from tests.support.sql_servers import fresh_store_url
from tests.support.tasks import Gate, command, kinds, listener, serve_pages, wait_until_archived
from tests.support.waiting import wait_for
from tests.web.serving import dashboard

EXAMPLES = Path(__file__).parents[2] / "examples"
ALERTS = EXAMPLES / "prometheus_alerts.yml"
SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
LOGIN = "<title>Sign in</title><form><input name=user><input type=password></form>"
SHOP = """
from streamspider import Spider

spider = Spider("shop")

@spider.stage
def listing(response):
    for link in response.css("a"):
        yield response.follow(link, product)

@spider.stage
def product(response):
    if response.css(".broken"):
        raise KeyError("price")
    for box in response.css(".product"):
        yield {"name": box.text, "price": box.attr("data-price")}
"""


@pytest.fixture
def shop(rig, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    return rig.start(files=[tmp_path / "shop.py"])


def stock(site, page, count=12):
    paths = [f"/p/{number}" for number in range(count)]
    for path in paths:
        site.page(path, f"<title>{path}</title>{page}")
    return site.page("/", links(*paths))


def warned(task):
    return [warning.kind for warning in task.health.warnings]


def age(rig, task, seconds):
    """As if the task had fetched nothing for so long, under a job that was there all the time."""
    with rig.redis.client() as redis:
        then = (redis.time()[0] - seconds) * 1000
        redis.hset(f"spider:task:{task}", mapping={"active": then, "settled": then})
        for worker in redis.zrange("spider:workers", 0, -1):
            redis.hset(b"spider:worker:" + worker, "since", then)


def health_when(rig, task, state):
    return wait_for(lambda: (found := rig.client.task(task).health).state == state and found)


def test_a_broken_stage_is_the_same_failure_everywhere(shop, site, new_site):
    hook, heard = new_site(), []
    site.page("/p/gone", "", 404)
    start = site.page("/all", links("/p/0", "/p/1", "/p/2", "/p/gone"))
    stock(site, "<p class=broken>")
    task = shop.crawl(start, spider="shop", webhook=hook.page("/hook", ""))
    health = task.health
    assert (health.state, health.failed) == ("warnings", True)
    assert health.reason == 'the stage "product" raised on all 3 pages'

    wait_until_archived(shop, task.id)
    assert shop.client.task(task.id).health == health
    with listener(shop, on_completed=heard.append):
        assert wait_for(lambda: heard)[0].health == health
    (body,) = wait_for(lambda: [one.body for one in hook.visits if b'd": "completed"' in one.body])
    assert json_format.Parse(body, message("Event")).health.reason == health.reason
    for words in (["status"], ["task", "show", task.id], ["task", "wait", task.id]):
        run = command(*words, *shop.flags)
        assert f"failed: {health.reason}" in run.out
        assert run.status == 0
    with dashboard(shop) as web:
        assert web.get("/api/tasks").json()[0]["health"] == json.loads(body)["health"]
        metrics = web.get("/metrics").text
    assert 'streamspider_task_warnings_total{kind="stage_raised"} 1.0' in metrics
    with shop.redis.client(decode_responses=True) as redis:
        [(_, verdict)] = redis.xrange("spider:verdicts")
    assert (verdict["task"], json.loads(verdict["health"])) == (task.id, json.loads(body)["health"])


def test_warnings_change_the_exit_status_only_under_strict(shop, site):
    good = shop.crawl(stock(site, "<p class=product>Tea", 2), spider="shop")
    empty = shop.crawl(stock(site, "<p class=renamed>Tea", 2), spider="shop")
    unstarted = shop.wait(shop.client.submit([Seed(keyword="tea")], spider="shop"))
    assert [warned(one) for one in (good, empty, unstarted)] == [[], ["no_items"], ["pages_failed"]]
    statuses = [
        [command("task", "wait", one.id, *flag, *shop.flags).status for flag in ([], ["--strict"])]
        for one in (good, empty, unstarted)
    ]
    assert statuses == [[0, 0], [0, 1], [0, 1]]


def test_walls_and_shells_are_warned_of_once_and_add_up_with_failures(shop, site):
    for spider, page, kinds_given in (
        ("pages", LOGIN, ["walls"]),
        ("content", LOGIN, ["walls", "pages_failed"]),
        ("pages", SHELL, ["shells"]),
        ("shop", SHELL, ["shells", "no_items"]),
    ):
        seeds = [site.page(f"/{number}", page) for number in range(3)]
        task = shop.crawl(*seeds, spider=spider, retries=0)
        assert warned(task) == kinds_given
    assert command("task", "show", task.id, *shop.flags).out.count("x a page is an empty") == 0

    site.page("/0", LOGIN)
    mixed = shop.crawl(site.page("/", links("/0", "/1", "/gone")))
    assert mixed.health.reason == "3 of 4 pages failed, or were walls or empty shells"


def test_a_seed_that_redirects_to_a_failure_is_warned_of(rig, site):
    moved = site.page("/old", "", 301, {"Location": "/new"})
    task = rig.crawl(moved, spider="content")
    assert (warned(task), task.health.failed, has_worked(task)) == (["pages_failed"], False, True)
    site.page("/new", links())
    assert rig.crawl(moved).health.state == "ended"


def test_a_link_checker_is_well_with_no_broken_link_and_with_many(rig, site):
    rig.start(files=[EXAMPLES / "broken_links.py"])
    for broken in (0, 5):
        start = site.page("/", links(*(f"/gone/{number}" for number in range(broken))))
        task = rig.crawl(start, spider="broken_links")
        assert (task.items, task.health.state) == (broken, "ended")


@pytest.fixture(params=["sqlite", "mysql", "postgresql"])
def shop_on_each_store(request, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    with Rig(tmp_path, store=fresh_store_url(request.param)) as rig:
        rig.client.tasks()  # makes the tables, for which a busy MySQL would keep a submit waiting
        yield rig.start(files=[tmp_path / "shop.py"])


def test_a_round_is_compared_with_earlier_ones(shop_on_each_store, site):
    shop = shop_on_each_store
    whole = "<p class=product data-price=3>Tea"
    shop.submit(stock(site, whole), spider="shop", id="prices", every="1h")
    wait_for(lambda: shop.client.task("prices").finished_at)
    found = []
    for page, count in (("<p class=product>Tea", 12), (whole, 4), (whole, 11)):
        stock(site, page, count)
        wait_until_archived(shop, task := next_round(shop, "prices"))
        found.append(shop.client.task(task).health.reason)
    assert found == [
        'the field "price" is empty in 12 of 12 items, and earlier runs filled it in 100%',
        "it gave 4 items, and earlier runs gave about 12",
        "",
    ]


@pytest.mark.flink
def test_crawl_compares_with_its_last_run_and_is_strict_on_request(tmp_path, site):
    (tmp_path / "shop.py").write_text(SHOP)
    start = stock(site, "<p class=product data-price=3>Tea", 4)
    words = ["crawl", start, "--spider", tmp_path / "shop.py", "--delay", 0, "--strict"]
    with Shell(tmp_path) as shell:
        assert "Warning" not in shell.run(*words).stderr
        stock(site, "<p class=product>Tea", 4)
        assert 'Warning: the field "price" is empty in 4' in shell.run(*words, status=1).stderr


def test_a_site_is_flagged_when_its_articles_move_but_not_on_a_quiet_day(rig, site):
    def status():
        return rig.client.status().sites[0]

    def front_page(*paths):
        site.route("/", lambda visit: room._list(visit, ["/list/1.html", *paths]))

    room = Newsroom(site)
    room.publish(3)
    front_page(*(f"/video/{number}" for number in range(70000, 70005)))
    add_site(rig.start(), room.rules())
    front_page(*(f"/video/{number}" for number in range(80000, 80007)))
    assert (rig.client.task(next_round(rig)).health.state, status().warning) == ("ended", None)

    front_page(*(f"/story/{number}" for number in range(100009, 100015)))
    for _ in ("read", "unchanged"):
        health = rig.client.task(next_round(rig)).health
        assert "6 links under /story/ look like articles" in health.reason
        assert (status().warning, status().warning_kind) == (health.reason, "rules")
    add_site(rig, room.rules(more="ignore: ['/story/']\n"))
    assert status().warning is None

    site.page("/", "", 500)
    next_round(rig)
    assert (status().warning, status().warning_kind) == (
        "its last round could read no page",
        "failing",
    )


def test_a_site_is_flagged_when_articles_move_on_a_section_page_alone(rig, site):
    room = Newsroom(site)
    old = [url.removeprefix(site.url().rstrip("/")) for url in room.publish(3)]
    add_site(rig.start(), room.rules())
    moved = [f"/story/{number}" for number in range(100009, 100013)]
    site.route("/list/1.html", lambda visit: room._list(visit, [*moved, *old]))
    for _ in ("read", "unchanged"):
        assert "4 links under /story/" in rig.client.task(next_round(rig)).health.reason


def test_the_default_task_is_not_stuck_for_the_time_in_which_it_had_no_work(rig, site):
    gate = Gate(site)
    rig.start()
    rig.redis.cli("LPUSH", "spider:seeds", site.page("/", ""))
    wait_for(lambda: rig.client.task("default").fetched)
    age(rig, "default", 86400)
    rig.redis.cli("LPUSH", "spider:seeds", gate.url)
    gate.wait_until_reached()
    with rig.redis.client() as redis:
        redis.hincrby(f"spider:domain:{host_of(gate.url)}", "opened:0", -11_000)
    assert rig.client.task("default").health.state in ("progressing", "waiting")
    gate.open()


def test_a_dead_host_is_a_troubled_domain_only_while_it_has_work(rig):
    overview = rig.client._backend.frontier.overview
    task = rig.start(patience=600).submit(f"http://127.0.0.1:{free_port()}/")
    wait_for(overview.troubled)
    rig.client.cancel(task)
    wait_until_archived(rig, task)
    assert overview.troubled() == 0
    assert overview.totals()["failed_tries"] > 0


def test_a_page_that_never_answers_makes_its_task_stuck_until_it_does(rig, site):
    gate = Gate(site, body=links("/next"))
    after = Gate(site, "/next")
    task = rig.start().submit(gate.url)
    gate.wait_until_reached()
    with rig.redis.client() as redis:
        redis.hincrby(f"spider:domain:{host_of(gate.url)}", "opened:0", -40_000)
    age(rig, task, 40)
    assert "a request has been open for 4" in health_when(rig, task, "stuck").reason
    wait_for(lambda: "stuck" in kinds(rig, task))
    gate.open()
    wait_for(lambda: "unstuck" in kinds(rig, task))
    after.open()
    heard = []
    with listener(rig, on_event=heard.append):
        wait_for(lambda: heard and heard[-1].kind == "completed")
    told = {event.kind: event.health.state for event in heard if event.health}
    assert (told["stuck"], told["completed"]) == ("stuck", "ended")


def test_a_long_retry_after_is_stuck_and_a_long_delay_only_waits(rig, new_site):
    limited, slow = new_site(), new_site()
    refused = rig.start().submit(
        limited.page("/", "", 429, {"Retry-After": "600"}), queue="default"
    )
    behind = rig.submit(slow.url("/"), queue="default")
    patient = rig.submit(serve_pages(slow, 3), delay=600)
    wait_for(
        lambda: limited.count("/") and slow.visits and not rig.client.status().totals["leases"]
    )
    age(rig, refused, 6)
    age(rig, patient, 500)
    stuck, waiting = health_when(rig, refused, "stuck"), health_when(rig, patient, "waiting")
    assert stuck.reason == f"{host_of(limited.url())}: the site asked us to slow down (HTTP 429)"
    assert 595 < (stuck.until - stuck.since).total_seconds() < 660
    assert (waiting.reason, bool(waiting.until)) == (
        f"{host_of(slow.url())}: its delay is 600 s",
        True,
    )
    assert rig.client.task(behind).health.reason.endswith(f"{refused}, which is stuck")

    rig.client.pause(refused)
    assert rig.client.task(behind).health.reason.endswith(f"{refused}, which is paused")
    rig.stop()
    dead = rig.client.task(patient).health
    assert (dead.state, dead.reason) == ("stuck", "its job has stopped, died or frozen")


def test_stages_agree_with_their_task(rig, site):
    def stages():
        return [(one.state, one.uncrawled) for one in rig.client.task(task).stages]

    gate = Gate(site)
    start = site.page("/", links("/gate", *(f"/p/{number}" for number in range(50))))
    task = rig.start().submit(start, max_pages=5, delay=0.01)
    gate.wait_until_reached()
    status = rig.client.task(task)
    assert (status.pending, status.to_go, stages()) == (51, 4, [("running", 4)])
    rig.client.pause(task)
    assert stages() == [("paused", 4)]
    rig.client.cancel(task)
    gate.open()
    wait_until_archived(rig, task)
    assert (rig.client.task(task).to_go, stages()) == (0, [("cancelled", 0)])


def test_waiting_tasks_cost_no_commands_of_their_own(rig):
    with rig.client.batch():
        for _ in range(200):
            rig.submit("http://127.0.0.1:9/", queue="default")
    frontier = rig.client._backend.frontier
    tasks = frontier.tasks.live()
    before = frontier.info("stats")["total_commands_processed"]
    assert {task.health.state for task in with_health(frontier, tasks)} == {"waiting"}
    assert frontier.info("stats")["total_commands_processed"] - before < 30


def test_the_alert_rules_name_only_metrics_and_labels_that_are_given(rig):
    with dashboard(rig) as web:
        families = text_string_to_metric_families(web.get("/metrics").text)
    given = {"up": {("job", "streamspider")}}  # Prometheus's own
    for sample in (sample for family in families for sample in family.samples):
        given.setdefault(sample.name, set()).update(sample.labels.items())
    (group,) = yaml.safe_load(ALERTS.read_text())["groups"]
    asked = set()
    for rule in group["rules"]:
        selectors = re.findall(r"\b([a-z_]+)(?:{(.*?)})?", rule["expr"])
        selectors = [one for one in selectors if one[0] not in ("and", "or", "increase")]
        assert selectors
        for name, matchers in selectors:
            matched = re.findall(r'(\w+)\W+"(.*?)"', matchers)
            pairs = {(label, one) for label, values in matched for one in values.split("|")}
            assert pairs <= given[name], rule["alert"]
            asked |= pairs
        labels = {label for name, _ in selectors for label, _ in given[name]}
        assert set(re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))) <= labels
    assert {value for label, value in asked if label == "kind"} == set(KINDS) - {"rules"}
    if promtool := shutil.which("promtool"):
        subprocess.run([promtool, "check", "rules", ALERTS], check=True)
