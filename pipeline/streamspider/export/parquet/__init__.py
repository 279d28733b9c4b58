"""Parquet, with the types that the rows turn out to have."""

from streamspider.export.parquet.writer import write

__all__ = ["write"]
