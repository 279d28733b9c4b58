"""`export --files`: the downloaded files in a folder, with an index."""

from streamspider.export.downloads.export import export_files

__all__ = ["export_files"]
