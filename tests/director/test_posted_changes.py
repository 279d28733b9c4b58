"""A look's changes, as its webhook gets them."""

import hashlib
import hmac
import json

import pytest
from google.protobuf import json_format

from streamspider.director import callbacks
from streamspider.director.change_batches import MOST_BYTES, MOST_ROWS
from streamspider.protocol.messages import message
from tests.support.changes import SPIDER, PriceList, publish_prices
from tests.support.commands import Shell
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


class Receiver:
    def __init__(self, site):
        self.site, self.taken, self.delay = site, [], 0
        self.refuses = lambda body: False
        self.url = site.route("/", self._answer)

    def _answer(self, visit):
        if self.refuses(body := json.loads(visit.body)):
            return Answer("", 503)
        self.taken.append(body)
        return Answer("", 204, delay=self.delay if body["kind"] == "changes" else 0)

    def batches(self, task):
        """Once it has had the task's last event."""
        wait_for(lambda: ("completed", task) in ((b["kind"], b["task"]) for b in self.taken))
        return [one for one in self.taken if (one["kind"], one["task"]) == ("changes", task)]


@pytest.fixture
def receiver(new_site):
    return Receiver(new_site())


@pytest.fixture
def shop(rig, new_site, tmp_path):
    return PriceList(rig, new_site(), tmp_path)


def prices(count):
    return {f"sku-{n}": 10 for n in range(count)}


def spans(batches):
    return [(one["after"], one["cursor"]) for one in batches]


def test_changes_come_signed_in_bounded_batches_before_the_last_event(rig, shop, receiver):
    first = receiver.batches(shop.look(prices(450), webhook=receiver.url).id)
    assert spans(first) == [(0, MOST_ROWS), (MOST_ROWS, 400), (400, 450)]
    assert [row["cursor"] for one in first for row in one["changes"]] == list(range(1, 451))
    assert [(one["first_look"], one["last"]) for one in first] == [(1, 0), (1, 0), (1, 1)]
    assert [one["kind"] for one in receiver.taken[-4:]] == ["changes"] * 3 + ["completed"]

    look = shop.look(prices(450) | {"sku-7": 9.9}, {"shop": 7}, webhook=receiver.url)
    (second,) = receiver.batches(look.id)
    (row,) = second["changes"]
    assert (row["change"], row["key"], row["diff"]) == ("changed", "sku-7", "price: 10 → 9.9")
    assert row["meta"] == {"shop": 7}
    assert (row["before"]["price"], row["after"]["price"], second["first_look"]) == (10, 9.9, False)

    assert len({one["id"] for one in receiver.taken}) == len(receiver.taken)
    assert receiver.taken[-1].keys() < second.keys()
    for visit, body in zip(receiver.site.visits, receiver.taken, strict=True):
        json_format.Parse(visit.body, message("Changes" if body["kind"] == "changes" else "Event"))
        signed = visit.headers["Streamspider-Timestamp"].encode() + b"." + visit.body
        digest = hmac.new(rig.client.webhook_secret().encode(), signed, hashlib.sha256)
        assert visit.headers["Streamspider-Signature"] == f"sha256={digest.hexdigest()}"
    wait_for(lambda: not rig.client._backend.frontier.notes.posted())


def test_a_huge_change_comes_without_its_items_and_says_so(shop, receiver):
    texts = {name: {"text": "好 " * 60_000} for name in "abc"} | {
        "huge": {"text": "word " * 120_000}
    }
    shop.look(texts)
    texts = {name: {"text": one["text"] + "more"} for name, one in texts.items()}
    batches = receiver.batches(shop.look(texts, webhook=receiver.url).id)
    rows = {row["key"]: row for one in batches for row in one["changes"]}
    assert {key for key, row in rows.items() if row["truncated"]} == {"huge"}
    assert rows["huge"]["after"] is None and rows["huge"]["diff"].endswith("{+more+}")
    assert all(rows[name]["after"]["text"] == texts[name]["text"] for name in "abc")
    assert max(len(visit.body) for visit in receiver.site.visits) <= MOST_BYTES


def test_a_restarted_job_goes_on_at_the_refused_batch_and_later_looks_wait(rig, shop, receiver):
    receiver.refuses = lambda body: body.get("after") == MOST_ROWS
    first = shop.look(prices(450), webhook=receiver.url).id
    second = shop.look(prices(451), webhook=receiver.url).id
    wait_for(lambda: len(receiver.site.visits) > len(receiver.taken))
    rig.stop()
    receiver.refuses = lambda body: False
    shop.start()
    receiver.batches(second)
    batches = [one for one in receiver.taken if one["kind"] == "changes"]
    assert spans(batches) == [(0, 200), (200, 400), (400, 450), (450, 451)]
    assert [one["task"] for one in receiver.taken if one["kind"] == "completed"] == [first, second]


def test_a_receiver_can_tell_what_was_given_up_even_if_nothing_changes_later(
    rig, shop, receiver, monkeypatch, caplog
):
    monkeypatch.setattr(callbacks, "GIVE_UP_AFTER_S", 0)
    assert spans(receiver.batches(shop.look(prices(3), webhook=receiver.url).id)) == [(0, 3)]
    receiver.refuses = lambda body: body["kind"] == "changes"
    assert receiver.batches(shop.look(prices(5), webhook=receiver.url).id) == []
    assert "giving up on posting the changes" in caplog.text
    receiver.refuses = lambda body: False
    assert spans(receiver.batches(shop.look(prices(5), webhook=receiver.url).id)) == [(5, 5)]
    assert [one.key for one in rig.client.changes("shop", since=3)] == ["sku-3", "sku-4"]


def test_a_look_that_holds_changes_back_tells_its_receiver(shop, receiver):
    shop.look(prices(50))
    (batch,) = receiver.batches(shop.look({}, webhook=receiver.url).id)
    assert batch["changes"] == [] and "held back" in batch["warning"]

    receiver.refuses = lambda body: True
    late = shop.look({"another": 1}, webhook=receiver.url).id
    shop.look(prices(50))
    receiver.refuses = lambda body: False
    assert "held back" in receiver.batches(late)[0]["warning"]


@pytest.mark.flink
def test_crawl_does_not_end_before_a_slow_receiver_has_all_changes(tmp_path, site, receiver):
    (tmp_path / "prices.py").write_text(SPIDER)
    receiver.delay = 2  # in all, longer than `crawl` waits for an event
    url = publish_prices(site, prices(6 * MOST_ROWS))
    with Shell(tmp_path) as shell:
        flags = "--spider", "prices.py", "--watch", "shop", "--webhook", receiver.url
        shell.run("crawl", url, *flags, "--delay", 0, "--allow-private")
    assert [one.get("cursor") for one in receiver.taken[-2:]] == [6 * MOST_ROWS, None]
