"""What one page has asked for, got and been refused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import orjson

from streamspider.model import Refused, Rendered, Reply
from streamspider.parse.urls import without_credentials
from streamspider.policy import subrequests
from streamspider.policy.subrequests import Lack
from streamspider.render.contract import Answer, Drawing

_URL_LENGTH, _REASON_LENGTH = 500, 100
_REPLIES_DROPPED = f"its replies past {subrequests.MAX_REPLY_BYTES // 2**20} MB were not kept"


class Ledger:
    def __init__(self) -> None:
        self.made = self.loaded = 0
        self.missing: dict[str, Lack] = {}  # the scripts and data that it lacks, by URL
        self._refused: dict[str, Lack] = {}
        self._replies: list[Reply] = []
        self._reply_bytes = 0

    def refuse(self, url: str, lack: Lack, *, needed: bool) -> Refused:
        url = _shown(url)
        # Past the limit on requests, a page may go on asking for ever.
        if len(self._refused) <= subrequests.MAX_SUBREQUESTS:
            self._refused[url] = lack
        if needed and len(self.missing) <= subrequests.MAX_SUBREQUESTS:
            self.missing[url] = lack
        return Refused(url, str(lack))

    def answered(self, url: str) -> None:
        """A script may have repeated a request that failed."""
        self._refused.pop(_shown(url), None)
        self.missing.pop(_shown(url), None)

    def keep_if_json(self, url: str, method: str, answer: Answer) -> None:
        if _is_json(answer):
            self._reply_bytes += len(answer.body)
            if self._reply_bytes <= subrequests.MAX_REPLY_BYTES:
                reply = Reply(without_credentials(url), method, answer.status, answer.body)
                self._replies.append(reply)

    def rendered(self, drawing: Drawing) -> Rendered:
        own = [Refused(url, str(lack)) for url, lack in self._refused.items()]
        own.sort(key=lambda one: one.url not in self.missing)
        browsers = [Refused(_shown(url), reason) for url, reason in drawing.refused]
        dropped = _REPLIES_DROPPED if self._reply_bytes > subrequests.MAX_REPLY_BYTES else ""
        is_repeat = any(url[:200] in drawing.warning for url in self.missing)
        doubts = [self.lacks(), "" if is_repeat else drawing.warning, dropped]
        warning = "; ".join(filter(None, doubts))
        refused = (*own, *browsers)[: subrequests.MAX_LISTED]
        return Rendered(self.made, refused, tuple(self._replies), drawing.screenshot, warning)

    def counts(self, browsers: Sequence[Refused], warning: str) -> dict[str, int]:
        reasons = [one.reason for one in self._refused.values()] + [one.reason for one in browsers]
        counts = Counter(subrequests.REFUSED + reason[:_REASON_LENGTH] for reason in reasons)
        counts.update([subrequests.RENDERED, *[subrequests.WARNED] * bool(warning)])
        return counts

    def lacks(self) -> str:
        if not self.missing:
            return ""
        (url, lack), more = next(iter(self.missing.items())), len(self.missing) - 1
        return f"it did not get {url} ({lack})" + (f", and {more:,} more" if more else "")


def _shown(url: str) -> str:
    return (without_credentials(url) if url.startswith("http") else url)[:_URL_LENGTH]


def _is_json(answer: Answer) -> bool:
    """By its bytes, since servers give JSON any type, and that type to anything."""
    is_declared = any(name == "content-type" and "json" in text for name, text in answer.headers)
    body = answer.body.removeprefix(b"\xef\xbb\xbf")
    if is_declared or body[:100].lstrip().startswith((b"{", b"[")):
        with suppress(orjson.JSONDecodeError):
            orjson.loads(body)
            return True
    return False
