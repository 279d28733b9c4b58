"""Starts each crawler the way its users would, and counts the CPU of all its processes."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import psutil

from streamspider import Client
from tests.support.redis_server import RedisServer

PROGRAM = Path(sys.executable).with_name("streamspider")
# Without bytecode, every Python crawler would compile its imports at each start.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name != "PYTHONDONTWRITEBYTECODE" and not name.startswith("STREAMSPIDER_")
}
SCRAPY_SPIDERS = Path(__file__).with_name("scrapy_spiders")
# wget2 would also fetch what these name, which is no part of the job.
_NO_LINKS = "img script source form link video audio object embed input use image meta style"
SITE_RULES = """
name: site{number}
start: [{url}]
every: 1d
delay: 0
follow: ['/list/']
articles: ['/news/\\d+\\.html']
fields: {{title: h1, text: div.story}}
"""


class Crawler:
    """The processes of one crawl. Leaving the block ends them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True)
        self._stack = ExitStack()
        self._commands: list[subprocess.Popen[bytes]] = []
        self._servers: list[int] = []

    def __enter__(self) -> Crawler:
        return self

    def __exit__(self, *exception: object) -> None:
        for command in self._commands:
            command.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.wait(20)
        self.kill()
        self._stack.close()

    def start(self, *words: object) -> None:
        with (self.folder / "output.log").open("ab") as log:
            command = subprocess.Popen(
                list(map(str, words)), cwd=self.folder, env=ENVIRONMENT, stdout=log, stderr=log
            )
        self._commands.append(command)

    def redis(self) -> str:
        """A server of its own, which survives `kill`. Its CPU counts."""
        if not self._servers:
            self._redis = self._stack.enter_context(RedisServer(self.folder / "redis"))
            self._servers.append(self._redis.pid)
        return self._redis.url

    @property
    def running(self) -> bool:
        return any(command.poll() is None for command in self._commands)

    def wait(self, timeout: float) -> None:
        for command in self._commands:
            command.wait(timeout)

    def kill(self) -> None:
        for process in self._tree([one.pid for one in self._commands if one.poll() is None]):
            with suppress(psutil.Error):
                process.kill()
        self.wait(10)
        self._commands = []

    def processes(self) -> list[psutil.Process]:
        return self._tree([one.pid for one in self._commands] + self._servers)

    def cpu(self) -> Counter[str]:
        """Seconds so far, by kind of process, with those of children that have ended."""
        seconds: Counter[str] = Counter()
        for process in self.processes():
            with suppress(psutil.Error):
                seconds[_kind(process)] += sum(process.cpu_times()[:4])
        return seconds

    def megabytes(self) -> Counter[str]:
        """By kind of process. Memory that several share, as a browser's do, counts once."""
        sizes: Counter[str] = Counter()
        for process in self.processes():
            with suppress(psutil.Error):
                sizes[_kind(process)] += process.memory_full_info().pss / 2**20
        return sizes

    @property
    def is_ours(self) -> bool:
        return (self.folder / "crawl-data").exists()

    def stored_pages(self) -> set[str]:
        if self.is_ours:
            with Client(data=self.folder / "crawl-data") as client:
                return {page.url for page in client.pages() if page.status == 200}
        lines = (line for path in self.folder.glob("*.jsonl") for line in path.open())
        return {json.loads(line)["url"] for line in lines if line.endswith("}\n")}

    def stored_articles(self) -> int:
        with Client(data=self.folder / "crawl-data") as client:
            return sum(bool(item.fields.get("text")) for item in client.items())

    @staticmethod
    def _tree(roots: list[int]) -> list[psutil.Process]:
        found = []
        for pid in roots:
            with suppress(psutil.Error):
                root = psutil.Process(pid)
                found += [root, *root.children(recursive=True)]
        return found


def _kind(process: psutil.Process) -> str:
    if (name := process.name()).startswith(("chrom", "headless")):
        return "browser"
    return next((one for one in ("java", "redis") if one in name), "crawler")


@cache
def peer(name: str) -> tuple[Path, Path]:
    """The Python of a peer's own environment, and its script."""
    script = Path(__file__).with_name("peers") / f"{name}_crawl.py"
    uv = {"env": ENVIRONMENT, "check": True, "capture_output": True, "text": True}
    subprocess.run(["uv", "sync", "--compile-bytecode", "--script", script], **uv)
    return Path(
        subprocess.run(["uv", "python", "find", "--script", script], **uv).stdout.strip()
    ), script


def ours(crawler: Crawler, seeds: Path, *flags: object, delay: float = 0, workers: int = 1) -> None:
    crawler.start(
        PROGRAM, "crawl", "--seeds", seeds, "--delay", delay, "--workers", workers, *flags
    )


def ours_without_bodies(crawler: Crawler, seeds: Path, delay: float = 0, workers: int = 1) -> None:
    ours(crawler, seeds, "--no-body", delay=delay, workers=workers)


def ours_with_site_rules(crawler: Crawler, seeds: Path) -> None:
    with Client(data=crawler.folder / "crawl-data") as client, client.batch():
        for number, url in enumerate(seeds.read_text().split()):
            client.add_site(SITE_RULES.format(number=number, url=f'"{url}"'))
    crawler.start(PROGRAM, "run", "--no-web", "--allow-private")


def scrapy(
    crawler: Crawler, seeds: Path, *flags: object, delay: float = 0, workers: int = 1
) -> None:
    for number in range(workers):
        out = f"{number}.jsonl"
        crawler.start(*peer("scrapy"), "--seeds", seeds, "--delay", delay, "--out", out, *flags)


def scrapy_redis(crawler: Crawler, seeds: Path, delay: float = 0, workers: int = 1) -> None:
    scrapy(crawler, seeds, "--redis", crawler.redis(), "--idle", 5, delay=delay, workers=workers)


def ours_with_scrapy_spider(crawler: Crawler, seeds: Path, spider: str) -> None:
    ours(crawler, seeds, "--no-body", "--spiders", SCRAPY_SPIDERS, "--spider", spider)


def scrapy_redis_with_spider(crawler: Crawler, seeds: Path, spider: str) -> None:
    python, script = peer("scrapy")
    runner = script.with_name("under_scrapy_redis.py")
    crawler.start(python, runner, SCRAPY_SPIDERS, spider, seeds, crawler.redis())


def crawlee(crawler: Crawler, seeds: Path, *flags: object, delay: float = 0) -> None:
    crawler.start(*peer("crawlee"), "--seeds", seeds, "--delay", delay, "--out", "0.jsonl", *flags)


def wget2(crawler: Crawler, seeds: Path) -> None:
    flags = "-q -r -l 0 --no-proxy --no-hsts --no-tcp-fastopen --delete-after -P pages"
    only_pages = "--ignore-tags=" + ",".join(_NO_LINKS.split())
    crawler.start("wget2", *flags.split(), only_pages, "--stats-site=csv:wget2.csv", "-i", seeds)
