"""Replicas, real Sentinels, and an address that can be moved from one Redis to another."""

import contextlib
import socket
import threading

import hiredis

from tests.support.redis_server import RedisServer
from tests.support.waiting import wait_for

REPLICATE_AT_ONCE = ("--repl-diskless-sync-delay", "0")


@contextlib.contextmanager
def replica_of(primary, folder, *extra_args):
    with RedisServer(folder, "--replicaof", "127.0.0.1", primary.port, *extra_args) as replica:
        wait_for(lambda: "master_link_status:up" in replica.cli("INFO", "replication"))
        yield replica


def sentinel_of(primary, folder, quorum=1, down_after_ms=60_000):
    """Watches it under the name `crawl`."""
    server = RedisServer(folder, "--sentinel")
    server.config = [
        f"sentinel monitor crawl 127.0.0.1 {primary.port} {quorum}",
        f"sentinel down-after-milliseconds crawl {down_after_ms}",
        "sentinel failover-timeout crawl 3000",
    ]
    return server


@contextlib.contextmanager
def three_sentinels(primary, folder):
    """Them and their URL, once each knows the others and a replica."""

    def knows_all(sentinel):
        with sentinel.client() as redis:
            return redis.sentinel_slaves("crawl") and len(redis.sentinel_sentinels("crawl")) == 2

    with contextlib.ExitStack() as stack:
        sentinels = [
            stack.enter_context(
                sentinel_of(primary, folder / f"sentinel{number}", 2, down_after_ms=2000)
            )
            for number in range(3)
        ]
        wait_for(lambda: all(map(knows_all, sentinels)))
        hosts = ",".join(f"127.0.0.1:{one.port}" for one in sentinels)
        yield sentinels, f"redis+sentinel://{hosts}/crawl"


class MovingAddress:
    """New connections go to `target`, as with a DNS name or a virtual IP address.

    With `keeps_connections` the open ones do too, as behind a proxy that speaks Redis's protocol.
    """

    def __init__(self, target, keeps_connections=False):
        self.target, self._keeps_connections = target, keeps_connections
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}/0"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        requests, replies, target = hiredis.Reader(), hiredis.Reader(), None
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack, client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := client.recv(2**16):
                requests.feed(data)
                while request := requests.gets():
                    if target is None or (self._keeps_connections and target is not self.target):
                        target = self.target
                        address = "127.0.0.1", target.port
                        server = stack.enter_context(socket.create_connection(address))
                    server.sendall(hiredis.pack_command(tuple(request)))
                    while replies.gets() is False:
                        if not (reply := server.recv(2**16)):
                            return
                        replies.feed(reply)
                        client.sendall(reply)
