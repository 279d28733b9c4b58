"""Reads a `Task` message, in binary or in its JSON form."""

from __future__ import annotations

import json
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.model import Seed
from streamspider.protocol.messages import message
from streamspider.submission import Submission

MAX_MESSAGE_BYTES = 128 * 2**20


def read_task(data: bytes, spare_id: str) -> Submission:
    """Raises InputError with the reason."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message is over {MAX_MESSAGE_BYTES // 2**20} MB: split the task")
    task = message("Task")
    try:
        if (given := _as_json(data)) is None:
            task.ParseFromString(data)
            metas = [json_format.MessageToDict(item.meta) for item in task.items]
        else:
            json_format.ParseDict(given, task)
            # From the JSON itself, since a Struct would round large integers.
            metas = [item.get("meta") or {} for item in given.get("items") or ()]
    except DecodeError:
        raise InputError("neither a Task in protobuf nor JSON") from None
    except Exception as error:  # protobuf's JSON reader raises many kinds
        raise InputError(f"not a Task: {' '.join(str(error).split())[:400]}") from None
    options = json_format.MessageToDict(task.options, preserving_proto_field_name=True)
    items = zip(task.items, metas, strict=True)
    return Submission(
        task.id or spare_id,
        (Seed(item.url, item.keyword, _whole_numbers(meta)) for item, meta in items),
        TaskOptions.from_user(options),
        queue=task.queue or None,
        direct=task.direct,
        every=task.every or None,
    )


def _as_json(data: bytes) -> dict[str, Any] | None:
    try:
        given = json.loads(data)
    except ValueError:
        if data.startswith(b"{"):  # no binary Task starts so
            raise
        return None
    if not isinstance(given, dict):
        raise ValueError("it must be a JSON object")
    return given


def _whole_numbers(value: Any) -> Any:
    """A Struct has only doubles, but an id of 7 should not come back as 7.0."""
    if isinstance(value, dict):
        return {key: _whole_numbers(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(one) for one in value]
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value
