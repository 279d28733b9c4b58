"""Copies of the released data. `data/sqlite` is a whole data folder; the others hold SQL dumps."""

import shutil
from pathlib import Path

import psycopg
import pymysql
from sqlalchemy import make_url

from tests.support.crawling import Rig
from tests.support.sql_servers import fresh_store_url

DATA = Path(__file__).with_name("data")
SPIDERS = Path(__file__).with_name("spiders")


def connect(store):
    url = make_url(store)
    if url.drivername == "postgresql":
        return psycopg.connect(store, autocommit=True)
    return pymysql.connect(**url.translate_connect_args(username="user"), autocommit=True)


def released_rig(kind, folder):
    """A rig whose Redis and store are as the release left them."""
    shutil.copytree(DATA / kind / "redis", folder / "redis" / "appendonlydir")
    store = None
    if kind == "sqlite":
        shutil.copy(DATA / kind / "pages.db", folder)
    else:
        store = fresh_store_url(kind)
        with connect(store) as connection, connection.cursor() as cursor:
            for statement in (DATA / kind / "store.sql").read_text().split(";\n")[:-1]:
                cursor.execute(statement)
    return Rig(folder, "--appendonly", "yes", store=store)
