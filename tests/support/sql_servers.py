"""Real MySQL and PostgreSQL servers on loopback, each started once per test process.

`fresh_store_url(kind)` gives an empty database; `with outage(url):` takes it away for a while.
With STREAMSPIDER_TEST_MARIADB=/usr, the MariaDB that is installed there takes MySQL's place.
"""

import atexit
import functools
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import psycopg
import pymysql
from sqlalchemy import make_url

from streamspider.local.files import locked
from streamspider.local.programs import install_conda
from tests.support.ports import free_port

KINDS = ("sqlite", "mysql", "postgresql")
USER = "crawler"
PASSWORD = "s3cret-of-the-tests"
MARIADB = os.environ.get("STREAMSPIDER_TEST_MARIADB")


def fresh_store_url(kind):
    """The URL of a new, empty database. It is gone when the test process ends."""
    name = f"test_{uuid.uuid4().hex[:12]}"
    if kind == "sqlite":
        return f"sqlite:///{_scratch_folder()}/{name}.db"
    server = sql_server(kind)
    server.execute(f"CREATE DATABASE {name}{server.database_options}")
    return f"{kind}://{USER}:{PASSWORD}@127.0.0.1:{server.port}/{name}"


@functools.cache
def sql_server(kind):
    mysql = MariadbServer if MARIADB else MysqlServer
    server = {"mysql": mysql, "postgresql": PostgresqlServer}[kind]()
    atexit.register(server.discard)
    server.start()
    return server


@contextmanager
def outage(store_url):
    """Stops the store's server or, for SQLite, holds its write lock."""
    url = make_url(store_url)
    if url.drivername == "sqlite":
        with closing(sqlite3.connect(url.database, timeout=30, isolation_level=None)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            yield
        return
    server = sql_server(url.drivername)
    server.stop()
    try:
        yield
    finally:
        server.start()


@functools.cache
def _scratch_folder():
    folder = tempfile.mkdtemp(prefix="streamspider-sqlite-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class SqlServer:
    def __init__(self):
        # PostgreSQL refuses to run as root, and other users cannot read root's cache.
        self._owner = {}
        cache = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._owner = {"user": nobody.pw_uid, "group": nobody.pw_gid}
            cache = {"XDG_CACHE_HOME": "/var/cache"}
        with mock.patch.dict(os.environ, cache):
            self.prefix = self.install()
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="streamspider-sql-"))
        self.data = self.folder / "data"
        self._process = None
        self._fill_data_folder()

    @property
    def pid(self):
        return self._process.pid

    def install(self):
        return install_conda([self.package], self.package.split()[0])

    def start(self):
        """On the same port and files as before. Returns once it serves."""
        with open(self.folder / "log", "ab") as log:
            self._process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, **self._owner
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.execute("SELECT 1")
            except (pymysql.OperationalError, psycopg.OperationalError):
                if self._process.poll() is not None or time.monotonic() > deadline:
                    log = (self.folder / "log").read_text(errors="replace")
                    raise RuntimeError(f"{self.package} did not start:\n{log}") from None
                time.sleep(0.05)

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait(120)

    def discard(self):
        if self._process:
            self._process.send_signal(self.abort_signal)
            self._process.wait(120)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _fill_data_folder(self):
        """A copy of a folder that is initialised once, since that takes many seconds."""
        template = self.prefix / "empty-data"
        self._hand_over(self.folder)
        with locked(self.prefix / "empty-data.lock"):
            if not template.exists():
                self.initialise()
                unfinished = self.prefix / "empty-data.new"
                shutil.rmtree(unfinished, ignore_errors=True)
                shutil.move(self.data, unfinished)
                unfinished.rename(template)
        shutil.copytree(template, self.data)
        self._hand_over(self.data, *self.data.rglob("*"))

    def _hand_over(self, *paths):
        for path in paths if self._owner else ():
            shutil.chown(path, **self._owner)

    def _run(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, **self._owner)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")

    def _file(self, name, text):
        path = self.folder / name
        path.write_text(text)
        self._hand_over(path)
        return path


class MysqlServer(SqlServer):
    package = "mysql-server 9.*"
    # The worst default, to show that the tables do not depend on it.
    database_options = " CHARACTER SET latin1"
    stop_signal = signal.SIGTERM
    abort_signal = signal.SIGKILL

    def _mysqld(self):
        return [
            self.prefix / "bin/mysqld",
            "--no-defaults",
            f"--datadir={self.data}",
            "--innodb-redo-log-capacity=32M",
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-doublewrite=OFF",
            "--innodb-file-per-table=OFF",
            "--innodb-use-native-aio=OFF",
            "--performance-schema=OFF",
            "--skip-log-bin",
        ]

    def initialise(self):
        grants = self._file(
            "grants.sql",
            f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {USER};\n"
            "DROP USER root@localhost;\n",
        )
        self._run(*self._mysqld(), "--initialize-insecure", f"--init-file={grants}")

    def command(self):
        return [
            *self._mysqld(),
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder}/mysql.sock",
            "--loose-mysqlx=OFF",
            "--max-allowed-packet=16M",  # MariaDB's default, a quarter of MySQL's
        ]

    def execute(self, statement):
        with pymysql.connect(
            host="127.0.0.1", port=self.port, user=USER, password=PASSWORD
        ) as connection:
            connection.cursor().execute(statement)

    def set_read_only(self):
        self.execute("SET GLOBAL super_read_only = ON, read_only = ON")


class MariadbServer(MysqlServer):
    package = "MariaDB"

    def install(self):
        return Path(MARIADB)

    def _fill_data_folder(self):
        self._hand_over(self.folder)
        grants = self._file(
            "grants.sql",
            f"FLUSH PRIVILEGES;\nCREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER};\nREVOKE READ_ONLY ADMIN ON *.* FROM {USER};\n"
            f"CREATE USER admin IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO admin;\n",
        )
        self._run(
            self.prefix / "bin/mariadb-install-db",
            "--no-defaults",
            f"--basedir={self.prefix}",
            f"--datadir={self.data}",
            f"--extra-file={grants}",
            "--skip-test-db",
        )

    def _mysqld(self):
        return [
            self.prefix / "sbin/mariadbd",
            "--no-defaults",
            f"--basedir={self.prefix}",
            f"--datadir={self.data}",
            "--innodb-flush-log-at-trx-commit=2",
            "--innodb-use-native-aio=OFF",
        ]

    def set_read_only(self):
        with pymysql.connect(
            host="127.0.0.1", port=self.port, user="admin", password=PASSWORD
        ) as connection:
            connection.cursor().execute("SET GLOBAL read_only = ON")


class PostgresqlServer(SqlServer):
    package = "postgresql 18.*"
    # As on most servers, its order of text is not that of code points.
    database_options = ""
    stop_signal = signal.SIGINT
    abort_signal = signal.SIGQUIT

    def initialise(self):
        self._run(
            self.prefix / "bin/initdb",
            f"--pgdata={self.data}",
            f"--username={USER}",
            f"--pwfile={self._file('password', PASSWORD)}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=icu",
            "--icu-locale=en",
            "--no-sync",
        )

    def command(self):
        return [
            self.prefix / "bin/postgres",
            f"-D{self.data}",
            f"--port={self.port}",
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--fsync=off",
            "--timezone=Asia/Shanghai",
        ]

    def execute(self, statement):
        with psycopg.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=PASSWORD,
            dbname="postgres",
            autocommit=True,
        ) as connection:
            connection.execute(statement)

    def set_read_only(self):
        self.execute("ALTER SYSTEM SET default_transaction_read_only = ON")
        self.execute("SELECT pg_reload_conf()")
