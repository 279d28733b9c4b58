"""Spiders with callbacks of their own."""

import asyncio
import dataclasses
import datetime
import functools
from collections import defaultdict, namedtuple
from decimal import Decimal
from urllib.parse import urlparse

import scrapy
from itemloaders.processors import Join, MapCompose, TakeFirst
from scrapy.http import JsonRequest
from scrapy.loader import ItemLoader

SITE = "http://shop.test"


class Tutorial(scrapy.Spider):
    name = "tutorial"
    allowed_domains = (urlparse(SITE).hostname,)
    start_urls = (SITE + "/list/1",)

    def parse(self, response):
        for row in response.css("li.product"):
            yield {
                "name": row.css("a::text").get(),
                "price": row.xpath("b/text()").re_first(r"\d+"),
            }
        yield from response.follow_all(css="a.partner")
        # The last page has no such link, and raises after its items.
        yield scrapy.Request(response.urljoin(response.css("a.next").attrib["href"]))


class Product(scrapy.Item):
    name = scrapy.Field(output_processor=TakeFirst())
    price = scrapy.Field(
        input_processor=MapCompose(Decimal), output_processor=TakeFirst(), serializer="${}".format
    )
    text = scrapy.Field(input_processor=MapCompose(str.strip), output_processor=Join())
    trail = scrapy.Field()


class OldStyle(scrapy.Spider):
    name = "old-style"

    def start_requests(self):
        self.currency = "EUR"
        for page in range(1, int(self.pages) + 1):
            yield scrapy.Request(f"{SITE}/list/{page}", self.listing, meta={"page": page})

    def listing(self, response):
        for row in response.css("li.product"):
            loader = ItemLoader(Product(), row)
            loader.add_css("name", "a::text")
            loader.add_css("price", "b::text")
            meta = {**response.meta, "item": loader.load_item()}
            yield response.follow(row.css("a")[0], self.detail, meta=meta, priority=5)

    def detail(self, response):
        meta = response.meta
        loader = ItemLoader(meta["item"], response=response)
        loader.add_css("text", "p::text")
        loader.add_value("trail", [meta["page"], meta["depth"], self.currency])
        loader.add_value("trail", response.request.headers["Referer"].decode())
        return loader.load_item()


Place = namedtuple("Place", "page row")


@dataclasses.dataclass
class Offer:
    name: str
    seen: object = None


def outside_the_class(response, label):
    yield {"label": label, "title": response.css("h1::text").get()}


class Carrying(scrapy.Spider):
    name = "carrying"
    start_urls = (SITE + "/list/1",)

    def parse(self, response):
        values = {
            "offer": Offer("tea", datetime.date(2024, 2, 29)),
            "place": Place(1, 2),
            "others": [(1, 2.5), {3}, b"\xff", Decimal("1.10"), {4: None}, defaultdict(list)],
        }
        yield response.follow("/product/1", self.__typed, cb_kwargs=values)
        label = response.css("title::text").get()
        yield response.follow("/product/2", lambda r, n=2: self.labelled(r, label * n))
        yield response.follow("/product/3", functools.partial(self.labelled, label="partial"))
        yield response.follow("/product/4", outside_the_class, cb_kwargs={"label": "function"})

    def __typed(self, response, offer, place, others):
        offer.seen = repr([offer.seen, place, others])
        return [offer]

    def labelled(self, response, label):
        return {"label": label, "url": response.url}


class Api(scrapy.Spider):
    name = "api"

    async def start(self):
        yield {"from": "start"}
        yield JsonRequest(f"{SITE}/api", data={"page": 1})

    async def parse(self, response):
        await asyncio.sleep(0)
        for number in response.jmespath("numbers").getall():
            yield {"number": number}
        if following := response.json()["next"]:
            yield JsonRequest(response.url, data={"page": following})
        else:
            yield response.follow("/product/1#reviews", self.last)

    async def last(self, response):
        return [{"url": response.url, "asked": response.request.url}]


class Login(scrapy.Spider):
    name = "login"
    custom_settings = {
        "USER_AGENT": "shopper/2",
        "DEFAULT_REQUEST_HEADERS": {"Accept-Language": "de", "X-Team": "a"},
    }
    start_urls = (SITE + "/login",)

    def parse(self, response):
        return scrapy.FormRequest.from_response(
            response, formdata={"user": "zoë", "password": "tea"}, callback=self.inside
        )

    def inside(self, response):
        yield {"greeting": response.text, "passed": response.meta["redirect_urls"]}
        yield response.follow(
            "/echo?utm_source=mail", self.echo, cookies={"coin": "EUR"}, headers={"X-Team": "b"}
        )

    def echo(self, response):
        yield response.json()


class Repeats(scrapy.Spider):
    name = "repeats"
    start_urls = (SITE + "/list/1",)

    def parse(self, response):
        yield response.follow("/list/1", self.once)  # a start URL is not among the seen
        yield response.follow("/product/1?a=1&b=2", self.once)
        yield response.follow("/product/1?b=2&a=1", self.once)
        yield response.follow("/product/1?a=1&b=2#top", self.once)
        for _ in range(2):
            yield response.follow("/product/2", self.poll, dont_filter=True, meta={"turn": 1})

    def once(self, response):
        yield {"once": urlparse(response.url).path}
        yield response.follow(response.url, self.never)

    def never(self, response):
        yield {"never": response.url}

    def poll(self, response):
        yield {"turn": response.meta["turn"], "depth": response.meta["depth"]}
        if response.meta["turn"] < 3:
            yield response.request.replace(meta={"turn": response.meta["turn"] + 1})
