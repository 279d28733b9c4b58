"""How many links a task has left out, in words."""

from __future__ import annotations

from streamspider.model import LEFT_OUT, TaskStatus
from streamspider.plugins import PLUGINS
from streamspider.policy.left_out import ENDINGS


def left_out_lines(task: TaskStatus) -> list[str]:
    # The refused requests of a user's spider have lines of their own, with advice.
    is_told = task.spider not in PLUGINS and any(name.startswith(LEFT_OUT) for name in task.counts)
    return [
        f"{'' if one.exact else 'Up to '}{one.count:,} x a link was left out: {one.reason}"
        for one in task.left_out
        if one.rule in ENDINGS or not is_told
    ]
