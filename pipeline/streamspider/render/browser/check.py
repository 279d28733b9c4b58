"""Proves that the browser starts and runs a script."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError
from streamspider.model import Refused, Render
from streamspider.render.browser.finding import find_browser, shown
from streamspider.render.browser.pool import Pool
from streamspider.render.contract import Answer, NotDrawn, Order, Subrequest

_PAGE = Answer(200, [("content-type", "text/html")], b"<p><script>document.write(6 * 7)</script>")


class _NoNetwork:
    waited = 0.0

    async def fetch(self, request: Subrequest) -> Refused:
        return Refused(request.url, "this is only a check")

    async def take_turn(self) -> None:
        pass


def check_browser(options: WorkerOptions) -> tuple[str, Sequence[str]]:
    """Which browser it is, and its warnings. Raises InputError if it draws no page."""
    return asyncio.run(_check(options))


async def _check(options: WorkerOptions) -> tuple[str, Sequence[str]]:
    where = shown(find_browser(options))
    pool = Pool(options)
    try:
        drawing = await pool.draw(Order("", "http://check.invalid/", _PAGE, Render()), _NoNetwork())
        if b"42" not in drawing.html:
            raise NotDrawn("it runs no scripts")
    except NotDrawn as error:
        raise InputError(f"{where} draws no page ({error}): name another with --browser") from None
    finally:
        await pool.close()
    return f"{pool.product} at {where}", pool.warnings
