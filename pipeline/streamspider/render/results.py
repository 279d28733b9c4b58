"""The document as the browser gets it, and what its drawing comes to."""

from __future__ import annotations

from dataclasses import replace

from cachetools import TTLCache

from streamspider.model import Headers
from streamspider.parse.html import decode_text
from streamspider.parse.urls import domain_of, host_of
from streamspider.policy.problems import Problem, is_idempotent
from streamspider.policy.subrequests import Lack, retries_for, source_of
from streamspider.render.contract import Answer, Cookie, Drawing, NotDrawn
from streamspider.render.job import Drawn, Job, Stopped
from streamspider.render.ledger import Ledger
from streamspider.render.network import for_browser

_DRAWN_TYPE = "text/html; charset=utf-8"
# They describe the document. With its validators, a watch would never see the data change.
_OF_THE_DOCUMENT = ("content-type", "etag", "last-modified", "content-digest", "content-range")
_KEPT_LASTING, _LASTING_S = 2000, 600.0


def document_of(job: Job) -> Answer:
    """Chromium does not detect UTF-8 by itself, as our parser does."""
    response, body = job.response, job.body
    headers = for_browser(response, cookies=not job.options.no_cookies)
    declared = response.header("content-type")
    media_type = declared if "html" in declared.lower() else "text/html"
    is_unnamed = "charset" not in media_type.lower() and not body.isascii()
    if is_unnamed and decode_text(body, declared) == body.decode(errors="replace"):
        media_type += "; charset=utf-8"
    headers = [*(one for one in headers if one[0] != "content-type"), ("content-type", media_type)]
    return Answer(response.status, headers, body)


def cookies_for(job: Job) -> tuple[list[Cookie], list[Cookie]]:
    """The jar's, and the session's for this host: a script may need to read a CSRF token."""
    own, host = [Cookie(*one) for one in job.jar.alive()], host_of(job.request.url)
    if job.session is None or job.foreign:
        return own, []
    of_session = [
        Cookie(one.name, one.domain or host, one.path, one.value or "", one.secure, one.expires)
        for one in job.session.cookies.copy()
        if f".{host}".endswith("." + (one.domain or host).lstrip("."))
    ]
    return own, of_session


class Results:
    """What outlasts all retries of one page, such as a dead widget, costs no other page a retry."""

    def __init__(self) -> None:
        self._lasting: TTLCache[tuple[str, str], bool] = TTLCache(_KEPT_LASTING, _LASTING_S)

    def of_drawing(self, job: Job, ledger: Ledger, drawing: Drawing) -> Drawn:
        rendered = ledger.rendered(drawing)
        document = replace(job.response, rendered=rendered)
        if drawing.redirect_to:
            left = replace(document, rendered=replace(rendered, warning=""))
            return Drawn(left, redirect_to=drawing.redirect_to)
        if passing := self._worth_a_retry(job, ledger):
            wait = max(one.wait for one in passing)
            return Drawn(document, Problem(f"not whole: {ledger.lacks()}", True, retry_after=wait))
        page = replace(document, headers=_as_drawn(job), raw=drawing.html)
        return Drawn(page, counts=ledger.counts(drawing.refused, rendered.warning))

    def of_failure(self, job: Job, ledger: Ledger, error: NotDrawn) -> Drawn:
        """Raises Stopped if the fault is ours."""
        if error.ours and is_idempotent(job.request):
            raise Stopped(str(error))
        passing = self._worth_a_retry(job, ledger)
        cause = f"\nWhen it was drawn, {lacks}" if (lacks := ledger.lacks()) else ""
        problem = Problem(
            f"not drawn: {error}{cause}",
            may_pass=error.may_pass or bool(passing),
            retry_after=max((one.wait for one in passing), default=0.0),
            unanswered=True,
        )
        return Drawn(replace(job.response, rendered=ledger.rendered(Drawing())), problem)

    def _worth_a_retry(self, job: Job, ledger: Ledger) -> list[Lack]:
        if not is_idempotent(job.request):
            return []
        if ours := next((one for one in ledger.missing.values() if one.ours), None):
            raise Stopped(str(ours))
        passing, domain = [], domain_of(job.request.url)
        for url, lack in ledger.missing.items():
            if (
                lack.may_pass
                and (key := (job.task, source_of(url, lack, domain))) not in self._lasting
            ):
                if job.attempts < retries_for(lack, job.options.retries):
                    passing.append(lack)
                else:
                    self._lasting[key] = True
        return passing


def _as_drawn(job: Job) -> Headers:
    headers = for_browser(job.response, cookies=True)
    kept = [one for one in headers if one[0] not in _OF_THE_DOCUMENT]
    return [*kept, ("content-type", _DRAWN_TYPE)]
