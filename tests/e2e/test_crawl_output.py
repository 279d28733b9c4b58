"""One command that crawls and exports, as users run it."""

import json

import duckdb
import pandas as pd
import pytest

import streamspider
from tests.support.commands import Shell
from tests.support.example_sites import EXAMPLES, SHOP_ITEMS, serve_shop
from tests.support.shop import with_etag
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Drip, WebServer

TOPICS = {
    "install": "Unpack the archive and run the installer, which asks where the program should go.",
    "backup": "A copy of the database is made every night, and each copy is kept for 3 days.",
    "login": "Users sign in with their address and a password, or through the company directory.",
    "fax": "Reports can be sent to a fax machine, if a modem is attached to the first port.",
}


@pytest.fixture
def shell(tmp_path):
    with Shell(tmp_path) as shell:
        yield shell


@pytest.fixture
def site():
    with WebServer() as site:
        yield site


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


@pytest.mark.flink
def test_the_price_monitor_prints_only_what_has_changed(shell, site):
    spider = EXAMPLES / "price_monitor.py"
    (seeds := shell.folder / "seeds.csv").write_text(f"url,shop\n{serve_shop(site)},north\n")
    words = ["crawl", "--seeds", seeds, "--spider", spider, "--watch", "shop", "--delay", 0]
    shell.run(*words, "--output", "prices.csv")
    prices = pd.read_csv(shell.folder / "prices.csv").set_index("sku").price.to_dict()
    assert prices == {item["sku"]: float(item["price"]) for item in SHOP_ITEMS}

    site.page("/p/0-6", '<main data-sku="0-6"><h1>Tea</h1><p class="price">$ 899.00</p></main>')
    site.route("/p/1-0", lambda visit: Answer("not found", 404))
    rows = map(json.loads, shell.run(*words, "--changes").stdout.splitlines())
    assert [(row["change"], row["key"], row["diff"]) for row in rows] == [
        ("changed", "0-6", "price: 1001.5 → 899.0"),
        ("gone", "1-0", None),
    ]
    history = shell.export("--changes", "--key", "0-6")
    assert [row["after"]["price"] for row in history] == [1001.5, 899]
    assert [row["meta"] for row in history] == [{"shop": "north"}] * 2
    assert "export --latest --watch shop" in shell.run("export", "--items").stderr


@pytest.mark.flink
def test_one_command_keeps_a_corpus_whole_and_up_to_date(shell, site):
    def corpus():
        table = duckdb.connect().read_parquet(str(shell.folder / "corpus.parquet"))
        return dict(table.select("url, markdown").fetchall())

    topics = dict(TOPICS)
    url = serve_manual(site, topics)
    words = ["crawl", url, "--spider", "content", "--watch", "docs", "--delay", 0]
    shell.run(*words, "--output", "corpus.parquet")
    first = corpus()
    assert first.keys() == {url, *(url + name for name in TOPICS)}

    topics["backup"] = topics["backup"].replace("3 days", "5 days")
    del topics["fax"], first[url + "fax"]
    shell.run(*words, "--output", "corpus.parquet")
    assert corpus() == {key: text.replace("3 days", "5 days") for key, text in first.items()}

    loop = streamspider.crawl(url, "content", watch="docs", delay=0, data=shell.data)
    assert {item["url"]: item["markdown"] for item in loop} == corpus()


@pytest.mark.flink
def test_a_crawl_that_is_stopped_exports_only_once_it_is_resumed_and_done(shell, site):
    (file := shell.folder / "pages.jsonl").write_text("earlier")
    words = ["crawl", site.page("/", "<a href=/slow>Tea</a>"), "--delay", 0, "--output", file]
    site.route("/slow", lambda visit: Drip())
    crawl = shell.start(*words)
    wait_for(lambda: site.count("/slow"), "the slow page", 240)
    crawl.ctrl_c()
    assert crawl.wait() == 130 and "Nothing was exported" in crawl.stderr
    assert file.read_text() == "earlier" and not list(shell.folder.glob(".*partial"))
    site.page("/slow", "Cups")
    assert "Exported 2 pages" in shell.run(*words).stderr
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
