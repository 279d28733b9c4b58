"""What a page states for machines: its meta tags and its JSON-LD."""

from __future__ import annotations

import re
from functools import cached_property
from html import unescape
from typing import Any

import orjson
from turbohtml import Document

_ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")


class Tags:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.meta: dict[str, str] = {}
        for tag in document.select("meta[content]"):
            content = " ".join((tag.attr("content") or "").split())
            for attribute in ("property", "name", "itemprop", "http-equiv"):
                if content and (name := tag.attr(attribute)):
                    self.meta.setdefault(name.lower().replace(" ", ""), content)

    @property
    def declares_article(self) -> bool:
        return self.meta.get("og:type", "").lower() in ("article", "news") or bool(self._article)

    def first(self, *names: str) -> str:
        values = (self.meta.get(name, "") for name in names)
        return next((value for value in values if value and not value.startswith("http")), "")

    def linked(self, key: str) -> str:
        """JSON-LD gives a name as text, as a thing, or as a list of either."""
        value = self._article.get(key)
        if not value:
            return ""
        values = value[:20] if isinstance(value, list) else [value]
        names = (one.get("name") if isinstance(one, dict) else one for one in values)
        return ", ".join(" ".join(unescape(n).split()) for n in names if isinstance(n, str) and n)

    @cached_property
    def locale(self) -> str:
        root = self._document.root
        code = (root and root.attr("lang")) or self.first("og:locale", "content-language")
        match = re.match(r"[a-z]{2,3}\b(-\w+)?", code.strip().lower().replace("_", "-"))
        return match[0] if match else ""

    @cached_property
    def _article(self) -> dict[str, Any]:
        """The page's own article in its JSON-LD."""
        for script in self._document.select('script[type="application/ld+json" i]'):
            try:
                data = orjson.loads(script.text.replace("\n", " ").strip().rstrip(";"))
            except orjson.JSONDecodeError:
                continue
            things = data.get("@graph", [data]) if isinstance(data, dict) else data
            for thing in things if isinstance(things, list) else [things]:
                if isinstance(thing, dict) and _ARTICLE_TYPE.search(str(thing.get("@type"))):
                    return thing
        return {}
