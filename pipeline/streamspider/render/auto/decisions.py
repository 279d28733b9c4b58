"""Is this page drawn? Asked before its stage has run, and if that leaves it open, after."""

from __future__ import annotations

import zlib
from typing import NamedTuple

from streamspider.extract.walls.signs import Hole, Signs
from streamspider.model import Parsed, Request
from streamspider.policy.problems import Problem
from streamspider.render.auto import Aim
from streamspider.render.auto.lessons import Lesson
from streamspider.render.auto.results import filling_of, leads_on

ENOUGH = 3  # drawings in vain
PROBE_EVERY = 20  # of the pages that are then left plain


class Decision(NamedTuple):
    draws: bool
    reason: str
    on_trust: bool = False  # it is left plain only because others like it gained nothing


NO_PAGE = Decision(False, "it is no HTML page")
BOT_CHECK = Decision(False, "it is a bot check")
NO_SCRIPTS = Decision(False, "it has no scripts that could change it")
SHELL = Decision(True, "it is an empty shell, which scripts would fill")


def before_stage(signs: Signs, lesson: Lesson, url: str) -> Decision | None:
    if signs.is_shell:
        return SHELL
    if lesson.surprised or (lesson.helped and (lesson.unchanged < ENOUGH or _is_probe(url))):
        return Decision(True, "drawing has added to other pages at such addresses")
    return None


def after_stage(
    signs: Signs, lesson: Lesson, request: Request, plain: Parsed | Problem, aim: Aim
) -> Decision:
    if isinstance(plain, Problem) and not (plain.verdict == "empty" or _may_lack_element(plain)):
        return Decision(False, "drawing would not mend what is wrong with it")
    if not (doubt := _doubt(signs, request, plain, aim)):
        return Decision(False, "it gives its data as it is")
    if lesson.helped or lesson.fruitless < ENOUGH or _is_probe(request.url):
        return Decision(True, doubt)
    return Decision(False, f"{doubt}, but drawing has added nothing to pages like it", True)


def _may_lack_element(problem: Problem) -> bool:
    """A stage that has raised `Blocked` has found a wall, and a browser is no way past one."""
    return bool(problem.raised) and not problem.too_fast


def _doubt(signs: Signs, request: Request, plain: Parsed | Problem, aim: Aim) -> str:
    """Why the plain page may not be all, if there is a reason."""
    if isinstance(plain, Problem):
        return "it has scripts, and " + ("no text" if plain.verdict else "its stage failed on it")
    if plain.refresh_to:
        return ""
    filling = filling_of(plain, request) if aim == "items" else None
    if filling == "empty":
        return "it has scripts, and the fields of its items are empty"
    if filling == "placeholder":
        return "it has scripts, and an item holds a placeholder"
    if not (plain.all_items or leads_on(plain) or (aim == "page" and not signs.is_bare)):
        return "it has scripts, and gives its stage nothing"
    is_nearly_shell = Hole.MOUNT in signs.holes and signs.is_tiny
    if is_nearly_shell or (filling != "full" and signs.is_unfinished):
        return "it shows little, and has a place that scripts would fill"
    if filling != "full" and signs.is_bare:
        return "it has scripts, and shows nothing but a headline or menus"
    return ""


def _is_probe(url: str) -> bool:
    return zlib.crc32(url.encode(errors="replace")) % PROBE_EVERY == 0
