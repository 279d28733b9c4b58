"""The steps from a tree to its Markdown."""

from __future__ import annotations

from turbohtml import Element


def to_markdown(root: Element) -> str:
    return root.to_markdown()
