"""`shell`: a Python prompt with a page in `response`."""

from __future__ import annotations

import ast
import code
import sys
import traceback
from argparse import Namespace
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from streamspider.cli.desk import source_of, spider_of, spider_output_on_stderr
from streamspider.cli.job import worker_options
from streamspider.cli.terminal import say, show
from streamspider.cli.trial import warn
from streamspider.config.settings import TaskOptions
from streamspider.control.choices import shell_line
from streamspider.errors import InputError, PageError
from streamspider.model import Downloads, Entry, Request
from streamspider.parse.urls import domain_of, with_route, without_credentials
from streamspider.policy.listings import body_of
from streamspider.policy.problems import problem_of
from streamspider.policy.rendering import choosing, routed
from streamspider.spiders.fetching import PageFetcher
from streamspider.spiders.handler import Handler
from streamspider.spiders.outputs import checked_request, stage_name
from streamspider.spiders.plans import checked_choice
from streamspider.spiders.response import Response
from streamspider.spiders.saved import saved_response
from streamspider.spiders.shells import looks_like_shell
from streamspider.spiders.trial import request_for

_BANNER = """response is {response!r}, from {url}
Try response.css("title::text").get(). fetch(link) gets another page, and Ctrl-D leaves."""


def shell(flags: Namespace) -> int:
    worker, (url, file) = worker_options(flags), source_of(flags)
    if not url:
        raise InputError("give a URL or a saved page")
    with spider_output_on_stderr():
        handler, task = spider_of(flags, worker, url)
        session = handler.session()
    with closing(PageFetcher(worker, task, session, Downloads(("*/*",)), warn=warn)) as fetcher:
        pages = _Pages(fetcher, handler, task, domain_of(url))
        request = routed(handler.prepared(request_for(url, handler, flags.stage)), task)
        if file:
            saved = saved_response(file, task.max_body)
            pages.keep(Response(request, saved, body_of(request, saved, task.max_body)))
        else:
            pages.load(request)
        if flags.code is None and sys.stdin.isatty():
            return _prompt(pages.names)
        return _run(sys.stdin.buffer.read() if flags.code is None else flags.code, pages.names)


class _Pages:
    """The names that the user's code sees."""

    def __init__(
        self, fetcher: PageFetcher, handler: Handler, task: TaskOptions, home: str
    ) -> None:
        self._task = task
        self._fetcher, self._handler, self._home = fetcher, handler, home
        self.names: dict[str, Any] = {"__name__": "__main__", "fetch": self.fetch}

    def keep(self, response: Response) -> None:
        self._response = self.names["response"] = response

    def load(self, request: Request) -> None:
        page = self._fetcher.fetch(
            Entry(request, seed=True), self._home, self._handler.extra_headers
        )
        problem = problem_of(page.response)
        if problem:
            say(f"The site answered with status {page.response.status}.")
        error = problem.error if problem else None
        routes = self._task.render != "never"
        self.keep(Response(page.entry.request, page.response, page.body, error, routes=routes))
        advice, kind = self._handler.shell_advice, page.response.header("content-type")
        if advice and not page.response.rendered and looks_like_shell(kind, page.body):
            warn(shell_line(advice))

    def fetch(self, link: Any) -> None:
        """Makes `response` the page of a URL, an element, a selection or a request."""
        request = link if isinstance(link, Request) else self._response.follow(link)
        if not (request and (url := self._response.absolute(request.url))):
            raise PageError("fetch() was given no link that can be followed")
        choice, stage = checked_choice(request.render), stage_name(request.stage)
        request = checked_request(
            request, url if "#" in url else with_route(url, request.url), stage
        )
        request = choosing(request, choice) if choice else self._handler.prepared(request)
        request = routed(request, self._task)
        self.load(replace(request, meta={**self._response.meta, **request.meta}))


def _prompt(names: dict[str, Any]) -> int:
    with suppress(ImportError):  # Python may be built without it
        import readline
        import rlcompleter

        readline.set_completer(rlcompleter.Completer(names).complete)
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
    response = names["response"]
    banner = _BANNER.format(response=response, url=without_credentials(response.url))
    code.interact(banner, local=names, exitmsg="")
    return 0


def _run(source: str | bytes, names: dict[str, Any]) -> int:
    """Prints the value of each expression that stands alone, and stops at the first error."""
    try:
        for statement in ast.parse(source, "<input>").body:
            if not isinstance(statement, ast.Expr):
                exec(compile(ast.Module([statement], []), "<input>", "exec"), names)
                continue
            value = eval(compile(ast.Expression(statement.value), "<input>", "eval"), names)
            for line in () if value is None else str(value).split("\n"):
                show(line)
    except BrokenPipeError:
        raise
    except Exception as error:
        frames = None if isinstance(error, SyntaxError) else error.__traceback__
        lines = traceback.format_exception(type(error), error, frames and frames.tb_next)
        for line in "".join(lines).splitlines():
            say(line)
        return 1
    return 0
