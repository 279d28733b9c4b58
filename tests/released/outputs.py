"""What users can read of a crawl, as JSON values."""

import csv
import dataclasses
import io
import json
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf import descriptor_pb2, json_format, message_factory, proto
from grpc_tools import protoc
from warcio import ArchiveIterator

import streamspider
from tests.released.sites import url
from tests.support.tasks import command

_ASKED = {
    "library": ("/tea", "/old", "/missing", "/staff", "/held", "/skip/1", "/unlinked"),
    "busy": ("/",),
    "down": ("/",),
    "big": ("/23",),
    "notes": ("/first", "/paused"),
    "news": ("/news/1", "/news/9"),
    "pushed": ("/later", "/listed"),
    "hook": ("/",),
}
_UNREPEATABLE = ("fetched_at", "seconds", "submitted_at", "started_at", "finished_at")


def run(flags, *words):
    done = command(*words, *flags)
    assert done.status == 0, done.err
    return done


def before_work(flags, client):
    found = {"status": run(flags, "status", "--json").json}
    for words in "site list", "queue list", "queue log":
        found[words] = run(flags, *words.split(), "--json").json
    for words in (
        "site show daily",
        "site show daily --version 1",
        "task show done",
        "task show staged",
    ):
        lines = run(flags, *words.split()).out.splitlines()
        found[words] = [line for line in lines if not line.startswith("Health: ")]  # a new line
    for address in (url(site, path) for site, paths in _ASKED.items() for path in paths):
        found[f"why {address}"] = run(flags, "why", address, "--json").json
    found["Client.task"] = [client.task(id) for id in ("half-done", "repeating", "site:daily")]
    found["Client.pages"] = list(client.pages("half-done", bodies=True))
    found["Client.items"] = [*client.items("staged"), next(client.items("site:daily"))]
    found["Client.webhook_secret"] = client.webhook_secret()
    return json.loads(json.dumps(found | exports(flags), default=_jsonable))


def exports(flags):
    def export(format, *words):
        return run(flags, "export", "--format", format, *words)

    few = "--task", "half-done"
    return {
        "pages as jsonl": export("jsonl", "--bodies").rows,
        "items as jsonl": export("jsonl", "--items").rows,
        "pages as csv": _csv(export("csv", "--bodies", *few).out),
        "items as csv": _csv(export("csv", "--items").out),
        "pages as warc": _warc(export("warc", *few).data),
        "pages as protobuf": _protobuf("Page", export("protobuf", "--bodies", *few).data),
        "items as protobuf": _protobuf(
            "Result", export("protobuf", "--items", "--task", "staged").data
        ),
    }


def after_work(flags, sites):
    """Without times and order, which differ from run to run."""
    status = run(flags, "status", "--json").json
    found = {
        "tasks": status["tasks"],
        "pages": run(flags, "export", "--bodies").rows,
        "items": run(flags, "export", "--items").rows,
        "requests": [
            _request(site, visit)
            for name, site in sites.items()
            for visit in site.visits
            if name != "hook"
        ],
        "webhooks": [
            {name: json.loads(visit.body)[name] for name in ("task", "kind", "stage", "fetched")}
            for visit in sites["hook"].visits
        ],
    }
    rounds = [task["id"] for task in status["tasks"] if "@" in task["id"]]
    text = json.dumps(found)
    for name in rounds:
        series = name.partition("@")[0]
        number = [one for one in rounds if one.startswith(f"{series}@")].index(name) + 1
        text = text.replace(name, f"{series}@{number}")
    return {
        name: sorted(
            ({k: v for k, v in row.items() if k not in _UNREPEATABLE} for row in rows),
            key=_identity,
        )
        for name, rows in json.loads(text).items()
    } | {"warnings": [site["warning"] for site in status["sites"]]}


def _identity(row):
    return [str(row.get(name)) for name in ("id", "task", "url", "kind")]


def _request(site, visit):
    headers = {name: visit.headers[name] for name in ("Cookie", "X-Team", "If-None-Match")}
    return {
        "url": site.url(visit.path),
        "method": visit.method,
        "body": visit.body.decode(),
        **headers,
    }


def _jsonable(value):
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.decode("latin-1") if isinstance(value, bytes) else value.isoformat()


def _csv(text):
    rows = csv.DictReader(io.StringIO(text, newline=""))
    return [{name: place for place, name in enumerate(rows.fieldnames)}, *rows]


def _warc(data):
    return [
        {
            **{
                name: value
                for name, value in record.rec_headers.headers
                if name != "WARC-Record-ID"
            },
            "http": str(record.http_headers),
            "payload": record.raw_stream.read().decode("latin-1"),
        }
        for record in ArchiveIterator(io.BytesIO(data))
        if record.rec_type != "warcinfo"
    ]


def _protobuf(name, data):
    kind, stream, rows = _message_classes()[f"streamspider.v1.{name}"], io.BytesIO(data), []
    while message := proto.parse_length_prefixed(kind, stream):
        rows.append(json_format.MessageToDict(message))
    return rows


@cache
def _message_classes():
    [source] = Path(streamspider.__file__).parent.rglob("streamspider.proto")
    folders = [f"-I{source.parent}", f"-I{Path(protoc.__file__).with_name('_proto')}"]
    with tempfile.NamedTemporaryFile() as out:
        protoc.main(["protoc", *folders, "--include_imports", f"-o{out.name}", source.name])
        return message_factory.GetMessages(
            descriptor_pb2.FileDescriptorSet.FromString(out.read()).file
        )
