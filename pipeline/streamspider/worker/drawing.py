"""The part of an attempt that is for a page which may be drawn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from streamspider.errors import InputError
from streamspider.model import Entry, HttpRequest, HttpResponse, Parsed
from streamspider.policy.problems import Problem
from streamspider.render.job import Drawn, Job, Stopped
from streamspider.render.reading import Read, Reading, read_page
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.fetchers import Session
from streamspider.worker.sending import EndOfVisit, send
from streamspider.worker.shared import Shared
from streamspider.worker.shared_sites import SharedSites
from streamspider.worker.steps import Result, Steps, outlasting


@dataclass(eq=False)
class PageDrawing:
    entry: Entry
    mode: str
    domain: LeasedDomain
    session: Session
    shared: Shared
    trusted: bool

    def send(self, request: HttpRequest) -> Steps[Result]:
        """A page that the browser has no time for goes back unfetched."""
        task, drawings = self.domain.task, self.shared.drawings
        if task.options.render == self.mode == "always" and not drawings.expect(self, task.id):
            raise EndOfVisit
        try:
            return (yield from send(self.domain, request))
        finally:
            drawings.arrived(self)

    def read(
        self, response: HttpResponse, parse: Callable[[HttpResponse], Steps[Parsed | Problem]]
    ) -> Steps[Read]:
        task = self.domain.task
        site = task.options.site
        self.domain.must_stay = task.id in self.shared.drawings.staying
        reading = Reading(
            self.entry.request,
            self.mode,
            task.options.max_body,
            parse,
            self._draw,
            aim=task.handler.aim,
            outlasting=outlasting,
            tally=self.shared.frontier.lessons(f"site/{site}" if site else task.id),
        )
        return read_page(reading, response)

    def _draw(self, response: HttpResponse, body: bytes) -> Steps[Drawn]:
        domain, task, drawings = self.domain, self.domain.task, self.shared.drawings
        if domain.has_left:
            drawings.staying.add(task.id)
            raise EndOfVisit
        crawl_delay = domain.robots.crawl_delay if domain.robots else 0.0
        job = Job(
            task=task.id,
            started=task.started,
            options=task.options,
            request=self.entry.request,
            response=response,
            body=body,
            sites=SharedSites(domain, self.shared, drawings.robots, response.ended),
            builder=task.requests,
            jar=domain.jar,
            delay=max(domain.lease.delay, crawl_delay),
            paced=bool(crawl_delay),
            trusted=self.trusted,
            foreign=domain.is_foreign,
            session=self.session.made,
            attempts=self.entry.attempts,
        )
        cookies = domain.jar.dump()
        try:
            sitting = drawings.draw(job)
            yield sitting.result
            drawings.sittings.remove(sitting)
            domain.drawn(sitting.traffic.ended, slowed=sitting.traffic.too_fast)
            if domain.jar.dump() != cookies:
                domain.save_cookies()
            return sitting.result.result()
        except Stopped as stop:
            if str(stop):
                domain.own_fault(str(stop))
        except InputError as error:  # there is no browser
            control, note = self.shared.frontier.tasks.control, str(error)
            yield from outlasting(lambda: control("pause", task.id, note=note))
        raise EndOfVisit
