"""Message classes, from the descriptors that protoc made of `streamspider.proto`.

After changing it, run in this folder:
    python -m grpc_tools.protoc -I. --include_imports -o streamspider.desc streamspider.proto
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    Path(__file__).with_name("streamspider.desc").read_bytes()
)
_CLASSES = message_factory.GetMessages(list(_FILES.file))


def message(name: str) -> Any:
    """A new, empty message."""
    return _CLASSES[f"streamspider.v1.{name}"]()
