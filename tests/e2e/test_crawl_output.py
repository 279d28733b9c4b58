"""One command that crawls and exports, as users run it."""

import json
import threading

import duckdb
import pandas as pd
import pytest

import streamspider
from streamspider import Seed
from streamspider.cli.main import main
from streamspider.cli.output import Output
from streamspider.cli.parser import build_parser
from streamspider.config.settings import TaskOptions
from tests.support.example_sites import EXAMPLES, SHOP_ITEMS, serve_shop
from tests.support.shop import Shop, start_with, with_etag
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Drip

MONITOR = EXAMPLES / "price_monitor.py"
TOPICS = {
    "install": "Unpack the archive and run the installer, which asks where the program should go.",
    "backup": "A copy of the database is made every night, and each copy is kept for 3 days.",
    "login": "Users sign in with their address and a password, or through the company directory.",
    "fax": "Reports can be sent to a fax machine, if a modem is attached to the first port.",
}


def serve_manual(site, topics):
    def answer(visit):
        name = visit.path[1:]
        if name and name not in topics:
            return Answer("not found", 404)
        menu = "".join(f'<a href="/{one}">{one}</a> ' for one in topics)
        text = topics.get(name, "This manual tells you how to set the program up and to run it.")
        body = f"<main><h1>About {name}</h1><p>{text}</main>"
        return with_etag(visit, f"<title>About {name}</title><nav>{menu}</nav>{body}")

    site.fallback(answer)
    return site.url("/")


def output_for(rig, *words):
    """That of `crawl` with these words. The rig runs the task, which spares a JVM."""
    flags = build_parser().parse_args(["crawl", *map(str, words), *rig.flags])
    return Output(flags, TaskOptions.from_flags(flags), None)


def output_of(rig, task, *words):
    with output_for(rig, *words) as output:
        output.write(task.id)


@pytest.mark.flink
def test_a_crawl_that_is_stopped_exports_only_once_it_is_resumed_and_done(shell, site):
    (file := shell.folder / "prices.csv").write_text("earlier")
    (seeds := shell.folder / "seeds.csv").write_text(f"url,shop\n{serve_shop(site)},north\n")
    words = ["crawl", "--seeds", seeds, "--spider", MONITOR, "--watch", "shop", "--delay", 0]
    site.route("/p/0-6", lambda visit: Drip())
    crawl = shell.start(*words, "--output", file)
    wait_for(lambda: any(one.path.startswith("/p/0-6") for one in list(site.visits)), "0-6", 240)
    crawl.ctrl_c()
    assert crawl.wait() == 130 and "Nothing was exported" in crawl.stderr
    assert file.read_text() == "earlier" and not list(shell.folder.glob(".*partial"))

    serve_shop(site)
    assert f"Exported {len(SHOP_ITEMS)} items" in shell.run(*words, "--output", file).stderr
    prices = pd.read_csv(file).set_index("sku").price.to_dict()
    assert prices == {item["sku"]: float(item["price"]) for item in SHOP_ITEMS}
    assert "export --latest --watch shop" in shell.run("export", "--items").stderr


def test_the_price_monitor_prints_only_what_has_changed(rig, site, capfd):
    def printed():
        return list(map(json.loads, capfd.readouterr().out.splitlines()))

    rig.start(files=[MONITOR])
    seed = Seed(serve_shop(site), meta={"shop": "north"})
    rig.crawl(seed, spider="prices", watch="shop")
    site.page("/p/0-6", '<main data-sku="0-6"><h1>Tea</h1><p class="price">$ 899.00</p></main>')
    site.route("/p/1-0", lambda visit: Answer("not found", 404))
    output_of(rig, rig.crawl(seed, spider="prices", watch="shop"), "--watch", "shop", "--changes")
    assert [(row["change"], row["key"], row["diff"]) for row in printed()] == [
        ("changed", "0-6", "price: 1001.5 → 899.0"),
        ("gone", "1-0", None),
    ]
    main(["export", "--changes", "--key", "0-6", *rig.flags])
    history = printed()
    assert [row["after"]["price"] for row in history] == [1001.5, 899]
    assert [row["meta"] for row in history] == [{"shop": "north"}] * 2


@pytest.mark.flink
def test_one_command_keeps_a_corpus_whole_and_up_to_date(rig, site, tmp_path):
    def corpus():
        task, file = rig.crawl(url, spider="content", watch="docs"), tmp_path / "corpus.parquet"
        output_of(rig, task, "--spider", "content", "--watch", "docs", "--output", file)
        return dict(duckdb.connect().read_parquet(str(file)).select("url, markdown").fetchall())

    topics = dict(TOPICS)
    url = serve_manual(site, topics)
    first = corpus()
    assert first.keys() == {url, *(url + name for name in TOPICS)}

    topics["backup"] = topics["backup"].replace("3 days", "5 days")
    del topics["fax"], first[url + "fax"]
    second = corpus()
    assert second == {key: text.replace("3 days", "5 days") for key, text in first.items()}

    rig.stop()
    place = {"redis": rig.redis.url, "store": rig.store_url}
    loop = streamspider.crawl(url, "content", watch="docs", delay=0, **place)
    assert {item["url"]: item["markdown"] for item in loop} == second


def test_the_changes_of_an_interrupted_look_are_printed_by_the_next(rig, site, tmp_path, capfd):
    """They are recorded only when the next `crawl` cancels it, and that finds them unchanged."""
    start_with(rig, tmp_path)
    shop, options = Shop(site, per_page=6), {"spider": "shop", "watch": "w"}
    rig.crawl(shop.url, **options)
    shop.prices["A-0"], answer = 1, threading.Event()
    shop.broken["/p/A-5"] = lambda visit: answer.wait(60) and Answer(shop.body(visit.path))
    interrupted = rig.submit(shop.url, **options)
    wait_for(lambda: site.count("/p/A-0") == site.count("/p/A-5") == 2)
    with output_for(rig, "--watch", "w", "--changes") as output:
        rig.client.cancel(interrupted)
        answer.set()
        rig.wait(interrupted)
        output.write(rig.crawl(shop.url, **options).id)
    rows = map(json.loads, capfd.readouterr().out.splitlines())
    assert [(row["key"], row["task"]) for row in rows] == [("A-0", interrupted)]


def test_the_pages_spider_exports_pages(rig, site, tmp_path, capfd):
    site.page("/cups", "Cups")
    task = rig.crawl(site.page("/", "<a href=/cups>Tea</a>"))
    output_of(rig, task, "--output", file := tmp_path / "pages.jsonl")
    assert "Exported 2 pages" in capfd.readouterr().err
    assert [json.loads(line)["status"] for line in file.read_text().splitlines()] == [200, 200]


@pytest.mark.parametrize(
    ("words", "status", "hint"),
    [
        ("--output absent/a.csv", 1, "cannot write absent/a.csv"),
        ("--output a.xlsx", 2, "cannot write .xlsx"),
        ("--output a.warc --watch w", 2, "pages, not items"),
        ("--output a.csv --stage nope", 2, "choose from page"),
        ("--changes", 2, "needs --watch"),
    ],
)
def test_an_export_that_cannot_work_is_refused_before_the_crawl(shell, site, words, status, hint):
    assert hint in shell.run("crawl", site.url("/"), *words.split(), status=status).stderr
    assert not site.visits
