"""The second fetcher: requests on threads, for those who need its sessions and adapters."""

from __future__ import annotations

import queue
import threading
import time

import requests

from streamspider.config.settings import WorkerOptions
from streamspider.fetch import blame
from streamspider.fetch.incoming import failure
from streamspider.fetch.protocol import Finished
from streamspider.fetch.requests.exchange import Exchange, waiting_for_us, watch_sockets
from streamspider.fetch.requests.sender import Sender
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse

_WATCH_INTERVAL = 0.05


class RequestsFetcher:
    """A thread per open request, and one more that ends those past their deadline."""

    def __init__(
        self, options: WorkerOptions, ca_file: str, session: requests.Session | None = None
    ) -> None:
        watch_sockets()
        self._sender = Sender(options, ca_file, session)
        self._waiting: queue.SimpleQueue[Exchange | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[Finished] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._open: set[Exchange] = set()
        self._threads = self._idle_threads = 0
        self._closed = False
        threading.Thread(target=self._keep_deadlines, name="deadlines", daemon=True).start()

    def start(self, request: HttpRequest) -> None:
        exchange = Exchange(request)
        with self._changed:
            self._open.add(exchange)
            self._changed.notify()
            needs_thread = not self._idle_threads
            self._idle_threads -= not needs_thread
        if needs_thread:
            try:
                threading.Thread(target=self._work, name="fetch", daemon=True).start()
            except RuntimeError:
                message = "the worker cannot start a thread; lower --concurrency"
                self._finish(exchange, failure(Fault.OURS, message, exchange.started))
                return
            self._threads += 1
        self._waiting.put(exchange)

    def poll(self, wait: float) -> list[Finished]:
        try:
            finished = [self._finished.get(timeout=max(wait, 0))]
        except queue.Empty:
            return []
        return finished + [self._finished.get() for _ in range(self._finished.qsize())]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for exchange in self._open:
                exchange.abort()
            self._open.clear()
            self._changed.notify()
        for _ in range(self._threads):
            self._waiting.put(None)
        self._sender.close()

    def _work(self) -> None:
        while (exchange := self._waiting.get()) is not None:
            result = self._sender.send(exchange)
            with self._changed:
                self._idle_threads += 1
                # `_keep_deadlines` reports timeouts: it knows whether the process was stalled.
                if not (isinstance(result, Failure) and result.ended >= exchange.deadline):
                    self._finish(exchange, result)
            del exchange, result  # an idle thread keeps no body alive

    def _finish(self, exchange: Exchange, result: HttpResponse | Failure) -> None:
        with self._changed:
            if exchange in self._open:
                self._open.remove(exchange)
                self._finished.put((exchange.request, result))

    def _keep_deadlines(self) -> None:
        now = time.monotonic()
        while not self._closed:
            with self._changed:
                if not self._open:
                    self._changed.wait_for(lambda: self._open or self._closed)
                    now = time.monotonic()
            time.sleep(_WATCH_INTERVAL)
            before, now = now, time.monotonic()
            with self._changed:
                for exchange in waiting_for_us(self._open):
                    exchange.deadline += now - max(before, exchange.started)
                for exchange in list(self._open):
                    if now - before > blame.SHORTEST_STALL:  # frozen, or denied the GIL
                        exchange.lost += now - max(before, exchange.started)
                    if now >= exchange.deadline:
                        exchange.abort()
                        fault = blame.timed_out(exchange.request, exchange.lost)
                        self._finish(exchange, failure(*fault, exchange.started, exchange.sent))
