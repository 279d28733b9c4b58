"""One page under `auto`: its decisions, and what its drawing teaches."""

from __future__ import annotations

from functools import cached_property

from streamspider.errors import PageError
from streamspider.extract.walls.signs import signs_of
from streamspider.model import HttpResponse, Parsed, Request
from streamspider.parse.html import parse_html
from streamspider.policy.problems import Problem
from streamspider.render.auto import Aim, decisions
from streamspider.render.auto.decisions import NO_SCRIPTS, Decision
from streamspider.render.auto.lessons import Lesson, Tally, count_names
from streamspider.render.auto.results import gives_more, shown_by
from streamspider.render.auto.scripts import scripts_of


class AutoPage:
    """Without a `tally`, as under `try`, nothing has been learnt."""

    def __init__(
        self, request: Request, response: HttpResponse, body: bytes, aim: Aim, tally: Tally | None
    ) -> None:
        self._request, self._aim, self._tally = request, aim, tally
        document = parse_html(body, response.header("content-type"))
        self._source = body, response.header("content-type")  # a tree is too large to wait
        self._scripts = scripts_of(document, request.url)
        self._signs = signs_of(document) if self._scripts else None

    def before_stage(self) -> Decision | None:
        if self._signs is None:
            return NO_SCRIPTS
        return decisions.before_stage(self._signs, self._lesson, self._request.url)

    def after_stage(self, plain: Parsed | Problem) -> Decision:
        assert self._signs
        return decisions.after_stage(self._signs, self._lesson, self._request, plain, self._aim)

    def learn(
        self, plain: Parsed | Problem | None, response: HttpResponse, drawn: Parsed | Problem
    ) -> None:
        """`plain` is None if the stage has seen the drawn page alone."""
        lesson, signs, rendered = self._lesson, self._signs, response.rendered
        if not (self._tally and signs and rendered) or lesson.surprised:
            return
        if signs.is_shell and lesson.helped:
            return
        if plain is not None:
            field = "helped" if gives_more(plain, drawn) else "fruitless"
        elif rendered.replies or self._shows_more(response):
            field = "helped" if signs.is_unfinished or signs.is_bare else "surprised"
        else:
            field = "" if signs.is_shell else "unchanged"
        if field in ("fruitless", "unchanged") and rendered.warning:
            return  # a page that was drawn in part proves nothing
        if field and getattr(lesson, field) < decisions.ENOUGH:
            self._tally.add(self._names[field])

    def _shows_more(self, drawn: HttpResponse) -> bool:
        try:
            after = shown_by(parse_html(drawn.raw, drawn.header("content-type")))
        except PageError:  # it has grown past the limit
            return True
        return bool(after - shown_by(parse_html(*self._source)))

    @cached_property
    def _names(self) -> dict[str, str]:
        assert self._signs
        likeness = f"{self._signs.is_unfinished} {self._signs.is_bare} {sorted(self._scripts)}"
        return count_names(self._request.url, self._request.stage, likeness)

    @cached_property
    def _lesson(self) -> Lesson:
        return Lesson(*self._tally.counts([*self._names.values()])) if self._tally else Lesson()
