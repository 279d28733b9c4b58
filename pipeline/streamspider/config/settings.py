"""Every setting: where the state lives, what a task asks for, and how a job works."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Any, ClassVar, Self, TypedDict
from urllib.parse import quote, urlsplit

from streamspider.config.declare import Options, number, one_of, setting, size, switch, text
from streamspider.config.fetchers import FETCHERS
from streamspider.errors import InputError

VERSION = "0.1.0"
JOB_NAME = "streamspider"
_HEADER = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+) *: *([^\x00-\x08\x0a-\x1f\x7f]*)")
# Set by the fetcher: a wrong value would corrupt the exchange.
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection", "accept-encoding")
_NEED_WATCH = {"key": "--key", "ignore_fields": "--ignore-field", "revisit": "--revisit"}
HEADER_FLAG = "--header "


def header_line(value: Any) -> str:
    match = _HEADER.fullmatch(text(value).strip())
    if not match:
        raise ValueError('write a header on one line, as "Name: value"')
    if match[1].lower() in _FRAMING_HEADERS:
        raise ValueError(f"the {match[1]} header is set by the crawler")
    return f"{match[1]}: {match[2]}"


def _user_agent(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z][ -~]*", text(value)):
        raise ValueError("start with your crawler's name, and use printable ASCII on one line")
    return str(value)


def _pattern(value: Any) -> str:
    from streamspider.config.patterns import compile_pattern  # RE2 is slow to import

    compile_pattern(text(value))
    return str(value)


def webhook_url(value: Any) -> str:
    parts = urlsplit(text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("give an http(s) address")
    return str(value)


def _field(value: Any) -> str:
    if not (name := text(value).strip()):
        raise ValueError("give the name of a field")
    return name


def _watch(value: Any) -> str:
    if not re.fullmatch(r"(?:\w[\w.:-]{0,119})?", text(value)):
        raise ValueError("give a name of up to 120 letters, digits and . : _ -")
    return str(value)


def _dns_server(value: Any) -> str:
    with_port = re.fullmatch(r"(?:\[(.*)\]|([^:]*)):([0-9]{1,5})", text(value))
    try:
        address = ip_address((with_port[1] or with_port[2]) if with_port else value.strip("[]"))
    except ValueError:
        address = None
    port = int(with_port[3]) if with_port else 53
    if address is None or not 0 < port < 65536:
        raise ValueError(f"{value!r} is not an IP address such as 10.0.0.2 or [::1]:5353")
    return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"


def header_flag(line: str) -> str:
    """Such as `--header Authorization`."""
    return HEADER_FLAG + line.partition(":")[0].title()


def _argument(value: Any) -> str:
    if not text(value).partition("=")[0].isidentifier() or "=" not in value:
        raise ValueError(f"write {value!r} as NAME=VALUE")
    return str(value)


def _media_type(value: Any) -> str:
    if not re.fullmatch(r"[\w.+*-]+/[\w.+*-]+", text(value)):
        raise ValueError(f"{value!r} is not a media type such as application/pdf or image/*")
    return str(value).lower()


@dataclass(frozen=True, kw_only=True)
class Location(Options):
    """Where a crawl's state lives."""

    from_environment: ClassVar[bool] = True

    data: str = setting("./crawl-data", text, "DIR", "folder for embedded Redis, SQLite and logs")
    redis: str = setting("", text, "URL", "use this Redis instead of the embedded one")
    store: str = setting("", text, "URL", "use this SQLAlchemy URL instead of SQLite in --data")

    @property
    def folder(self) -> Path:
        return Path(os.path.expanduser(self.data)).absolute()

    @property
    def redis_url(self) -> str:
        return self.redis or f"unix://{quote(str(self.folder / 'redis.sock'))}"

    @property
    def store_url(self) -> str:
        return self.store or f"sqlite:///{quote(str(self.folder / 'pages.db'))}"


@dataclass(frozen=True, kw_only=True)
class TaskOptions(Options):
    """How one task crawls."""

    spider: str = setting(
        "pages", text, "NAME", "pages, news, content, a loaded spider's name, or FILE.py"
    )
    arguments: tuple[str, ...] = setting(
        (), _argument, "NAME=VALUE", "pass this to a Scrapy spider", flag="--argument", short="-a"
    )
    delay: float = setting(1.0, number(0, 3600), "S", "seconds between requests to one top domain")
    max_depth: int | None = setting(
        None, number(0, 10**6, whole=True), "N", "follow at most this many links from a seed"
    )
    max_pages: int | None = setting(
        None, number(1, 10**12, whole=True), "N", "stop after this many pages, redirects aside"
    )
    scope: str = setting(
        "site",
        one_of("site", "domain", "prefix", "any"),
        "SCOPE",
        "site: a seed's host and subdomains; domain: its top domain; prefix: its folder; any",
    )
    include: tuple[str, ...] = setting((), _pattern, "REGEX", "follow only links that match")
    exclude: tuple[str, ...] = setting((), _pattern, "REGEX", "never follow links that match")
    high: tuple[str, ...] = setting((), _pattern, "REGEX", "fetch links that match first")
    headers: tuple[str, ...] = setting(
        (), header_line, "'NAME: VALUE'", "send this header", flag="--header"
    )
    no_body: bool = setting(False, switch, "", "do not store page bodies")
    no_cookies: bool = setting(False, switch, "", "keep no cookie that a site sets")
    download: tuple[str, ...] = setting(
        (), _media_type, "TYPE", "also download this media type, such as application/pdf or image/*"
    )
    max_body: int = setting(32 * 2**20, size, "SIZE", "refuse larger bodies, as sent or decoded")
    retries: int = setting(
        3, number(0, 20, whole=True), "N", "further tries after a timeout, reset or 5xx"
    )
    connections: int = setting(
        1, number(1, 64, whole=True), "N", "requests open to one top domain, each with the delay"
    )
    background: bool = setting(False, switch, "", "use a domain only while no other task needs it")
    webhook: str = setting("", webhook_url, "URL", "POST the task's events here")
    render: str = setting(
        "never",
        one_of("never", "auto", "always"),
        "WHEN",
        "draw pages in a browser: never, auto (only those that need it) or always",
    )
    watch: str = setting("", _watch, "NAME", "compare the results with this watch's last look")
    key: tuple[str, ...] = setting(
        (), _field, "FIELD", "under --watch, this field identifies an item"
    )
    ignore_fields: tuple[str, ...] = setting(
        (), _field, "FIELD", "under --watch, do not compare this field", flag="--ignore-field"
    )
    revisit: str = setting(
        "all",
        one_of("all", "adaptive"),
        "HOW",
        "under --watch, ask for all pages, or (adaptive) less often for those that seldom change",
    )
    site: str = setting("", text, "", "the site that this task crawls for", flag=None)
    archive: bool = setting(
        False, switch, "", "this task fetches its site's older pages", flag=None
    )
    recheck: float = setting(
        0.0, number(0, 10**10), "", "seconds for which its site's pages are asked again", flag=None
    )
    built_in: str = setting(
        "",
        one_of("", "always", "by default"),
        "",
        "when a name that users' spiders may have too means the built-in one",
        flag=None,
    )
    code: str = setting("", text, "", "the digest of the spider that came with it", flag=None)
    kept_code: str = setting("", text, "", "in the store: that spider, for a retry", flag=None)
    withheld: tuple[str, ...] = setting(
        (), text, "", "in the store: the names of the secrets that were left out", flag=None
    )
    retry_of: tuple[str, ...] = setting((), text, "", "the tasks that it retries", flag=None)
    private_hosts: tuple[str, ...] = setting((), text, "", "exempt from the guard", flag=None)
    pinned: tuple[str, ...] = setting(
        (), text, "", "given at their default, and so not for the spider to set", flag=None
    )
    from_spider: tuple[str, ...] = setting(
        (), text, "", "the options, and each `--header Name`, that the spider has set", flag=None
    )

    @classmethod
    def from_user(cls, values: Mapping[str, Any]) -> Self:
        options = super().from_user(values)
        for name, flag in _NEED_WATCH.items():
            if name in options.changed() and not options.watch:
                raise InputError(f"{flag} has no effect without a watch: add --watch NAME")
        if options.spider == cls.spider:  # which declares nothing
            return options
        changed = options.changed()
        pinned = (
            name for name, value in values.items() if name not in changed and value is not None
        )
        return replace(options, pinned=tuple(sorted(pinned)))

    def with_declared(self, declared: Mapping[str, Any]) -> Self:
        """With what a spider declares, where the user has given nothing. Headers go by name."""
        if not (declared or self.from_spider):
            return self
        settled = {"headers", *self.changed(), *self.pinned}
        values = {name: value for name, value in declared.items() if name not in settled}
        given = self.without_declared().headers
        own = TaskOptions(headers=declared.get("headers", ())).headers
        added = [line for line in own if header_flag(line) not in map(header_flag, given)]
        earlier = (name for name in self.from_spider if not name.startswith(HEADER_FLAG))
        names = sorted({*earlier, *values, *map(header_flag, added)})
        return replace(self, **values, headers=(*added, *given), from_spider=tuple(names))

    def without_declared(self) -> Self:
        """As the user gave them, so that a spider which has been mended since can set its own."""
        own = self.from_spider
        values = {name: default for name, default, _ in self.declared() if name in own}
        headers = tuple(line for line in self.headers if header_flag(line) not in own)
        withheld = tuple(flag for flag in self.withheld if flag not in own)
        return replace(self, **values, headers=headers, withheld=withheld, from_spider=())

    @cached_property
    def header_map(self) -> dict[str, str]:
        pairs = (line.split(":", 1) for line in self.headers)
        return {name.title(): value.strip() for name, value in pairs}


class SubmitOptions(TypedDict, total=False):
    """The task options as keywords of `Client.submit`. A test keeps it in step with the above."""

    spider: str
    arguments: str | Sequence[str]
    delay: float
    max_depth: int | None
    max_pages: int | None
    scope: str
    include: str | Sequence[str]
    exclude: str | Sequence[str]
    high: str | Sequence[str]
    headers: str | Sequence[str]
    no_body: bool
    no_cookies: bool
    download: str | Sequence[str]
    max_body: int | str
    retries: int
    connections: int
    background: bool
    webhook: str
    render: str
    watch: str
    key: str | Sequence[str]
    ignore_fields: str | Sequence[str]
    revisit: str


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(Options):
    """How a job works, whatever its tasks."""

    from_environment: ClassVar[bool] = True

    workers: int = setting(1, number(1, 4096, whole=True), "N", "worker processes, one per core")
    concurrency: int = setting(
        256, number(1, 10_000, whole=True), "N", "requests open at once, per worker"
    )
    fetcher: str = setting("curl", one_of(*FETCHERS), "NAME", " or ".join(FETCHERS))
    timeout: float = setting(30.0, number(0.1, 3600), "S", "seconds allowed for a whole request")
    user_agent: str = setting(
        f"streamspider/{VERSION}", _user_agent, "TEXT", "its first word is our name in robots.txt"
    )
    proxies: tuple[str, ...] = setting(
        (), text, "URL", "fetch through this HTTP or SOCKS5 proxy", flag="--proxy"
    )
    proxy_file: str = setting("", text, "FILE", "proxies, one per line")
    dns_servers: tuple[str, ...] = setting(
        (), _dns_server, "IP[:PORT]", "ask this DNS server, not the system's", flag="--dns-server"
    )
    allow_private: bool = setting(
        False, switch, "", "also connect to private, loopback and link-local addresses"
    )
    ca_file: str = setting("", text, "FILE", "trust these certificate authorities instead")
    browser: str = setting(
        "", text, "PATH|URL", "render with this program, or with the browser at this CDP address"
    )
    spiders: str = setting("", text, "DIR", "load the spider files in this folder")
    accept_code: bool = setting(
        False, switch, "", "run spider files that come with a task: submit --spider FILE.py"
    )
    patience: float = setting(
        60.0, number(1, 7 * 86400), "S", "how long a site may stay down before its URLs fail"
    )
    page_timeout: float = setting(
        60.0, number(1, 3600), "S", "restart a worker that spends longer on one page"
    )
    redis_budget: int = setting(0, size, "SIZE", "memory that Redis may use; 0 means its maxmemory")
    log_pages: int = setting(
        100_000, number(100, 10**9, whole=True), "N", "pages that a stream reader may fall behind"
    )
    webhook_secret: str = setting("", text, "TEXT", "key for the signature of webhooks")
    actions: tuple[str, ...] = setting(
        (), text, "FILE.py:FUNCTION", "call this when a task ends", flag="--action"
    )


@dataclass(frozen=True, kw_only=True)
class JobConfig:
    """All that a job's operators need. It is pickled into the job graph, and holds passwords."""

    id: str  # new for each submission
    redis_url: str = field(repr=False)
    store_url: str = field(repr=False)
    worker: WorkerOptions = field(default_factory=WorkerOptions, repr=False)
    defaults: TaskOptions = field(default_factory=TaskOptions, repr=False)  # of task `default`
    # File name to source text of the user's spiders and actions: code travels with the job.
    sources: dict[str, str] = field(default_factory=dict, repr=False)
    only_task: str = ""  # a one-shot job serves this task alone
    # Each tick is a round trip to the JVM, so it pays for many steps. Checkpoints wait this long.
    tick_seconds: float = 2.0


@dataclass(frozen=True, kw_only=True)
class WebOptions(Options):
    """Where the dashboard listens."""

    from_environment: ClassVar[bool] = True

    host: str = setting("127.0.0.1", text, "ADDRESS", "any but loopback needs --token")
    port: int = setting(8700, number(0, 65535, whole=True), "N", "0 picks a free port")
    token: str = setting("", text, "TEXT", "what users of the dashboard and its API must show")
