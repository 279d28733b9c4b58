"""When a page is done. All times are seconds."""

from __future__ import annotations

from dataclasses import dataclass

from streamspider.extract.walls.signs import is_placeholder

SPARSE = 200  # characters. A page with less text probably has more to come, so it gets more time.
_TIMER, _TIMER_IF_SPARSE = 3.0, 10.0
_REPEATS, _REPEATS_IF_SPARSE = 1.2, 3.0
# For work that we cannot see, such as a style's transition or a module that is being compiled:
_BLANK, _SAYS_LOADING = 1.0, 3.0


@dataclass(frozen=True, slots=True)
class Look:
    """What `look()` of scripts/content.js sees."""

    loading: bool
    changing: bool
    text: int  # characters, without those of header, menus and footer
    opening: str  # the first of those
    shape: str  # the same while only digits change, as those of a clock do
    exact: int  # a hash of the text
    since_progress: float  # since the page last took a shape that it never had
    timers: list[tuple[float, float, int]]  # due in, delay, and how often it has run to no effect
    error: str
    url: str  # which a router may have changed

    @property
    def is_sparse(self) -> bool:
        return self.text < SPARSE


def time_to_wait(look: Look, since_answer: float) -> float | None:
    """Until the next look at a page without open requests. None if it is done."""
    idle = min(look.since_progress, since_answer)
    once = _TIMER_IF_SPARSE if look.is_sparse else _TIMER
    repeats = _REPEATS_IF_SPARSE if look.is_sparse else _REPEATS
    waits = [
        # What repeats is looked at less often, since looks cost CPU.
        max(due, 0.2 if runs >= 3 else 0)
        for due, delay, runs in look.timers
        if (delay <= once if runs == 0 else idle + due <= (once if runs < 3 else repeats))
    ]
    if look.loading or (look.changing and idle < repeats):
        waits.append(0)
    if not look.text and idle < _BLANK:
        waits.append(0.2)
    if look.is_sparse and idle < _SAYS_LOADING and is_placeholder(look.opening):
        waits.append(0.2)
    return min(waits, default=None)
