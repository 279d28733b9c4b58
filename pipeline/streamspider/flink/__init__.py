"""The crawl as a stream in your own Flink job. The names below are public; the modules are not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamspider.flink.streams.api import read_articles, read_pages, to_table

__all__ = ["read_articles", "read_pages", "to_table"]


def __getattr__(name: str) -> Any:
    """Imports on first use, since the crawl job starts from this package too."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.streams.api"), name)
