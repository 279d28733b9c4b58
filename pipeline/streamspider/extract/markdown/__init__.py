"""Markdown, in GitHub's flavour, from a tree or from plain text."""

from streamspider.extract.markdown.render import fenced, paragraphs, to_markdown

__all__ = ["fenced", "paragraphs", "to_markdown"]
