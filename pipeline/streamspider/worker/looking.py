"""One page of a look: what the watch recalls of it, and what is noted of it now."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from streamspider.control.credentials import has_login, is_secret_header, names_secret
from streamspider.extract.walls import challenge_by_header, verdict_of
from streamspider.frontier import encode_seed, request_key
from streamspider.model import (
    CHECKED,
    DROPPED,
    LEFT_FOR_LATER,
    LEFT_OUT,
    SHELLS,
    WARNING,
    Entry,
    HttpResponse,
    Json,
    Outcome,
    Parsed,
    Record,
    Request,
    Verdict,
)
from streamspider.parse.html import is_html, parse_html, title_of
from streamspider.parse.robots import Robots
from streamspider.plugins import hook
from streamspider.policy.given_cookies import cookies_of
from streamspider.policy.listings import body_of
from streamspider.policy.rendering import mode_of
from streamspider.store.database import AnyRow
from streamspider.store.store import Store
from streamspider.store.values import clean, compress, short_hash, to_json
from streamspider.store.watches.known import KnownPages
from streamspider.store.watches.state import PageNote, PageState, Sighting
from streamspider.watch.items import Earlier, address_of, file_item, sightings_of
from streamspider.watch.recall import Recall, answer_hash, as_json, conditions_of
from streamspider.watch.revisit.lastmods import lastmods_in
from streamspider.watch.revisit.page import Revisit, why_always_asked
from streamspider.watch.trust import doubt_about, is_cut_listing
from streamspider.worker.context import TaskContext
from streamspider.worker.steps import Result

UNCHANGED = "unchanged_pages"
_LASTING = (WARNING, DROPPED, LEFT_OUT, SHELLS, CHECKED, "incomplete_")
_SITEMAP_WAIT_S = 30  # from the start of a look


class PageLook:
    """Making one reads the store."""

    def __init__(
        self, task: TaskContext, entry: Entry, robots: Robots | None, store: Store
    ) -> None:
        assert task.look
        self._task, self._setup, self._entry = task, task.look, entry
        self._store = store
        request = entry.request
        last: AnyRow | None = KnownPages(store.database).last_note(
            task.look.name, request_key(request)
        )
        self._before = Recall.unpack(last.recall if last else None)
        self._led_to = last.detail if last and last.state == PageState.REDIRECT else None
        # A worker stored it and died. Storing it again gets it counted, and into the page log.
        self._must_store = bool(last and last.stored_by == task.id)
        sitemaps = robots.sitemaps if robots and entry.seed else ()
        asked = [task.look.reading(), as_json(replace(request, high=False)), entry.seed, sitemaps]
        self._asked = short_hash(json.dumps(asked, sort_keys=True))
        is_as_before = self._before.asked == self._asked and not self._must_store
        self._revisit = None
        if task.options.revisit == "adaptive":
            self._revisit = Revisit(
                store.database, task.look.name, task.id, entry, last, self._before
            )
            is_as_before &= not self._revisit.must_read
        self._is_as_before = is_as_before
        self.conditions: Mapping[str, str] = self._before.conditions if is_as_before else {}

    def awaits_sitemap(self, now: float) -> bool:
        is_early = now < self._task.started + _SITEMAP_WAIT_S
        return bool(self._revisit and self._revisit.sitemap_is_to_come and is_early)

    def why_left(self) -> str:
        """Why this look does not ask for the page, if it does not."""
        if not (self._revisit and self._is_as_before):
            return ""
        asks, reason = self._revisit.choice(request_key(self._entry.request))
        return "" if asks else reason

    def left(self, outcome: Outcome, reason: str) -> Outcome:
        note = replace(self._note(detail=reason), is_left=True)
        unstored = self._unstored(outcome._replace(items=self._before.items), note)
        # What was wrong with its results still is. Other counts tell of work that is not done now.
        counts = {name: n for name, n in outcome.counts.items() if name.startswith(_LASTING)}
        return unstored._replace(result="left", counts={**counts, LEFT_FOR_LATER + reason: 1})

    def is_not_modified(self, result: Result) -> bool:
        if not (self._is_as_before and isinstance(result, HttpResponse)):
            return False
        if known := self._before.answer:
            return known == answer_hash(result)
        return bool(self.conditions) and result.status == 304

    def recalled(self) -> Parsed:
        """What the page led to when it was last read."""
        return self._before.parsed()

    def as_before(self, outcome: Outcome) -> Outcome:
        """The outcome of a page that is not read, and whose items count as present."""
        note = self._revisit.not_modified(self._note()) if self._revisit else self._note()
        return self._unstored(outcome._replace(items=self._before.items), note)

    def redirected(self, outcome: Outcome) -> Outcome:
        if (
            self._task.options.recheck
            or outcome.result != "redirected"
            or not (record := outcome.record)
        ):
            return outcome
        note = self._note(PageState.REDIRECT, record.page.redirect_to)
        is_same = record.page.redirect_to == self._led_to and not record.items
        return outcome._replace(
            record=replace(record, note=note, is_stored=not is_same), is_stored=not is_same
        )

    def carried(self, failure: Outcome, parsed: Parsed) -> Outcome:
        """An item that has waited for a file is whole without it."""
        if not (parsed.items_from and parsed.items and failure.record):
            return failure
        found = self._sightings(failure.record, parsed.items, parsed.items_from)
        note = replace(self._note(PageState.CARRIED), sightings=found, recall=Recall().pack())
        return failure._replace(record=replace(failure.record, note=note))

    def read(self, outcome: Outcome, response: HttpResponse, parsed: Parsed) -> Outcome:
        record, before, entry = outcome.record, self._before, self._entry
        assert record
        body = b""
        if not response.withheld:
            body = body_of(entry.request, response, self._task.options.max_body)
        items = parsed.items
        if content := self._setup.content:
            items = content(record.page.url, response, body, parsed)
        is_file = bool(body) and not items and parsed.keeps_body is True
        file = file_item(body) if is_file else None
        found = self._sightings(record, [file] if file and content else items, parsed.items_from)
        if self._task.options.recheck and before.digest is None:
            if not found:
                return outcome  # its spider has its own memory of lists
            found = list(map(self._with_earlier, found))
        leads = [*parsed.high_links, *parsed.low_links, *(one.url for one in parsed.requests)]
        given = [(one.identity, one.digest, one.lacks) for one in found]
        digest = short_hash(to_json(given or [file, sorted(leads)]))

        is_same = digest == before.digest
        verdict = parsed.verdict
        if not content and not (is_same and before.verdict is None):
            verdict = _verdict(response, body)
        if doubt := doubt_about(entry, response, verdict, parsed.items, before):
            return outcome._replace(
                record=replace(record, note=self._note(PageState.FAILED, doubt))
            )

        if is_cut_listing(body):
            parsed = replace(parsed, lost="its XML is cut short")
        warning = response.rendered.warning if response.rendered else ""
        recall = Recall(
            self._asked,
            digest=digest,
            verdict=verdict.kind if verdict else None,
            was_whole=not warning,
            has_given=bool(body and (found or leads)),
            items=outcome.items,
            by_address=next((one.digest for one in found if one.known_by == "address"), None),
            by_content=[one.digest for one in found if one.known_by == "content"],
        )
        listed = None
        if self._revisit:
            listed = lastmods_in(body, response.header("content-type"), entry.request.url)
            sets_cookie = self._task.handler.chooses_requests and bool(
                response.header("set-cookie")
            )
            always = why_always_asked(
                entry,
                parsed,
                has_items=bool(found),
                is_listing=listed is not None,
                sets_cookie=sets_cookie,
            )
            recall = replace(recall, must_be_asked=always)
        recall = self._with_leads(recall, response, parsed)
        lack = warning or parsed.lost
        note = replace(
            self._note(PageState.PARTLY_READ, lack) if lack else self._note(),
            leads_on=bool(leads),
            recall=None if recall == before and not self._must_store else recall.pack(),
            sightings=None if is_same else found,
        )
        if self._revisit:
            note = self._revisit.read(note, recall, listed)
        if is_same and not self._must_store:
            return self._unstored(outcome, note)
        return outcome._replace(record=replace(record, note=note))

    def _with_earlier(self, seen: Sighting) -> Sighting:
        fields = hook(self._task.options.spider, "watched_earlier")(self._store, seen.url)
        return seen._replace(earlier=compress(to_json(fields).encode())) if fields else seen

    def _with_leads(self, recall: Recall, response: HttpResponse, parsed: Parsed) -> Recall:
        links, request = [*parsed.high_links, *parsed.low_links], self._entry.request
        if any(map(_has_secret, parsed.requests)) or any(map(has_login, links)):
            return replace(recall, must_be_asked=None)
        # The cookie may be what the pages behind it need, and a 304 need not set it.
        starts_session = self._task.handler.chooses_requests and response.header("set-cookie")
        is_drawn = response.rendered or mode_of(request, self._task.options) == "always"
        has_own = any(name.lower().startswith("if-") for name in request.headers)
        may_differ = parsed.lost or parsed.has_state
        must_be_read = starts_session or is_drawn or has_own or parsed.stop or may_differ
        must_be_read = must_be_read or request.method != "GET"
        return replace(
            recall,
            must_be_asked=None if may_differ else recall.must_be_asked,
            conditions={} if must_be_read else conditions_of(response),
            answer=answer_hash(response) if self._setup.content and not must_be_read else "",
            counts=dict(parsed.counts),
            high=list(parsed.high_links),
            low=list(parsed.low_links),
            requests=list(map(as_json, parsed.requests)),
        )

    def _sightings(self, record: Record, items: Sequence[Json], source: str) -> list[Sighting]:
        page, setup, before = record.page, self._setup, self._before
        # An item that has waited for a file is still one of the stage that gave it.
        stage = self._task.first_stage if source else page.stage
        url = clean(source or page.url)
        return sightings_of(
            items,
            stage=stage,
            url=url,
            address=address_of(url, page.url.encode() if source else self._entry.request.body),
            key=setup.keys[stage],
            comparing=setup.comparing[stage],
            earlier=Earlier(before.by_address, before.by_content),
        )

    def _note(self, state: PageState = PageState.READ, detail: str | None = None) -> PageNote:
        entry, request = self._entry, self._entry.request
        can_be_repeated = request.method == "GET" and not _has_secret(request)
        return PageNote(
            watch=self._setup.name,
            state=state,
            detail=detail,
            is_seed=entry.seed and not entry.chain,
            entry=encode_seed(Entry(request, entry.depth)) if can_be_repeated else None,
        )

    def _unstored(self, outcome: Outcome, note: PageNote) -> Outcome:
        assert outcome.record
        page = replace(outcome.record.page, headers=(), body=None)
        if self._task.options.recheck:  # such a task counts what is new
            outcome = outcome._replace(items=0, counts={})
        return outcome._replace(
            record=Record(page, note=note, is_stored=False),
            counts={**outcome.counts, UNCHANGED: 1},
            as_notice=None,
            is_stored=False,
        )


def _verdict(response: HttpResponse, body: bytes) -> Verdict | None:
    content_type = response.header("content-type")
    if (found := challenge_by_header(response.headers)) or not is_html(content_type, body):
        return found
    document = parse_html(body, content_type)
    return verdict_of(document, title_of(document))


def _has_secret(request: Request) -> bool:
    return bool(
        has_login(request.url)
        or cookies_of(request)
        or any(is_secret_header(f"{name}: {value}") for name, value in request.headers.items())
        or (request.body and names_secret(request.body.decode("latin-1")))
        or (request.context and names_secret(to_json(request.context)))
    )
