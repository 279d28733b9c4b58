from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import attrs
import pydantic
import pydantic.v1
import pytest

from streamspider.errors import PageError
from tests.spiders.test_api import run


@attrs.define
class Size:
    grams: int
    since: date = date(2024, 3, 5)


class Price(pydantic.BaseModel):
    amount: Decimal
    cost: float = pydantic.Field(0, exclude=True)

    @pydantic.computed_field
    @property
    def double(self) -> Decimal:
        return 2 * self.amount


class Product(pydantic.BaseModel):
    name: str
    url: pydantic.HttpUrl
    prices: list[Price] = []
    more: Any = None


@attrs.frozen
class Offer:
    product: Product
    sizes: tuple[Size, ...]


TEA = {"name": "tea", "url": "http://a.test/tea"}
SIZE = {"grams": 50, "since": "2024-03-05"}


@pytest.mark.parametrize("giving", [lambda item: item, lambda item: iter([item])])
def test_a_model_is_one_item_whether_returned_or_yielded(giving):
    def stage(response):
        name = response.css("h1::text")[0]
        return giving(Product(name=name, url=TEA["url"], prices=[{"amount": "1.50"}]))

    prices = [{"amount": "1.50", "double": "3.00"}]
    assert run(stage, "<h1>tea</h1>").items == [{**TEA, "prices": prices, "more": None}]


def test_the_kinds_of_item_nest_in_each_other():
    @dataclass
    class Shelf:
        offer: Offer

    offer = Offer(Product(**TEA, more=Size(50)), (Size(50),))
    stored = {"product": {**TEA, "prices": [], "more": SIZE}, "sizes": [SIZE]}
    found = run(lambda response: [offer, Shelf(offer), response.follow("/", meta={"o": offer})])
    assert found.items == [stored, {"offer": stored}]
    assert found.requests[0].meta == {"o": stored}


def test_older_models_and_validated_dataclasses_are_items():
    class Old(pydantic.v1.BaseModel):
        name: str
        url: pydantic.v1.HttpUrl

    @pydantic.dataclasses.dataclass
    class Validated:
        name: str
        url: pydantic.HttpUrl

    assert run(lambda response: [Old(**TEA), Validated(**TEA)]).items == [TEA, TEA]


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda r: Product(**TEA, more=r.css("body")), r"type Element; use its \.text"),
        (lambda r: Product, "gave a value of type"),
        (lambda r: Size, "gave a value of type"),
    ],
)
def test_what_is_no_item_is_named(stage, message):
    with pytest.raises(PageError, match=message):
        run(stage)


def test_a_page_with_a_large_item_keeps_it_and_its_links(rig, site, tmp_path):
    (tmp_path / "whole.py").write_text("""
from streamspider import Spider
spider = Spider("whole")

@spider.stage
def page(response):
    yield {"html": response.text}
    yield from response.follow_all(css="a")
""")
    pages = ["<a href=/next>next</a>" + "word " * 1_500_000, "the end"]
    site.page("/next", pages[1])
    task = rig.start(files=[tmp_path / "whole.py"]).submit(site.page("/", pages[0]), spider="whole")
    assert rig.wait(task).fetched == 2
    assert sorted(len(item.fields["html"]) for item in rig.client.items(task)) == [7, len(pages[0])]
