"""A spider is packed by one Python and unpacked by another, as a job does it."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass

import pytest

import streamspider
from streamspider import InputError, Spider
from streamspider.inline import packing

SCRIPT = """
import collections, dataclasses, enum, functools, logging, re, sys
import attrs, pydantic
from streamspider import Spider
from streamspider.inline.packing import source_of
import beside

logging.getLogger("mine").setLevel(logging.INFO)
NUMBER, Pair = re.compile(r"\\d+"), collections.namedtuple("Pair", "a b")

class Size(enum.Enum):
    BIG = "big"

@dataclasses.dataclass
class Plain:
    name: str
    tags: list = dataclasses.field(default_factory=list)

    @functools.cached_property
    def upper(self):
        return self.name.upper()

@attrs.define
class Slotted:
    price: int = attrs.field(converter=int)

class Model(pydantic.BaseModel):
    price: int

    @pydantic.field_validator("price")
    @classmethod
    def doubled(cls, price):
        return 2 * price

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def make(prefix):
    spider = Spider("kinds")

    @spider.stage
    def page(text):
        import late
        yield dataclasses.asdict(Plain(prefix + Plain("tea").upper))
        yield attrs.asdict(Slotted("3"))
        yield Model(price="4").model_dump()
        yield [Size("big").value, Pair(1, 2).b, NUMBER.findall(text), fibonacci(30)]
        yield [beside.NAME, late.NAME, logging.getLogger("mine").level]

    return spider

print(source_of(make("green ")))
"""
UNPACK = """
import json, sys
exec(sys.stdin.read())
print(json.dumps(list(spider._stages["page"]("a 12"))))
"""


def python(*arguments, **how):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_script_s_classes_closures_and_modules_arrive_whole(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    for name in ("beside", "late"):
        (tmp_path / f"{name}.py").write_text(f"NAME = {name!r}")
    source = python(tmp_path / "script.py")
    assert json.loads(python("-c", UNPACK, input=source)) == [
        {"name": "green TEA", "tags": []},
        {"price": 3},
        {"price": 8},
        ["big", 2, ["12"], 832040],
        ["beside", "late", 20],
    ]


def test_checking_a_spider_leaves_the_caller_s_classes_alone():
    @dataclass
    class Row:
        def name(self):
            return "tea"

    spider, before = Spider("mine"), dict(vars(Row))

    @spider.stage
    def page(response):
        yield Row()

    streamspider.crawl("http://127.0.0.1/", spider).close()
    assert dict(vars(Row)) == before


def test_what_cannot_be_pickled_is_named():
    spider, lock = Spider("mine"), threading.Lock()

    def count():
        with lock:
            return 1

    @spider.stage
    def page(response):
        yield {"count": count()}

    with pytest.raises(InputError, match=r'"lock", which count\(\) uses, cannot be pickled'):
        streamspider.crawl("http://127.0.0.1/", spider)


def test_a_spider_with_too_much_data_is_refused():
    spider, table = Spider("mine"), bytes(packing.MAX_PICKLE_BYTES)

    @spider.stage
    def page(response):
        yield {"size": len(table)}

    with pytest.raises(InputError, match="take more than 8,388,608 bytes"):
        streamspider.crawl("http://127.0.0.1/", spider)


SCRAPY = """
import json, scrapy, streamspider

class Upper:
    def process_item(self, item):
        return item

class Quotes(scrapy.Spider):
    name = "quotes"
    start_urls = ["http://127.0.0.1:9/"]
    custom_settings = {"ITEM_PIPELINES": {"__main__.Upper": 1}}

with streamspider.crawl(spider=Quotes) as results:
    print(json.dumps([results._run.plan.options.private_hosts, results._run._sources]))
"""
LOAD = """
import json, sys
from streamspider.spiders.loading import spiders_of
from streamspider.spiders.modules import Modules

(file,) = sources = json.load(sys.stdin)
quotes = spiders_of(Modules(sources), file).spiders["quotes"]
print(*(one.__name__ for one in quotes.pipelines(quotes.settings)))
"""


def test_a_scrapy_class_needs_no_url_and_takes_its_pipelines_along():
    hosts, sources = json.loads(python("-c", SCRAPY))
    assert hosts == ["127.0.0.1"]
    assert python("-c", LOAD, input=json.dumps(sources)) == "Upper\n"
