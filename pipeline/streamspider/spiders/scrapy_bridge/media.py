"""Lets a files or images pipeline get its files through the frontier.

The pipeline is run on an item, and stopped when it needs a file. The item then travels with the
request for that file, beside the results so far, and the pipeline is run again when it arrives.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import scrapy
from cachetools import LRUCache
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.pipelines.media import FileException, MediaPipeline
from scrapy.utils.request import fingerprint
from twisted.python.failure import Failure

from streamspider.errors import PageError
from streamspider.spiders.scrapy_bridge.incoming import failure_of
from streamspider.spiders.scrapy_bridge.running import settled

_REMEMBERED_FILES = 10_000


class FileNeeded(BaseException):  # so that a pipeline's own `except Exception` lets it pass
    def __init__(self, request: scrapy.Request, key: str) -> None:
        self.request, self.key = request, key


@dataclass
class Progress:
    """One item's files, by their requests' fingerprints."""

    results: dict[str, Any] = field(default_factory=dict)  # a file's fields, or why it has none
    arrived: dict[str, Response | Exception] = field(default_factory=dict)


class Media:
    """Takes over the pipeline's downloads."""

    def __init__(self, pipeline: MediaPipeline) -> None:
        self._pipeline, self._complete = pipeline, pipeline.item_completed
        self._stored: LRUCache[str, Any] = LRUCache(_REMEMBERED_FILES)
        self._progress = Progress()
        self._refusal: Callable[[scrapy.Request], str | None] = lambda request: None
        self._needed: FileNeeded | None = None
        vars(pipeline).update(_process_request=self._file, item_completed=self._completed)

    async def process(
        self,
        process_item: Callable[[], Awaitable[Any]],
        progress: Progress,
        refusal: Callable[[scrapy.Request], str | None],
    ) -> Any:
        """The finished item. Raises FileNeeded until there is a result for each of its files."""
        self._progress, self._refusal, self._needed = progress, refusal, None
        return await process_item()

    def _completed(self, results: Any, item: Any, info: Any) -> Any:
        if self._needed and self._progress.arrived.keys() - self._progress.results.keys():
            raise PageError(
                f"{type(self._pipeline).__name__}.get_media_requests() gives other requests "
                "each time that it is called for one item; make it depend on the item alone"
            )
        if self._needed:
            raise self._needed
        return self._complete(results, item, info)

    async def _file(self, request: scrapy.Request, info: Any, item: Any) -> Any:
        key, results = fingerprint(request).hex(), self._progress.results
        errback, request.callback, request.errback = request.errback, None, None
        if key not in results:
            try:
                if not (result := await self._result(key, request, info, item)):
                    return None
                self._stored[key] = results[key] = result
            except Exception as error:
                results[key] = str(error)
        if not isinstance(results[key], str):
            return results[key]
        if errback:
            return errback(failure_of(FileException(results[key]), request))
        raise FileException(results[key])

    async def _result(self, key: str, request: scrapy.Request, info: Any, item: Any) -> Any:
        """None if the file has yet to be fetched."""
        pipeline, arrived = self._pipeline, self._progress.arrived.get(key)
        if arrived is None:
            if self._needed:
                return None
            if key in self._stored:
                return self._stored[key]
            stored = pipeline.media_to_download(request, info, item=item)
            if (result := await settled(stored, "the store of files")) or self._needed:
                return result
            if not (reason := self._refusal(request)):
                request.meta["dont_redirect"] = not pipeline.allow_redirects
                self._needed = FileNeeded(request, key)
                return None
            arrived = IgnoreRequest(reason)
        if isinstance(arrived, Response):
            downloaded = pipeline.media_downloaded(arrived, request, info, item=item)
            return await settled(downloaded, "the store of files")
        failed: object = pipeline.media_failed(failure_of(arrived, request), request, info)
        raise FileException(failed.getErrorMessage() if isinstance(failed, Failure) else arrived)
