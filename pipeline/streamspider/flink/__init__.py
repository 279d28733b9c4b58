"""The crawl as a stream in your own Flink job. The names below are public; the modules are not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamspider.flink.streams.api import (
        read_articles,
        read_changes,
        read_items,
        read_pages,
        to_table,
        watch_table,
    )
    from streamspider.watch.numbers import parse_price

__all__ = [
    "parse_price",
    "read_articles",
    "read_changes",
    "read_items",
    "read_pages",
    "to_table",
    "watch_table",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, since the crawl job starts from this package too."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "streamspider.watch.numbers" if name == "parse_price" else f"{__name__}.streams.api"
    return getattr(import_module(home), name)
