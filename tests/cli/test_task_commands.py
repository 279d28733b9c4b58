import csv
import io
import re
from pathlib import Path

from tests.support import example_sites
from tests.support.crawling import links
from tests.support.example_sites import SHOP_ITEMS, SHOP_SPIDER
from tests.support.tasks import command, serve_pages, wait_until_archived
from tests.support.waiting import wait_for


def test_tasks_are_submitted_steered_listed_and_logged(rig, cli, site):
    url = serve_pages(site, 2)
    cli("queue", "add", "shop")
    for id in "abcd":
        done = cli("submit", url, "--id", id, "--queue", "shop", "--delay", 0)
        assert (done.out, "No job is running" in done.err) == (f"{id}\n", True)
    assert "nothing has changed" in cli("submit", url, "--id", "a").err
    cli("task", "move-up", "d", "--top")
    cli("task", "pause", "a")
    cli("task", "cancel", "b")
    (queue,) = cli("queue", "list", "shop", "--json").json["queues"]
    assert [(one["id"], one["state"]) for one in queue["tasks"]] == [
        *(("a", "paused"), ("d", "queued"), ("c", "queued"))
    ]
    assert "shop: 3 tasks, 3 to go" in cli("queue", "list").out
    assert "still queued" in cli("task", "wait", "c", "--timeout", 0, status=1).err

    rig.start()
    cli("task", "resume", "a")
    assert re.search(r"c +completed +shop +3 ", cli("task", "wait", "c").out)
    cli("task", "wait", "b", status=1)
    wait_until_archived(rig, *"abcd")
    log = cli("queue", "log", "shop", "--json").json
    assert [line["task"] for line in log if line["event"] == "submitted"] == list("abcd")
    assert [line["task"] for line in log if line["event"] == "completed"] == list("adc")
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +cancelled +b ", cli("queue", "log").out)
    status = cli("status", "--json")
    assert status.err == ""
    assert [
        [task[name] for name in ("id", "state", "fetched", "failed", "pending")]
        for task in status.json["tasks"]
    ] == [[id, *(["cancelled", 0] if id == "b" else ["completed", 3]), 0, 0] for id in "abcd"]

    rig.stop()
    made_up = cli("submit", url, "--queue", "shop").out
    assert cli("queue", "kill", "shop").out == made_up


def test_a_seed_file_gives_its_good_lines_and_reports_the_bad(rig, cli, site):
    Path("seeds.csv").write_text(
        f"\ufeffURL;Customer\r\n{site.page('/', '')};Ann\r\nhtp://x;Bo\r\n"
    )
    done = cli("submit", "--seeds", "seeds.csv", "--delay", 0)
    assert "seeds.csv line 3: " in done.err
    rig.start().wait(done.out.strip())
    assert [list(row["meta"].values()) for row in cli("export").rows] == [["Ann"]]


def test_failures_are_shown_retried_exported_and_pruned(rig, cli, site):
    seed = example_sites.serve_shop(site)
    site.page("/p/0-0", "", 404)
    rig.start(files=[SHOP_SPIDER])
    cli("submit", seed, "--id", "shop", "--spider", "shop", "--direct", "--delay", 0)
    cli("task", "wait", "shop")
    shown = cli("task", "show", "shop").out
    assert re.search(r"detail +completed +12 +0", shown) and re.search("1 +HTTP 404", shown)
    example_sites.serve_shop(site)
    cli("task", "wait", cli("retry", "--task", "shop").out.strip())

    assert cli("export", "--items", "--output", "items.csv").err == "Exported 12 items.\n"
    rows = csv.DictReader(io.StringIO(Path("items.csv").read_text("utf-8-sig")))
    assert sorted(row["name"] for row in rows) == sorted(item["name"] for item in SHOP_ITEMS)
    assert len(cli("export", "--task", "shop").rows) == 18
    cli("export", "--task", "shoq", "--output", "items.csv", status=2)
    assert "Tea no. 1" in Path("items.csv").read_text("utf-8")

    assert "Deleted 0 pages" in cli("prune", "--older-than", "1d").err
    assert "Deleted 19 pages, 12 items" in cli("prune", "--older-than", "0s").err
    assert cli("export", "--items").out == ""


def test_why_has_an_answer_of_each_kind(rig, cli, new_site):
    site, slow = new_site(), new_site()
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.page("/moved", "", 301, {"Location": "/"})
    seed = site.page("/", links("/gone", "/moved", "/private/a", "/print/a"))
    done = rig.crawl(seed, site.url("/private/seed"), exclude=["/print/"])
    wait_until_archived(rig, done.id)
    running = rig.submit(serve_pages(slow, 2), queue="default", delay=1)
    rig.submit(slow.url("/later"), queue="default")
    wait_for(lambda: rig.client.task(running).fetched)
    rig.client.pause(running)
    rig.client.pause("default")
    rig.redis.cli("LPUSH", "spider:seeds", site.url("/pushed"))
    for url, verdict, words in [
        (seed, "fetched", "status 200"),
        (site.url("/moved#top"), "fetched", f"redirects to {seed}"),
        (site.url("/gone"), "failed", "HTTP 404"),
        (site.url("/private/seed"), "disallowed", "robots.txt forbade"),
        (site.url("/private/a"), "disallowed", "robots.txt forbids"),
        (site.url("/print/a"), "excluded", "--exclude"),
        (site.url("/a/b" * 8), "trap", "not followed"),
        (site.url("/unlinked"), "not found", "in scope"),
        (slow.url("/p/1"), "queued", "its task is paused"),
        (slow.url("/later"), "queued", "waits in its queue"),
        (site.url("/pushed"), "queued", "no worker has taken it"),
        ("elsewhere.test", "out of scope", "scope"),
    ]:
        (answer,) = cli("why", url, "--json").json
        assert (answer["verdict"], words in answer["explanation"]) == (verdict, True), answer
    assert re.fullmatch(rf"fetched: status 200 at .* \(task {done.id}\)\n", cli("why", seed).out)


def test_try_shows_items_and_links_and_touches_no_data(site):
    example_sites.serve_shop(site)
    flags = ["--spider", SHOP_SPIDER, "--delay", 0]
    listing = command("try", site.url("/c/0?page=1"), "--stage", "listing", "--json", *flags).json
    assert listing["high"] == [site.url("/c/0?page=2")]
    assert listing["low"] == [site.url(f"/p/0-{number}") for number in range(3)]
    assert '"sku": "0-1"' in command("try", site.url("/p/0-1"), "--stage", "detail", *flags).out
    assert list(Path().iterdir()) == []

    Path("bad.py").write_text(
        "import streamspider\nspider = streamspider.Spider('bad')\n"
        "@spider.stage\ndef page(response):\n    return {'n': 1 / 0}\n"
    )
    failed = command("try", site.url(), "--spider", "bad.py", "--delay", 0)
    assert (failed.status, failed.out, '"bad.py", line 5' in failed.err) == (1, "", True)


def test_text_from_pages_and_pushes_never_reaches_the_terminal_as_control_codes(rig, cli, site):
    nasty = "\x1b]0;owned\x07\u009b2J\u202e"
    url = site.page("/", f"<title>{nasty}</title>", content_type="text/html; charset=utf-8")
    rig.crawl(url)
    rig.redis.cli("-x", "LPUSH", "spider:inbox", input='{"\u009b\u202e\\u001b": 1}')
    wait_for(lambda: rig.client.status().rejected)
    runs = [
        *(cli("status", *more) for more in ([], ["--json"])),
        *(cli("try", url, "--delay", 0, *more) for more in ([], ["--json"])),
        cli("export"),
        cli("task", "show", nasty, status=2),
        cli("task", "show", "a", nasty, status=2),
    ]
    for run in runs:
        assert "202e" in run.out + run.err
        assert not re.search("[\x1b\x07\u009b\u202e]", run.out + run.err)
