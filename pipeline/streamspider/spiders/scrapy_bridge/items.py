"""Takes one page's items through the pipelines."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import orjson
import scrapy
from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response
from twisted.python.failure import Failure

from streamspider.errors import PageError
from streamspider.model import DROPPED, LEFT_OUT, Entry, Json, Request
from streamspider.parse.urls import without_credentials
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.listings import CHOSEN, vouching
from streamspider.spiders.outputs import MAX_ITEM_BYTES, checked_fields
from streamspider.spiders.scrapy_bridge.following import identity
from streamspider.spiders.scrapy_bridge.incoming import carried_by, inherited_from
from streamspider.spiders.scrapy_bridge.media import FileNeeded, Progress
from streamspider.spiders.scrapy_bridge.outgoing import Outgoing, address, unique_key
from streamspider.spiders.scrapy_bridge.pipelines import Pipeline
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.travel import CannotTravelError

FILE_STAGE = "files"
# Counted up when an item begins to wait, and down when it goes on. The rest is lost at a stop.
WAITING = f"{DROPPED}it still waits for a file"


class Items:
    def __init__(
        self,
        running: Running,
        pipelines: list[Pipeline],
        outgoing: Outgoing,
        links: LinkPolicy,
        entry: Entry,
        response: Response | None,
    ) -> None:
        self._running, self._pipelines, self._outgoing = running, pipelines, outgoing
        self._links, self._entry, self._response = links, entry, response
        self.kept: list[Json] = []
        self.file_requests: list[Request] = []  # each carries an item that is not finished
        self.counts: Counter[str] = Counter()
        self.lost = ""  # the last error that has cost an item or a request
        # The page that gave them, if this one is only a file that they have waited for.
        self.source: str = carried_by(entry).get("waiting", {}).get("source", "")

    async def add(self, item: Any) -> None:
        if isinstance(item, dict) or ItemAdapter.is_item(item):
            await self._process(item, 0, Progress())
        else:
            kind = type(item).__name__
            self._refuse(f"a callback gave a value of type {kind}; yield items or requests")

    async def resume(self, waiting: Json, arrived: Response | Exception) -> None:
        """Goes on with the item that waited for this file."""
        names, travel = [one.name for one in self._pipelines], self._running.travel
        if names[waiting["at"] :][:1] != [waiting["pipeline"]]:
            raise PageError(
                f"the file is for {waiting['pipeline']}, which is no longer at its place in "
                "ITEM_PIPELINES; put it back, or start a new task"
            )
        self.counts[WAITING] -= 1
        progress = Progress(travel.unpack(waiting["results"]), {waiting["key"]: arrived})
        await self._process(travel.unpack(waiting["item"]), waiting["at"], progress)

    async def _process(self, item: Any, first: int, progress: Progress) -> None:
        running, response = self._running, self._response
        for at, pipeline in enumerate(self._pipelines[first:], first):
            try:
                if pipeline.media:
                    item = await self._with_files(item, at, progress if at == first else Progress())
                else:
                    item = await pipeline.call("process_item", item)
            except FileNeeded:
                self.counts[WAITING] += 1
                return
            except (PageError, CloseSpider):
                raise
            except DropItem as error:
                self._drop(f"by {pipeline.name}")
                await running.send(
                    signals.item_dropped, item=item, response=response, exception=error
                )
                return
            except Exception as error:
                url = without_credentials(self._entry.request.url)
                running.log.exception("%s failed on an item of %s", pipeline.name, url)
                self._lose(f"{pipeline.name} raised {type(error).__name__}")
                failure = Failure(error)  # type: ignore[no-untyped-call]
                await running.send(
                    signals.item_error, item=item, response=response, failure=failure
                )
                return
            if item is None and at == len(self._pipelines) - 1:
                self._lose("a pipeline's process_item() does not return the item")
                return
        try:
            self.kept.append(checked_fields(_serialized(item), "an item", MAX_ITEM_BYTES))
        except PageError as error:
            self._refuse(str(error))
            return
        running.spend(len(orjson.dumps(self.kept[-1])))
        running.stats.inc_value("item_scraped_count")
        await running.send(signals.item_scraped, item=item, response=response)

    async def _with_files(self, item: Any, at: int, progress: Progress) -> Any:
        pipeline, travel = self._pipelines[at], self._running.travel
        assert pipeline.media
        try:
            before = travel.pack(item, "the item that waits for a file")
        except CannotTravelError as error:
            before = error  # no fault unless it has to wait
        try:
            process = partial(pipeline.call, "process_item", item)
            return await pipeline.media.process(process, progress, self._refusal)
        except FileNeeded as needed:
            if isinstance(before, CannotTravelError):
                raise before from None
            results = travel.pack(progress.results, "a file's result")
            waiting = {"item": before, "at": at, "pipeline": pipeline.name, "results": results}
            source = self.source or without_credentials(self._entry.request.url)
            self._request(needed.request, {**waiting, "key": needed.key, "source": source})
            raise

    def _request(self, request: scrapy.Request, waiting: Json) -> None:
        url, key = address(request), unique_key(identity(self._entry), len(self.file_requests))
        assert url
        more = {**inherited_from(self._entry), "waiting": waiting, "failure": True}
        ours = self._outgoing.convert(request, url, None, key, more)
        context = {**ours.context, **vouching(CHOSEN)}
        self.file_requests.append(replace(ours, stage=FILE_STAGE, high=True, context=context))

    def _refusal(self, request: scrapy.Request) -> str | None:
        """Judged here, since the item would be lost with a request that is left out later."""
        url, entry = address(request), self._entry
        if not (reason := self._outgoing.refusal(request, url)) and url:
            referrer = Referrer.at(entry.request.url, entry.depth, None)
            refusal = self._links.refusal(url, set(), referrer, chosen=True, voucher=CHOSEN)
            reason = refusal and refusal.reason
        if reason:
            self.counts[LEFT_OUT + reason] += 1
        return reason

    def _refuse(self, reason: str) -> None:
        """As in Scrapy, one bad item costs its page neither the others nor its requests."""
        url = without_credentials(self._entry.request.url)
        self._running.log.error("an item of %s is dropped: %s", url, reason)
        self._lose(reason)

    def _lose(self, reason: str) -> None:
        self.lost = reason
        self._drop(reason)

    def _drop(self, reason: str) -> None:
        self.counts[DROPPED + reason] += 1
        self._running.stats.inc_value("item_dropped_count")


def _serialized(item: Any) -> Any:
    """With its fields' own serializers applied and bytes as text, as Scrapy's exporters do."""
    if isinstance(item, dict):
        return {name: _decoded(value) for name, value in item.items()}
    if not ItemAdapter.is_item(item):
        return item
    adapter = ItemAdapter(item)
    changed = {
        name: new
        for name, value in adapter.items()
        if (new := (adapter.get_field_meta(name).get("serializer") or _decoded)(value)) is not value
    }
    return {**adapter, **changed} if changed else item


def _decoded(value: Any) -> Any:
    """Bytes that are not UTF-8 stay as they are."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    elif isinstance(value, list) and any(isinstance(one, bytes) for one in value):
        return [_decoded(one) if isinstance(one, bytes) else one for one in value]
    return value
