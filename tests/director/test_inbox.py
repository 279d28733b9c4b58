import importlib.util
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import json_format
from google.protobuf.proto import parse_length_prefixed

import streamspider.protocol
from streamspider import Seed
from streamspider.config.settings import TaskOptions
from streamspider.protocol.messages import message
from tests.support import example_sites
from tests.support.tasks import another_director, command, tasks_with
from tests.support.waiting import wait_for

PROTOCOL = Path(streamspider.protocol.__file__).parent


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """What protoc makes of the published file, as for a user."""
    folder = tmp_path_factory.mktemp("protoc")
    flags = [f"--python_out={folder}", "--include_imports", f"-o{folder}/made.desc"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *flags, "streamspider.proto"]
    subprocess.run(protoc, cwd=PROTOCOL, check=True)
    return folder


@pytest.fixture(scope="module")
def pb(compiled):
    spec = importlib.util.spec_from_file_location("pb", compiled / "streamspider_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def push(rig, data):
    rig.redis.cli("-x", "LPUSH", "spider:inbox", input=data)


def test_the_descriptors_and_options_are_in_step_with_the_proto_file(compiled):
    assert (compiled / "made.desc").read_bytes() == (PROTOCOL / "streamspider.desc").read_bytes()
    declared = {name for name, _, setting in TaskOptions.declared() if setting.flag}
    assert set(message("Options").DESCRIPTOR.fields_by_name) == declared


def test_tasks_in_protobuf_and_json_are_taken_once_and_in_order_by_two_directors(rig, site, pb):
    url = site.page("/", '<a href="/deeper">')
    task = pb.Task(id="binary", options=pb.Options(delay=0, max_depth=0, max_pages=5))
    task.items.add(url=url).meta.update({"row": 7, "name": "茶"})
    push(rig, task.SerializeToString())
    push(rig, task.SerializeToString())
    task.id = "generated"
    push(rig, json_format.MessageToJson(task))
    by_hand = {"items": [{"url": url, "meta": {"row": 2**60 + 1}}], "options": {"delay": 0}}
    push(rig, "\ufeff" + json.dumps(by_hand) + "\r\n")
    push(rig, json.dumps({**by_hand, "id": "last"}))
    with another_director(rig):
        rig.start()
        wait_for(lambda: "last" in tasks_with(rig, "completed"))
    first, generated, nameless, _ = tasks_with(rig, "completed")
    assert (first, generated) == ("binary", "generated")
    for id in first, generated:
        assert [repr(page.meta["row"]) for page in rig.client.pages(id)] == ["7"]
    assert rig.pages(nameless)[url].meta == {"row": 2**60 + 1}
    assert rig.client.status().rejected == []


def test_a_message_that_a_dead_director_had_taken_is_not_lost(rig, site):
    push(rig, json.dumps({"items": [{"url": site.page("/", "")}], "options": {"delay": 0}}))
    message_taken = rig.client._backend.frontier.inbox.next()
    rig.start()
    assert wait_for(lambda: tasks_with(rig, "completed")) == [message_taken.id]


def test_malformed_messages_are_set_aside_whole_with_the_reason(rig, site, pb):
    items = [{"url": site.page("/", "")}]
    good = pb.Task(id="cut", items=items).SerializeToString()
    reasons = {
        b"\xff\xfe\xfd": "neither a Task in protobuf nor JSON",
        good[:-3]: "neither a Task",
        site.url().encode(): "neither a Task",
        b"": "nothing to crawl",
        b'{"items": [': "not a Task",
        b"[1, 2]": "must be a JSON object",
        b'{"items":' + b"[" * 200_000: "not a Task",
        b'{"\\ud800": 1}': "not a Task",
        **{
            json.dumps({"items": items, **fields}).encode(): reason
            for fields, reason in [
                ({"urls": []}, 'no field named "urls"'),
                ({"items": ["a.test"]}, "not a Task"),
                ({"items": [{"url": "ftp://a.test"}]}, "item 1: "),
                ({"items": [{**items[0], "meta": {"n": 10**400}}]}, "not a Task"),
                ({"items": [{**items[0], "meta": {"n": float("nan")}}]}, "not JSON"),
                ({"id": "a/b"}, "cannot be a task id"),
                ({"queue": "absent"}, "no queue 'absent'"),
                ({"every": "soon"}, "not a duration"),
                ({"options": {"delay": -1}}, "--delay"),
                ({"options": {"include": ["("]}}, "not a regular expression"),
                ({"options": {"spider": "/etc/spider.py"}}, "no spider"),
            ]
        },
    }
    for data in reasons:
        push(rig, data)
    push(rig, json.dumps({"id": "good", "items": items, "options": {"delay": 0}}))
    rig.start()
    assert wait_for(lambda: tasks_with(rig, "completed")) == ["good"]
    with rig.redis.client() as redis:
        aside = [fields for _, fields in redis.xrange("spider:rejected")]
    assert [fields[b"content"] for fields in aside] == list(reasons)
    for fields, reason in zip(aside, reasons.values(), strict=True):
        assert reason in fields[b"reason"].decode()


def test_a_long_message_is_taken_whole(rig, site, pb):
    items = [{"url": site.url(f"/{number}")} for number in range(5000)]
    push(rig, pb.Task(id="long", items=items, every="0 0 1 1 *").SerializeToString())
    push(rig, pb.Task(id="short", items=items[:1], options={"delay": 0}).SerializeToString())
    rig.start()
    wait_for(lambda: tasks_with(rig, "completed"))
    assert rig.redis.cli("LLEN", "spider:items:long") == "5000"


def test_results_are_exported_as_messages(rig, site, pb):
    rig.start(files=[example_sites.SHOP_SPIDER])
    seed = Seed(example_sites.serve_shop(site), meta={"row": 2**60 + 1})
    task = rig.crawl(seed, site.url("/absent"), spider="shop")

    def exported(kind, *flags):
        run = command("export", "--task", task.id, "--format", "protobuf", *flags, *rig.flags)
        stream = io.BytesIO(run.data)
        return list(iter(lambda: parse_length_prefixed(kind, stream), None))

    results = exported(pb.Result, "--items")
    fields = sorted((dict(one.fields) for one in results), key=lambda item: item["sku"])
    assert fields == example_sites.SHOP_ITEMS
    assert {(one.task, one.stage, one.meta["row"]) for one in results} == {
        (task.id, "detail", str(2**60 + 1))
    }
    pages = {page.url: page for page in exported(pb.Page, "--bodies")}
    assert (pages[seed.url].title, pages[seed.url].body[:7]) == ("Shop", b"<title>")
    assert (pages[site.url("/absent")].status, pages[site.url("/absent")].error) == (
        404,
        "HTTP 404",
    )
