"""A Scrapy spider's handler on made-up responses."""

import textwrap

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.frontier import decode_seed, encode_seed
from streamspider.model import Entry, HttpResponse, Request
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Services

URL = "http://shop.test/"
IN_A_JOB = Services(WorkerOptions.user_agent, store=object())  # a Scrapy spider never uses it


def source(body, before=""):
    spider = f'class Shop(scrapy.Spider):\n    name = "shop"\n    start_urls = ["{URL}"]\n'
    inside = textwrap.indent(textwrap.dedent(body), "    ")
    return f"import scrapy\n{textwrap.dedent(before)}\n{spider}{inside}"


def handler_of(body="", before="", *, services=IN_A_JOB, **options):
    """Each call stands for another process."""
    catalog = Catalog({"shop.py": source(body, before)}, services)
    assert catalog.problems == []
    return catalog.handler(TaskOptions(spider="shop", **options))


def handle(handler, request=None, body=b"<p>", depth=0):
    """The request goes through the text that Redis keeps."""
    entry = decode_seed(encode_seed(Entry(request or Request(URL), depth)).encode())
    response = HttpResponse(200, [("content-type", "text/html")], body, 0, 0)
    return handler.handle(entry, response, body)
