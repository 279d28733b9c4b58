"""The command line."""

from streamspider.cli.main import main

__all__ = ["main"]
