"""Markdown, in GitHub's flavour, from a tree or from plain text."""

from streamspider.extract.markdown.render import to_markdown

__all__ = ["to_markdown"]
