"""Spiders that meet errors, redirects and robots.txt."""

from urllib.parse import urlparse

import scrapy
from scrapy.exceptions import IgnoreRequest
from scrapy.spidermiddlewares.httperror import HttpError

SITE = "http://shop.test"


class Errbacks(scrapy.Spider):
    name = "errbacks"
    allowed_domains = (urlparse(SITE).hostname,)
    custom_settings = {"RETRY_TIMES": 1}
    start_urls = (SITE + "/list/3",)

    def parse(self, response):
        for path in "/missing", "/error", "/private/x", "/away", "/reset", "/moved":
            yield response.follow(path, self.fine, errback=self.failed, cb_kwargs={"path": path})
        yield response.follow("/missing?unseen", self.fine)
        meta = {"dont_redirect": True}
        yield response.follow("/moved?stay", errback=self.failed, meta=meta, cb_kwargs={"path": ""})

    def fine(self, response, path):
        yield {"fine": path, "url": response.url, "passed": response.meta["redirect_urls"]}

    def failed(self, failure):
        found = {"path": failure.request.cb_kwargs["path"], "type": failure.type.__name__}
        if failure.check(HttpError):
            found["status"] = failure.value.response.status
            found["text"] = failure.value.response.text
        found["ignored"] = bool(failure.check(IgnoreRequest))
        yield found
        if found["path"] == "/missing":
            yield scrapy.Request(SITE + "/refresh", self.fine, cb_kwargs={"path": "second try"})


class Statuses(scrapy.Spider):
    name = "statuses"
    handle_httpstatus_list = (404, 301)
    start_urls = (SITE + "/missing", SITE + "/moved", SITE + "/gone", SITE + "/latin", SITE)

    def parse(self, response):
        location = response.headers.get("Location", b"").decode()
        yield {
            "url": response.url,
            "status": response.status,
            "to": location,
            "text": response.text,
        }
