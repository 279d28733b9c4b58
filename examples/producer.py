"""A program that keeps its work in its own SQL table, and has the crawler do it.

It scans `orders` on a timer for unstarted rows and submits each as a task. When a task completes,
it reads the results by task id into `findings`. It may be stopped at any time and misses nothing.

streamspider run &
python examples/producer.py orders.db &
sqlite3 orders.db "INSERT INTO orders (url) VALUES ('https://shop.example/')"
sqlite3 orders.db "SELECT * FROM findings"
"""

import argparse
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from streamspider import Client, Event, InputError, StreamspiderError

QUEUE = "orders"
PREFIX = "order-"
SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, since it names the task
    url TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'unstarted',
    note TEXT
);
CREATE TABLE IF NOT EXISTS findings (order_id INTEGER, url TEXT, title TEXT, error TEXT);
"""


class Producer:
    def __init__(self, client: Client, path: str, delay: float) -> None:
        self.client, self.path, self.delay = client, path, delay
        client.add_queue(QUEUE)
        with self.transaction() as database:
            database.executescript(SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            yield database

    def submit_unstarted(self) -> None:
        with self.transaction() as database:
            query = "SELECT id, url FROM orders WHERE state = 'unstarted' ORDER BY id LIMIT 1000"
            orders = database.execute(query).fetchall()
        if not orders:
            return
        with self.client.batch():
            outcomes = [(*self.submit(number, url), number) for number, url in orders]
        # Only now are the tasks safe. A crash before this repeats their ids, which is harmless.
        with self.transaction() as database:
            update = "UPDATE orders SET state = ?, note = ? WHERE id = ? AND state = 'unstarted'"
            database.executemany(update, outcomes)

    def submit(self, number: int, url: str) -> tuple[str, str | None]:
        try:
            self.client.submit(
                [url], id=f"{PREFIX}{number}", queue=QUEUE, max_depth=1, delay=self.delay
            )
        except InputError as error:
            return "refused", str(error)
        return "submitted", None

    def collect(self, event: Event) -> None:
        """An event may come twice, so its results replace what is there."""
        if event.queue != QUEUE or not event.task.startswith(PREFIX):
            return
        number = event.task.removeprefix(PREFIX)
        pages = self.client.pages(event.task)
        with self.transaction() as database:
            database.execute("DELETE FROM findings WHERE order_id = ?", [number])
            database.executemany(
                "INSERT INTO findings VALUES (?, ?, ?, ?)",
                ((number, page.url, page.title, page.error) for page in pages),
            )
            note = f"{event.fetched} fetched, {event.failed} failed"
            update = "UPDATE orders SET state = ?, note = ? WHERE id = ?"
            database.execute(update, [event.kind, note, number])

    def run(self, every: float) -> None:
        stop = threading.Event()
        handlers = {"on_completed": self.collect, "on_cancelled": self.collect, "stop": stop}
        listener = threading.Thread(target=self.client.listen, args=["producer"], kwargs=handlers)
        listener.start()
        try:
            while True:
                try:
                    self.submit_unstarted()
                except StreamspiderError as error:
                    print(f"will try again: {error}")
                time.sleep(every)
        except KeyboardInterrupt:
            pass
        finally:
            stop.set()
            listener.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Crawls the URLs in the table `orders`.")
    parser.add_argument("database", help="a SQLite file")
    parser.add_argument("--every", type=float, default=5, help="seconds between scans")
    parser.add_argument("--delay", type=float, default=1, help="seconds between requests")
    flags = parser.parse_args()
    with Client() as crawler:  # finds the crawl through STREAMSPIDER_DATA, or _REDIS and _STORE
        Producer(crawler, flags.database, flags.delay).run(flags.every)
