"""One page of an adaptive look: whether it is asked for, and what its answer teaches."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from streamspider.model import Entry, Parsed
from streamspider.parse.urls import origin_of
from streamspider.policy.files import is_file_request
from streamspider.store.database import AnyRow, Database
from streamspider.store.values import from_json, to_json
from streamspider.store.watches.revisits import knows_all, standing
from streamspider.store.watches.state import PageNote, PageState
from streamspider.watch.recall import Recall
from streamspider.watch.revisit.pace import Choice, Pace, after_answer, choose


class Revisit:
    """Making one reads the store. `last` is the page's row, and `before` its recall."""

    def __init__(
        self,
        database: Database,
        watch: str,
        task: str,
        entry: Entry,
        last: AnyRow | None,
        before: Recall,
    ) -> None:
        self._database, self._watch, self._entry, self._before = database, watch, entry, before
        said = standing(database, watch, entry.request.url)
        row = said[0] if said else None
        self._look: int = row.looks if row else 0
        self._asks_all = bool(row and (row.asks_all or row.accepted))
        self._was_read = bool(last and last.state == PageState.READ)
        self._pace = Pace(**from_json(last.pace)) if last and last.pace else None
        self._lastmod = max((one.lastmod for one in said if one.said_in == task), default="")
        self.sitemap_is_to_come = bool(
            row
            and not (self._lastmod or entry.seed or before.must_be_asked)
            and any(one.said_in and one.said_in == row.last_look for one in said)
        )

    @property
    def must_read(self) -> bool:
        """Whether a 304 will not do, since only a look that was not adaptive has read the page."""
        return self._before.must_be_asked is None

    def choice(self, page_key: int) -> Choice:
        if self._entry.seed:
            return Choice(True, "it is a seed")
        if self._pace is None or self.must_read or not self._was_read:
            return Choice(True, "the watch does not know how it stands")
        if reason := self._before.must_be_asked:
            return Choice(True, reason)
        if self._asks_all:
            return Choice(True, "this look asks for all pages")
        return choose(self._pace, self._look, page_key, self._lastmod)

    def not_modified(self, note: PageNote) -> PageNote:
        return self._paced(note, changed=False)

    def read(self, note: PageNote, now: Recall, listed: Mapping[int, str] | None) -> PageNote:
        gained = set(now.urls).difference(self._before.urls) if self._pace else ()
        note = replace(note, lastmods=listed)
        return self._paced(note, note.sightings is not None, self._has_unknown(gained))

    def _paced(self, note: PageNote, changed: bool, brings_pages: bool = False) -> PageNote:
        pace = after_answer(
            self._pace, self._look, self._lastmod, changed=changed, brings_pages=brings_pages
        )
        return replace(note, pace=to_json(vars(pace)))

    def _has_unknown(self, urls: Collection[str]) -> bool:
        """Links to other sites are left out, as adverts bring new ones all the time."""
        origin = origin_of(self._entry.request.url)
        own = [url for url in urls if origin_of(url) == origin]
        return bool(own) and not knows_all(self._database, self._watch, own)


def why_always_asked(
    entry: Entry, parsed: Parsed, *, has_items: bool, is_listing: bool, sets_cookie: bool
) -> str:
    """Why no look may leave a page that has answered so, if none may."""
    pages = [one for one in parsed.requests if not is_file_request(one)]
    if is_listing or (not has_items and (parsed.high_links or parsed.low_links or pages)):
        return "it is a list, where new pages appear"
    if sets_cookie and parsed.requests:
        return "the pages behind it may need its cookie"
    if parsed.stop or entry.request.method != "GET":
        return "it does more than give a page"
    return ""
