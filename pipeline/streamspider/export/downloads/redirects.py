"""From a file back to the requests whose redirects led to it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator

from streamspider.model import Json, Page

_SOURCES = "SELECT url, meta FROM redirects WHERE task = ? AND stage = ? AND target = ?"


class Redirects:
    """Kept in a temporary file: the store has no index on a redirect's target."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self._file = sqlite3.connect("")
        self._file.execute("CREATE TABLE redirects (task, stage, target, url, meta)")
        self._file.executemany(
            "INSERT INTO redirects VALUES (?, ?, ?, ?, ?)",
            (
                (one.task, one.stage, one.redirect_to, one.url, json.dumps(one.meta))
                for one in pages
            ),
        )
        self._file.execute("CREATE INDEX by_target ON redirects (target)")

    def close(self) -> None:
        self._file.close()

    def first_requests(self, page: Page) -> Iterator[tuple[str, Json]]:
        """The URL and metadata with which each chain began; the page's own if none led here."""
        seen, waiting = {page.url}, [(page.url, page.meta)]
        while waiting:
            url, meta = waiting.pop()
            rows = self._file.execute(_SOURCES, (page.task, page.stage, url)).fetchall()
            sources = [(one, json.loads(text)) for one, text in rows[::-1] if one not in seen]
            seen.update(one for one, _ in sources)
            waiting += sources
            if not sources:
                yield url, meta
