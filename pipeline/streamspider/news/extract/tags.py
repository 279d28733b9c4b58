"""What a page states for machines: its meta tags and its JSON-LD."""

from __future__ import annotations

import re
from functools import cached_property
from html import unescape
from itertools import islice
from typing import Any

from turbohtml import Document

from streamspider.parse.json_ld import json_ld

_ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
_MOST_THINGS = 500


class Tags:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.meta: dict[str, str] = {}
        for tag in document.select("meta[content]"):
            attr = tag.attr
            if content := (attr("content") or "").strip():
                for name in (
                    attr("property"),
                    attr("name"),
                    attr("itemprop") or attr("http-equiv"),
                ):
                    if name:
                        self.meta.setdefault(name.lower().replace(" ", ""), content)

    @property
    def declares_article(self) -> bool:
        return self.meta.get("og:type", "").lower() in ("article", "news") or bool(self._article)

    def first(self, *names: str) -> str:
        for name in names:
            if (value := self.meta.get(name)) and not value.startswith("http"):
                return " ".join(value.split())
        return ""

    def linked(self, key: str) -> str:
        """JSON-LD gives a name as text, as a thing, or as a list of either."""
        names = (self._name_of(one) for one in _listed(self._article.get(key))[:20])
        return ", ".join(dict.fromkeys(filter(None, names)))

    @property
    def page_published(self) -> str:
        """For a page whose JSON-LD has no article, or one without a date."""
        dates = (
            one.get("datePublished") for one in self._things if "Page" in str(one.get("@type"))
        )
        return next((date for date in dates if isinstance(date, str)), "")

    @property
    def paywalled(self) -> bool:
        pages = [one for one in self._things if "Page" in str(one.get("@type"))]
        for thing in (self._article, *pages):
            parts = [one for one in _listed(thing.get("hasPart")) if isinstance(one, dict)]
            free = [str(one.get("isAccessibleForFree", "")).lower() for one in (thing, *parts)]
            if any(free):
                return any(answer.endswith("false") for answer in free)
        tier = self.first("article:content_tier", "og:article:content_tier").lower()
        return self.first("isaccessibleforfree").lower() == "false" or tier == "locked"

    def _name_of(self, value: Any) -> str:
        if isinstance(value, str) and value.startswith(("#", "http://", "https://")):
            value = {"@id": value}
        if isinstance(value, dict):
            if not value.get("name") and (key := value.get("@id")):
                same = (one for one in self._things if one.get("@id") == key and "name" in one)
                value = next(same, value)
            parts = _listed(value.get("name"))[:20]
            whole = " ".join(str(value.get(part) or "") for part in ("givenName", "familyName"))
            value = ", ".join(part for part in parts if isinstance(part, str)) or whole
        return " ".join(unescape(value[:1000]).split()) if isinstance(value, str) else ""

    @cached_property
    def locale(self) -> str:
        root = self._document.root
        code = (root and root.attr("lang")) or self.first("og:locale", "content-language")
        match = re.match(r"[a-z]{2,3}\b(-\w+)?", code.strip().lower().replace("_", "-"))
        return match[0] if match else ""

    @cached_property
    def _article(self) -> dict[str, Any]:
        """The page's own article in its JSON-LD."""
        articles = (one for one in self._things if _ARTICLE_TYPE.search(str(one.get("@type"))))
        return next(articles, {})

    @cached_property
    def _things(self) -> list[dict[str, Any]]:
        """What its JSON-LD describes, without the parts of those things."""
        things = [one for block in json_ld(self._document) for one in _listed(block)]
        for thing in islice(things, _MOST_THINGS):  # which grows meanwhile
            if isinstance(thing, dict):
                things += _listed(thing.get("@graph")) + _listed(thing.get("mainEntity"))
        return [thing for thing in things[:_MOST_THINGS] if isinstance(thing, dict)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
