"""A shop in three stages: its categories, their pages of products, each product.

streamspider crawl https://shop.example/ --spider examples/shop_spider.py
streamspider export --items --format csv
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from streamspider import Blocked, Response, Retry, Spider

spider = Spider("shop")


@dataclass
class Product:
    sku: str | None
    name: str | None
    category: str | None
    price: Decimal
    in_stock: bool


@spider.stage
def category(response: Response):
    for link in response.css("nav.categories a"):
        yield response.follow(link, listing, meta={"category": link.text})


@spider.stage
def listing(response: Response):
    yield from response.follow_all(response.css("li.product a"), detail)
    yield response.follow(response.css("a.next"), high=True)


@spider.stage
def detail(response: Response):
    if response.css("form#captcha"):
        raise Blocked("the shop shows a captcha")
    price = re.search(r"\d[\d,]*(\.\d+)?", response.css(".price").text or "")
    if not price:
        raise Retry("the page has no price")
    yield Product(
        sku=response.css("[data-sku]").attr("data-sku"),
        name=response.css("h1").text,
        category=response.meta.get("category"),
        price=Decimal(price[0].replace(",", "")),
        in_stock=bool(response.css(".in-stock")),
    )
