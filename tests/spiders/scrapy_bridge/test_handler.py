import sys
import time

import pytest
from scrapy import exceptions
from twisted.internet import error as twisted

from streamspider.errors import PageError
from streamspider.model import Entry, Failure, Fault, Request, Seed
from streamspider.spiders.handler import Failed, Services
from streamspider.spiders.scrapy_bridge.incoming import error_of
from tests.spiders.scrapy_bridge.handling import URL, handle, handler_of

DEFERRED = "from twisted.internet.defer import Deferred"
FOLLOWING = """
    def parse(self, response):
        yield response.follow("/a", priority=1)
        yield response.follow("/poll", dont_filter=True)
        yield response.follow("/poll", dont_filter=True)
        yield response.follow("ftp://shop.test/b")
"""


def settings(**values):
    return f"custom_settings = {values!r}\n"


def test_a_page_that_is_parsed_again_makes_the_same_requests_and_another_page_only_new_ones():
    handler = handler_of(FOLLOWING)
    first = handle(handler)
    assert first.counts == {"left_out:it is not an http(s) address": 1}
    assert [one.high for one in first.requests] == [True, False, False]
    assert handle(handler).requests == handle(handler_of(FOLLOWING)).requests == first.requests
    second = handle(handler, first.requests[1]).requests
    assert [one.url for one in second] == [f"{URL}poll"] * 2
    assert len({one.key for one in [*first.requests[1:], *second]}) == 4


def test_a_request_that_a_failed_or_too_deep_page_made_is_not_taken_for_queued():
    body = FOLLOWING + "        yield response.follow('/c', meta={'x': response.body and response})"
    handler = handler_of(body, max_depth=1)
    with pytest.raises(PageError):
        handle(handler, Request(f"{URL}failing"))
    handle(handler, Request(f"{URL}deep"), b"", depth=1)
    assert handle(handler, body=b"").requests[0].url == f"{URL}a"


@pytest.mark.parametrize(
    ("body", "urls"),
    [
        ("", ["http://given.test/"]),
        (
            "async def start(self):\n"
            "    for url in self.start_urls: yield scrapy.Request(url + '?page=1')",
            ["http://given.test/?page=1"],
        ),
        (
            "def start_requests(self): yield scrapy.Request('http://own.test/')",
            ["http://given.test/"],
        ),
    ],
)
def test_a_given_url_takes_the_place_of_the_spiders_own(body, urls):
    assert [one.url for one in handler_of(body).start(Seed("http://given.test/"))] == urls


@pytest.mark.parametrize(
    ("body", "seed", "message"),
    [
        ("start_urls = []", Seed(), "has nothing to start from"),
        ("start_urls = ['file:///tmp/a.html']", Seed(), "left out: it is not an http"),
        ("", Seed(keyword="tea"), "takes no keywords"),
        ("def start_requests(self): yield {}", Seed(), "items but no request"),
        (
            "def start_requests(self): yield scrapy.Request('http://own.test/', self.inside)\n"
            "def inside(self, response): yield from response.follow_all(self.start_urls)",
            Seed(URL),
            r"a URL cannot replace start_urls, which inside\(\) reads",
        ),
    ],
)
def test_a_start_that_would_do_nothing_fails_loudly(body, seed, message):
    with pytest.raises(PageError, match=message):
        handler_of(body).start(seed)


def test_settings_with_a_twin_become_options():
    assert handler_of().options == {"scope": "any"}
    body = settings(
        DOWNLOAD_DELAY=0,
        CONCURRENT_REQUESTS_PER_DOMAIN=4,
        RETRY_TIMES="5",
        COOKIES_ENABLED=False,
        DOWNLOAD_MAXSIZE=1000,
        CLOSESPIDER_PAGECOUNT=7,
    )
    handler = handler_of(body)
    assert handler.warnings == []
    assert handler.options == {
        "scope": "any",
        "delay": 0,
        "connections": 4,
        "retries": 5,
        "no_cookies": True,
        "max_body": 1000,
        "max_pages": 7,
    }
    slow = handler_of(settings(CONCURRENT_REQUESTS_PER_DOMAIN=4) + "download_delay = 2")
    assert slow.options == {"scope": "any", "delay": 2}


def test_flags_win_over_the_spiders_headers():
    body = settings(USER_AGENT="own", DEFAULT_REQUEST_HEADERS={"x-a": "1", "X-B": "2"})
    entry = Entry(Request(URL))
    assert handler_of(body).extra_headers(entry) == {"X-A": "1", "X-B": "2", "User-Agent": "own"}
    handler = handler_of(body, headers="X-A: 3", services=Services("given"))
    assert handler.extra_headers(entry) == {"X-B": "2"}


def test_a_password_is_sent_to_its_domain_only():
    body = settings(HTTPAUTH_USER="a", HTTPAUTH_PASS="b", HTTPAUTH_DOMAIN="shop.test")
    body += f"start_urls = ['{URL}', 'http://other.test/']"
    sent = [one.headers for one in handler_of(body).start(Seed())]
    assert sent == [{"Authorization": "Basic YTpi"}, {}]


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (settings(ROBOTSTXT_OBEY=False), "ROBOTSTXT_OBEY = False has no effect"),
        (settings(DOWNLOADER_MIDDLEWARES={"a.Proxies": 1}), "MIDDLEWARES are not run: a.Proxies"),
        (settings(SPIDER_MIDDLEWARES={"scrapy.a.Depth": None}), "cannot turn off"),
        (settings(EXTENSIONS={"a.Mailer": 1}), "EXTENSIONS are not run: a.Mailer"),
        (settings(FEEDS={"a.json": {}}, FEED_EXPORT_INDENT=2), "use `streamspider export"),
        (settings(AUTOTHROTTLE_ENABLED=True, AUTOTHROTTLE_MAX_DELAY=5), "AUTOTHROTTLE_ENABLED"),
        (settings(HTTPCACHE_ENABLED=True, SCHEDULER="a.B"), "HTTPCACHE_ENABLED, SCHEDULER"),
        (
            "def parse(self, r): yield r.follow('a', meta={'cookiejar': 1, 'n': 2})",
            "one cookie jar",
        ),
        ("def parse(self, r): r.request.meta['proxy'] = 'a'", "use --proxy"),
        ("def parse(self, r): return threads.deferToThread(print)", "needs Twisted's reactor"),
        ("allowed_domains = ['shop.test:8000']", "give the host name alone"),
        (
            "def _set_crawler(self, crawler):\n"
            "    crawler.signals.connect(self.parse, scrapy.signals.spider_idle)",
            "the signal spider_idle is never sent",
        ),
    ],
)
def test_what_has_no_twin_is_named_once(body, warning):
    (only,) = handler_of(body).warnings
    assert warning in only


def test_what_only_an_instance_shows_is_logged_and_warnings_make_no_instance(caplog):
    handler = handler_of("def __init__(self, delay): self.download_delay = int(delay)")
    assert handler.warnings == []
    body = "def __init__(self): self.download_delay = 9\ndef parse(self, response): pass"
    handle(handler_of(body))
    assert "set in __init__ or from_crawler has no effect" in caplog.text


def test_settings_of_its_own_and_those_for_logs_are_not_named():
    assert handler_of(settings(MONGO_URI="a", LOG_LEVEL="INFO", ROBOTSTXT_OBEY=True)).warnings == []


def test_the_hosts_that_its_code_and_arguments_name_are_known():
    body = "allowed_domains = ['a.test']\nasync def start(self): yield f'http://b.test:1/{BASE}'"
    handler = handler_of(body, "BASE = 'https://c.test'", arguments="url=http://d.test/?a=b")
    assert handler.hosts == ["a.test", "b.test", "c.test", "d.test", "shop.test"]


@pytest.mark.parametrize(
    ("fault", "error", "types"),
    [
        (Fault.DNS, "", (exceptions.CannotResolveHostError, twisted.DNSLookupError)),
        (Fault.TIMEOUT, "", (exceptions.DownloadTimeoutError, twisted.TimeoutError)),
        (
            None,
            "robots.txt is unreachable: the host name does not resolve",
            [twisted.DNSLookupError],
        ),
        (None, "disallowed by robots.txt", [exceptions.IgnoreRequest]),
    ],
)
def test_an_errback_can_check_for_the_types_of_old_and_new_versions(fault, error, types):
    raised = error_of(Failed(error, fault and Failure(fault, error, time.monotonic(), 0)))
    assert all(isinstance(raised, one) for one in types)


def test_closespider_settings_and_the_engine_end_the_task():
    handler = handler_of(settings(CLOSESPIDER_ITEMCOUNT=2) + "def parse(self, r): yield {}")
    assert [handle(handler).stop for _ in range(2)] == ["", "closespider_itemcount"]
    handler = handler_of(settings(CLOSESPIDER_ERRORCOUNT=2) + "def parse(self, r): 1 / 0")
    with pytest.raises(ZeroDivisionError):
        handle(handler)
    assert handle(handler).stop == "closespider_errorcount"
    handler = handler_of("def parse(self, r): self.crawler.engine.close_spider(self, 'done')")
    assert handle(handler).stop == "done"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("await self.crawler.engine.download_async(r.request)", "to fetch something, yield a"),
        ("return iter(lambda: None, 1)", "more than 200,000 items and requests"),
    ],
)
def test_a_callback_that_asks_too_much_fails_its_page(line, message):
    with pytest.raises(PageError, match=message):
        handle(handler_of(f"async def parse(self, r): {line}"))


FILES = """
    custom_settings = {{"ITEM_PIPELINES": {{Files: 1}}, "FILES_STORE": {store!r}}}
    def parse(self, response):
        yield {{"file_urls": ["http://cdn.test/a.pdf"]}}
"""


def test_an_item_is_kept_when_its_file_is_left_out(tmp_path):
    before = "from scrapy.pipelines.files import FilesPipeline as Files"
    parsed = handle(handler_of(FILES.format(store=str(tmp_path)), before, exclude="pdf"))
    assert (parsed.items[0]["files"], parsed.requests) == ([], [])
    assert parsed.counts == {"left_out:--include or --exclude leaves it out": 1}


def test_a_pipeline_that_asks_for_ever_new_files_fails_instead_of_looping(tmp_path):
    before = """
        import uuid
        from scrapy.pipelines.files import FilesPipeline
        class Files(FilesPipeline):
            def get_media_requests(self, item, info):
                yield scrapy.Request(f"http://cdn.test/{uuid.uuid4()}")
    """
    handler = handler_of(FILES.format(store=str(tmp_path)), before)
    (request,) = handle(handler).requests
    with pytest.raises(PageError, match="gives other requests each time"):
        handle(handler, request)


def test_work_that_a_callback_leaves_to_the_event_loop_is_done_before_the_end(tmp_path):
    body = f"""
        async def save(self):
            await asyncio.sleep(0.01)
            open({str(tmp_path / "saved")!r}, "w").close()
        def parse(self, response):
            self.task = asyncio.create_task(self.save())
    """
    handle(handler := handler_of(body, "import asyncio"))
    handler.close("finished")
    assert (tmp_path / "saved").exists()


def test_a_deferred_that_waits_for_the_reactor_fails_its_page_instead_of_hanging(monkeypatch):
    monkeypatch.setitem(sys.modules, "twisted.internet.reactor", object())  # as its import does
    handler = handler_of("def parse(self, r): return Deferred()", DEFERRED)
    with pytest.raises(PageError, match="needs Twisted's reactor"):
        handle(handler)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("process = CrawlerProcess(); process.crawl(Shop)", []),
        ("CrawlerProcess(settings=get_project_settings())  # or CrawlerProcess({})", []),
        ("process = CrawlerProcess({'DEPTH_LIMIT': 1})", ["settings"]),
        ("process = CrawlerProcess(); process.crawl(Shop, tag='a')", ["arguments"]),
    ],
)
def test_what_only_a_files_script_part_gives_is_named(script, named):
    handler = handler_of(before=f"if __name__ == '__main__': {script}")
    assert [text.split()[0] for text in handler.warnings] == named


@pytest.mark.parametrize(
    ("chosen", "shown"),
    [
        ({}, ["debug", "info", "warning"]),
        ({"LOG_LEVEL": "INFO"}, ["info", "warning"]),
        ({"LOG_LEVEL": "ERROR"}, ["warning"]),
        ({"LOG_ENABLED": False}, ["warning"]),
    ],
)
def test_log_level_holds_for_the_users_own_loggers_but_hides_no_warning(caplog, chosen, shown):
    body = settings(**chosen) + (
        "def parse(self, response):\n"
        "    self.logger.debug('debug')\n"
        "    logging.getLogger(__name__).info('info')\n"
        "    self.logger.warning('warning')"
    )
    handle(handler_of(body, "import logging"))
    assert caplog.messages == shown


def test_a_body_without_a_type_is_warned_of_once(caplog):
    body = """
        def parse(self, response):
            yield scrapy.http.JsonRequest(response.url, data=1)
            for body in response.text.split():
                yield scrapy.Request(response.url, method="POST", body=body)
    """
    handle(handler := handler_of(body), body=b"")
    assert "Content-Type" not in caplog.text
    handle(handler, body=b"a b")
    assert caplog.text.count("no Content-Type") == 1


def test_what_start_changes_outside_self_is_copied_or_named(caplog):
    body = """
        page, last = 1, 1

        def start_requests(self):
            global TOKEN, UNREAD
            TOKEN = UNREAD = "new"
            IDS.append(1)
            Shop.page = Shop.last = 2
            yield scrapy.Request(self.start_urls[0])

        def parse(self, response):
            yield {"last": self.last}

        def other(self, response):
            yield {"all": [TOKEN, IDS, SAME, Shop.page, scrapy.__name__]}
    """
    before = "TOKEN, UNREAD, IDS, SAME = None, None, [], [1]"
    [request] = (director := handler_of(body, before)).start(Seed())
    director.start(Seed())
    assert [text.split()[2] for text in caplog.messages] == ["IDS,", "Shop.page,", "TOKEN,"]
    assert handle(handler_of(body, before), request).items == [{"last": 2}]


def test_a_callback_that_raises_after_it_has_yielded_is_logged_and_counted(caplog):
    body = settings(LOG_LEVEL="CRITICAL") + "def parse(self, response): yield {'a': 1}; 1 / 0"
    parsed = handle(handler_of(body))
    assert parsed.items == [{"a": 1}]
    assert [*parsed.counts] == [
        "dropped:whatever a callback would have given after its ZeroDivisionError"
    ]
    assert f"a callback failed on {URL}" in caplog.text
    assert 'File "shop.py", line 7' in caplog.text


def test_a_bad_item_costs_its_page_nothing_else_and_bytes_become_text(caplog):
    body = """
        def parse(self, response):
            yield {"id": object()}
            yield {"raw": bytes([255])}
            yield "text"
            yield {"type": response.headers["Content-Type"], "names": ["é".encode()]}
            yield Tea(name=b"green")
            yield response.follow("/a")
    """
    parsed = handle(handler_of(body, "class Tea(scrapy.Item): name = scrapy.Field()"))
    assert parsed.items == [{"type": "text/html", "names": ["é"]}, {"name": "green"}]
    assert len(parsed.requests) == 1
    for kind, name, message in zip(
        ("object", "bytes", "str"), parsed.counts, caplog.messages, strict=True
    ):
        assert name.startswith("dropped:") and f"type {kind};" in name
        assert f"type {kind};" in message and URL in message


def test_a_callback_that_changes_what_several_requests_were_given_is_warned_of_once(caplog):
    body = """
        def parse(self, response):
            tea, read = {"parts": []}, [1]
            for path in "ab":
                meta = {"tea": tea, "read": read, "own": []}
                yield response.follow(path, self.part, meta=meta)

        def part(self, response):
            response.meta["tea"]["parts"] += response.meta["read"]
            response.meta["own"].append(1)
    """
    handler = handler_of(body)
    for request in handle(handler).requests:
        handle(handler, request)
    [message] = caplog.messages
    assert "changes meta['tea'], which several requests" in message


def test_what_a_response_does_not_tell_here_is_named():
    body = """
        def parse(self, response):
            yield {"ip": response.ip_address, "sent": response.request.headers.get("Cookie")}
            yield {"bytes": self.crawler.stats.get_value("downloader/response_bytes")}
    """
    address, cookie, statistic = handler_of(body).warnings
    assert "ip_address" in address and "Cookie" in cookie and "response_bytes" in statistic
