"""A made-up plug-in, `quotes`, uses every kind of hook beside news."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import timedelta

import pytest
from fastapi import APIRouter
from sqlalchemy import MetaData, UniqueConstraint, func, select

from streamspider.cli.arguments import add_command
from streamspider.cli.inputs import backend_of
from streamspider.model import Attachment, Parsed, Record
from streamspider.plugins import PLUGINS, Plugin
from streamspider.spiders.handler import Handler
from streamspider.store.columns import TEXT, Instant, id_column, name_type, required, table
from streamspider.store.results import Results
from streamspider.store.statements import BulkInsert
from streamspider.store.storage import ItemTable, Storage
from streamspider.store.store import Store
from streamspider.web.context import Crawl
from streamspider.web.metrics import gauge
from tests.store.samples import NOW, article_record, page
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.tasks import command
from tests.web.serving import dashboard


@dataclass(frozen=True)
class Quote(Attachment):
    is_item = True

    words: str


class QuoteHandler(Handler):
    def handle(self, entry, response, body):
        return Parsed(attachments=[Quote(body.decode())])


def make_handler(options, services):
    return QuoteHandler()


quotes = table(
    "quotes",
    MetaData(),
    id_column(),
    required("words", name_type(100)),
    required("url", TEXT),
    required("fetched_at", Instant),
    UniqueConstraint("words"),
)


def store_quotes(connection, attached):
    rows = [
        {"words": quote.words, "url": row["url"], "fetched_at": row["fetched_at"]}
        for row, quote in attached
    ]
    BulkInsert(quotes, key=("words",))(connection, rows)
    ids = dict(connection.execute(select(quotes.c.words, quotes.c.id)).all())
    return {(row["task"], row["page_key"]): ids[quote.words] for row, quote in attached}


STORAGE = Storage(
    metadata=quotes.metadata,
    item_tables=[
        ItemTable(
            table=quotes,
            position=-2,
            attachment=Quote,
            write=store_quotes,
            fields=lambda row: {"words": row.words},
            searched=[quotes.c.words],
        )
    ],
    pruned={"quotes": quotes},
)
router = APIRouter()


def count(backend):
    return backend.store.database.rows(select(func.count()).select_from(quotes))[0][0]


@router.get("/api/quotes")
def count_route(crawl: Crawl) -> int:
    return count(crawl.backend)


def metrics(backend):
    yield gauge("quotes", "Quotes kept.", count(backend))


def count_command(flags):
    with backend_of(flags) as backend:
        print(count(backend))


def add_commands(commands):
    add_command(commands, "quotes", f"{__name__}:count_command", "count the quotes")


@pytest.fixture(autouse=True)
def _plugged_in(monkeypatch):
    plugin = Plugin(
        handler=f"{__name__}:make_handler",
        storage=f"{__name__}:STORAGE",
        commands=f"{__name__}:add_commands",
        routes=f"{__name__}:router",
        metrics=f"{__name__}:metrics",
    )
    monkeypatch.setitem(PLUGINS, "quotes", plugin)


def test_a_plug_in_crawls_into_its_own_table_and_shows_it(rig, site):
    for path, words in {"/1": "Less is more", "/2": "Less is more", "/3": "Know thyself"}.items():
        site.page(path, words)
    task = rig.crawl(site.url("/1"), site.url("/2"), site.url("/3"), spider="quotes")
    assert (task.fetched, task.items) == (3, 3)
    exported = command("export", "--items", *rig.flags).rows
    assert sorted(row["words"] for row in exported) == ["Know thyself", "Less is more"]
    assert command("quotes", *rig.flags).out == "2\n"
    tried = command("try", site.url("/3"), "--spider", "quotes", "--json")
    assert tried.json["items"] == [{"words": "Know thyself"}]
    with dashboard(rig) as web:
        assert web.get("/api/quotes").json() == 2
        assert "streamspider_quotes 2.0" in web.get("/metrics").text


@pytest.mark.parametrize("kind", KINDS)
def test_the_rows_of_two_plug_ins_stay_apart_although_their_ids_are_equal(kind):
    old = page(2, fetched_at=NOW - timedelta(days=9))
    with Store(fresh_store_url(kind)) as store:
        store.write([article_record(1), Record(old, attachments=[Quote("Less is more")])])
        results = Results(store)
        article, quote = results.items()
        assert article.article_id == quote.article_id
        assert (article.fields["title"], quote.fields) == ("Title 1", {"words": "Less is more"})
        assert results.search_items(text="less is").rows == [quote]
        assert results.search_items(text="story").rows == [article]
        pruned = store.prune(NOW - timedelta(days=1))
        assert (pruned["quotes"], pruned["articles"]) == (1, 0)
        assert list(results.items()) == [article]


def test_an_attachment_that_no_storage_takes_fails_its_page(tmp_path, monkeypatch):
    monkeypatch.delitem(PLUGINS, "quotes")
    with Store(f"sqlite:///{tmp_path}/pages.db") as store:
        refused = store.write([Record(page(1), attachments=[Quote("Less is more")])])
    assert "no plug-in's storage takes a Quote" in refused["t", 1]


def test_those_who_do_not_use_news_do_not_import_its_heavy_parts(tmp_path):
    code = """
import sys
from streamspider.cli.parser import build_parser
from streamspider.plugins import hook, hooks

build_parser(), hooks("site_statuses")
assert "sqlalchemy" not in sys.modules

from streamspider.store.results import Results
from streamspider.store.store import Store

hook("pages", "handler"), list(Results(Store(sys.argv[1])).items())
print({"yaml", "re2", "trafilatura", "streamspider.news.extract"} & set(sys.modules))
"""
    url = f"sqlite:///{tmp_path}/pages.db"
    assert subprocess.check_output([sys.executable, "-c", code, url], text=True) == "set()\n"
