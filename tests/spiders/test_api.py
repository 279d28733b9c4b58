import json
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import repeat

import pytest
import requests

from streamspider import Blocked, InputError, Request, Retry, Seed, Spider
from streamspider.errors import PageError
from streamspider.model import Entry, HttpResponse
from streamspider.spiders.staged import StagedHandler

A = "http://a.test"


def run(function, body="", stage="", content_type="text/html", **request):
    """Runs `function` as each stage of a spider with the stages `first` and `second`."""
    spider = Spider("test")

    @spider.stage
    def first(response):
        return function(response)

    @spider.stage
    def second(response):
        return function(response)

    reply = HttpResponse(200, [("content-type", content_type)], b"", 0, 0)
    entry = Entry(Request(A + "/dir/page", stage, **request))
    return StagedHandler(spider).handle(entry, reply, body.encode())


def test_a_response_offers_its_page():
    def stage(response):
        yield {
            "head": [response.url, response.status, response.headers["Content-Type"]],
            "text": [response.css("li").text, response.css("li").texts, response.css("h9").text],
            "attr": [response.css("a").attr("href"), response.css("h9").attr("id")],
            "inner": [item.css("a").text for item in response.css("li")],
            "xpath": [response.xpath("//a/@href"), response.xpath("count(//li)")],
            "html": response.xpath("//a")[0].html,
        }

    found = run(stage, "<title>T</title><li> one\n<a href=x>é</a><li>two")
    assert found.title == "T"
    assert found.items[0] == {
        "head": [A + "/dir/page", 200, "text/html"],
        "text": ["one é", ["one é", "two"], None],
        "attr": ["x", None],
        "inner": ["é", None],
        "xpath": [["x"], [2]],
        "html": '<a href="x">é</a>',
    }


def test_items_become_plain_json():
    @dataclass
    class Offer:
        price: Decimal
        at: datetime

    def stage(response):
        offer = Offer(Decimal("1.50"), datetime(2024, 3, 5, tzinfo=UTC))
        return {"offer": offer, 1: {"b", "a"}, "nan": float("nan"), **response.json()}

    body = '\ufeff{"big": 99999999999999999999, "cut": "x\\ud83d"}'
    assert run(stage, body, content_type="application/json").items == [
        {
            "offer": {"price": "1.50", "at": "2024-03-05T00:00:00+00:00"},
            "1": ["a", "b"],
            "nan": None,
            "big": "99999999999999999999",
            "cut": "x?",
        }
    ]


def test_links_are_followed_and_junk_is_skipped():
    def stage(response):
        yield from response.follow_all(response.css("a"), "second", meta={"new": 1})
        yield response.follow(response.css("a.absent"))
        yield response.follow("?page=2", high=True, context={"page": 2})
        yield Request("rel")
        yield Request("mailto:x@a.test")
        yield Request(A + "/api?jsessionid=1")

    found = run(stage, "<base href=/b/><a href=x#y><a href=javascript:;><a>", meta={"old": 0})
    assert found.requests == [
        Request(A + "/b/x", "second", meta={"new": 1}),
        Request(A + "/b/?page=2", high=True, context={"page": 2}),
        Request(A + "/b/rel"),
        Request(A + "/api?jsessionid=1"),
    ]


def test_follow_stays_in_its_stage():
    assert run(lambda r: r.follow("/x"), stage="second").requests == [Request(A + "/x", "second")]


def test_forms_and_json_are_posted():
    def stage(response):
        yield response.follow("/s", form={"q": "绿 茶", "n": [1, 2]}, headers={"x-id": 7})
        yield response.follow("/s", json={"price": Decimal("1.5")}, method="put")

    form, api = run(stage).requests
    assert (form.method, form.body) == ("POST", b"q=%E7%BB%BF+%E8%8C%B6&n=1&n=2")
    assert form.headers == {"Content-Type": "application/x-www-form-urlencoded", "X-Id": "7"}
    assert (api.method, json.loads(api.body)) == ("PUT", {"price": "1.5"})


def test_a_stage_cannot_change_the_stored_meta():
    meta = {"tags": ["a"]}
    run(lambda response: response.meta["tags"].append("b"), meta=meta)
    assert meta == {"tags": ["a"]}


def looped():
    item = {}
    item["self"] = item
    return item


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda r: r.follow("/x", "third"), 'no stage "third"; it has first, second'),
        (lambda r: r.follow("/x", "first"), 'back_to="first"'),
        (lambda r: r.follow("/x", headers={"X": "a\r\nY: b"}), "header 'X' is refused"),
        (lambda r: r.follow("/x", headers={"Content-Length": "1"}), "set by the crawler"),
        (lambda r: r.follow("/x", method="GET /y"), "not one of the methods"),
        (lambda r: r.follow("/x", meta={"page": "x" * 20_000}), "meta is larger than 16,384"),
        (lambda r: r.follow("/x", meta=["x"]), "must be a dict"),
        (lambda r: {"body": "x" * 8_000_000}, "an item is larger than 8,000,000"),
        (lambda r: {"name": r.css("body")}, r"use its \.text"),
        (lambda r: looped(), "nested more than 32"),
        (lambda r: "http://a.test/", "yield dicts, dataclasses or requests"),
        (lambda r: [r.follow_all(["/x"])], "yield from"),
        (lambda r: repeat(None), "more than 200,000"),
        (lambda r: repeat({"text": "x" * 10**6}), "one page gave more than"),
    ],
)
def test_a_mistake_fails_the_page_with_its_cause(stage, message):
    with pytest.raises(PageError, match=message):
        run(stage, stage="second")


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(Retry, Retry), (Blocked, Blocked), (KeyError, KeyError), (SystemExit, RuntimeError)],
)
def test_what_a_stage_raises_reaches_the_worker_as_an_exception(raised, seen):
    def stage(response):
        yield {}
        raise raised("why")

    with pytest.raises(seen) as error:
        run(stage)
    assert 'raise raised("why")' in "".join(traceback.format_exception(error.value))


def test_each_stage_knows_all_that_can_feed_it():
    spider = Spider("test")

    @spider.stage
    def one(response): ...

    @spider.stage
    def two(response): ...

    @spider.stage(back_to=two)
    def three(response): ...

    @spider.stage(back_to="three")
    def four(response): ...

    assert list(StagedHandler(spider).stages.items()) == [
        ("one", ()),
        ("two", ("one", "three", "four")),
        ("three", ("one", "two", "four")),
        ("four", ("one", "two", "three")),
    ]


def test_a_header_from_an_unset_variable_is_not_sent_as_none():
    with pytest.raises(InputError, match="the header X-Key is None"):
        Spider("own", headers={"X-Key": None})


def test_keywords_need_a_start_function():
    spider = Spider("test")

    @spider.stage
    def results(response): ...

    assert StagedHandler(spider).start(Seed(A + "/")) == [Request(A + "/", high=True)]
    with pytest.raises(PageError, match=r"needs @spider\.start"):
        StagedHandler(spider).start(Seed(keyword="tea"))
    spider.start(lambda seed: spider.request(A, results, form={"q": seed.keyword}))
    (request,) = StagedHandler(spider).start(Seed(keyword="tea"))
    assert (request.stage, request.body, request.meta) == ("", b"q=tea", {"keyword": "tea"})


def test_each_login_gives_a_new_session():
    spider = Spider("test")
    spider.session(lambda: requests.Session())

    @spider.stage
    def page(response): ...

    handler = StagedHandler(spider)
    assert handler.has_session and handler.session() is not handler.session()


async def awaited(response): ...


@pytest.mark.parametrize("function", [awaited, lambda: None, lambda response: None, "name"])
def test_only_named_plain_functions_are_stages(function):
    with pytest.raises(InputError):
        Spider("test").stage(function)
