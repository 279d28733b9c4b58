"""What a request carries from one worker to another."""

import pytest

from streamspider.errors import PageError
from streamspider.model import Seed
from tests.spiders.scrapy_bridge.handling import handle, handler_of

KINDS = """
    import collections, dataclasses, datetime as dt, decimal, enum, pathlib, re, uuid, zoneinfo
    import attrs, pydantic
    from scrapy.loader import ItemLoader
    class Tea(scrapy.Item):
        name = scrapy.Field()
        def __init__(self, name): super().__init__(name=name * 2)
    @dataclasses.dataclass(frozen=True, slots=True)
    class Price:
        amount: object
    @attrs.define
    class Stock:
        _count: int
    class Model(pydantic.BaseModel):
        when: dt.date
    class Colour(enum.IntEnum):
        GREEN = 1
    class Row(dict): pass
    def local():
        class Inner(scrapy.Item): pass
        return Inner()
    loop = []
    loop.append(loop)
"""


def carrying(value):
    return f"""
        def parse(self, response):
            yield response.follow("/a", self.second, meta={{"x": {value}}})
        def second(self, response):
            yield {{"came": repr(response.meta["x"]), "sent": repr({value})}}
    """


@pytest.mark.parametrize(
    "value",
    [
        "[Tea('a'), Price(Tea('b')), Stock(3), Model(when='2024-02-29'), Colour.GREEN, Tea]",
        "[type(Row(a=1)), Row(a=1), collections.OrderedDict(b=1), collections.Counter('aab')]",
        "[(1, [2]), {1: 2, (3, 4): 5}, {'$': ['tuple', []]}, frozenset({1}), range(3)]",
        "[10**30, -0.0, float('nan'), float('-inf'), 1j, decimal.Decimal('1.10'), '\\ud800\\x00']",
        "[dt.datetime(2024, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo')), dt.timedelta(-1, 2)]",
        "[uuid.UUID(int=5), pathlib.Path('a'), re.compile('a', re.I), bytearray(b'\\xff')]",
        "[collections.deque([1], 3), collections.defaultdict(set, a={1}), dt.time(3, 4)]",
        "'a half-built item ' * 20_000",
    ],
)
def test_plain_data_comes_back_as_it_was_sent(value):
    (request,) = handle(handler_of(carrying(value), KINDS)).requests
    (item,) = handle(handler_of(carrying(value), KINDS), request).items
    assert item["came"] == item["sent"]
    assert request.meta == {}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{'rows': [1, response.css('p')]}", r"meta\['x'\]\['rows'\]\[1\] is .*SelectorList.*get"),
        ("response", r"meta\['x'\] is of type HtmlResponse, which cannot travel"),
        ("ItemLoader({})", "pass loader.load_item()"),
        ("local()", "Inner, .* define that class at the top of a file"),
        ("loop", "nested more than 32 deep"),
        ("lambda r: response", "variable response is of type HtmlResponse"),
        ("[].append", "of type builtin_function_or_method"),
        ("'x' * 2**20", "more than 1,048,576 bytes in its meta"),
    ],
)
def test_what_cannot_travel_fails_its_page_by_name(value, message):
    with pytest.raises(PageError, match=message):
        handle(handler_of(carrying(value), KINDS))


def test_a_request_outlives_an_edit_of_its_spider_or_names_what_is_gone():
    (request,) = handle(handler_of(carrying("Price(1)"), KINDS)).requests
    edited = handler_of(carrying("Price(1)"), KINDS + "    more = 1\n")
    assert handle(edited, request).items[0]["came"] == "Price(amount=1)"
    with pytest.raises(PageError, match="needs shop:Price, which the spider no longer has"):
        handle(handler_of(carrying("1")), request)
    with pytest.raises(PageError, match='no method "second"'):
        handle(handler_of(), request)


STARTING = """
    prices = {}
    def __init__(self):
        self.names = []
    def start_requests(self):
        self.count, self.prices["tea"], self.file = 0, 3, open(scrapy.__file__)
        self.file.close()
        self.names += ["a long list"] * 1000
        yield scrapy.Request(self.start_urls[0])
    def parse(self, response):
        self.count += 1
        yield {"seen": getattr(self, response.text), "count": self.count}
        yield response.follow("/more")
"""


def test_what_start_sets_on_self_reaches_each_worker_once():
    (request,) = handler_of(STARTING).start(Seed())
    first, second = handler_of(STARTING), handler_of(STARTING)
    (further,) = handle(first, request, b"prices").requests
    assert handle(first, further, b"prices").items == [{"seen": {"tea": 3}, "count": 2}]
    assert handle(second, further, b"prices").items == [{"seen": {"tea": 3}, "count": 1}]


@pytest.mark.parametrize("name", ["names", "file"])
def test_an_attribute_that_cannot_follow_fails_the_page_that_reads_it(name):
    (request,) = handler_of(STARTING).start(Seed())
    with pytest.raises(PageError, match=f"self.{name} was set in start().*set it in __init__"):
        handle(handler_of(STARTING), request, name.encode())
