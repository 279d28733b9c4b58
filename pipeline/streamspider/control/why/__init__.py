"""What became of one URL, in plain words.

An answer rests on what a task has recorded: an entry, a page, or a link that it left out. Only if
no task has a record is the tasks' policy asked, and where that could mislead it is "not known".
"""

from __future__ import annotations

from dataclasses import replace

from streamspider.control.backend import Backend
from streamspider.control.why.answer import Answer
from streamspider.control.why.left_out import left_out_answers
from streamspider.control.why.pages import page_answer, stored_pages, stored_spelling
from streamspider.control.why.unmet import unmet_answer
from streamspider.control.why.waiting import waiting_answers
from streamspider.frontier import Holder
from streamspider.parse.urls import seed_url, without_route
from streamspider.policy.scope import all_marks_of

__all__ = ["Answer", "why"]


def why(backend: Backend, address: str) -> list[Answer]:
    """An answer for each task that has a record of the URL; else one for why none has."""
    url = seed_url(address, routes=True)
    holders, answers = _recorded(backend, url)
    if "#" in url and not answers:  # a task that does not render knows no routes
        _, plain = _recorded(backend, without_route(url))
        answers = [one for one in plain if backend.task_options(one.task or "").render == "never"]
    if answers:
        return answers
    answer = unmet_answer(backend, url, holders)
    if other := stored_spelling(backend, url):
        return [replace(answer, explanation=f"{answer.explanation}; did you mean {other}?")]
    return [answer]


def _recorded(backend: Backend, url: str) -> tuple[list[Holder], list[Answer]]:
    # Redis first: whatever leaves it is in the store by then.
    holders = backend.frontier.whereabouts.of(url, all_marks_of(url))
    pages = stored_pages(backend, url)
    waiting = waiting_answers(backend, url, holders, [page for page, _ in pages])
    left_out = left_out_answers(backend, url, holders, [page for page, _ in pages])
    return holders, [*waiting, *(page_answer(backend, *one) for one in pages), *left_out]
