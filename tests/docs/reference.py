"""Writes docs/reference.md from the declarations: python -m tests.docs.reference"""

import argparse

from streamspider.cli.parser import build_parser
from streamspider.config.settings import Location, TaskOptions, WebOptions, WorkerOptions
from tests.support.shared import ROOT

PATH = ROOT / "docs" / "reference.md"
GROUPS = {
    "Where a crawl is kept": (Location, "Every command takes these."),
    "Task options": (
        TaskOptions,
        "For `crawl`, `submit` and `try`. On `run` and `jobs/crawl.py` they apply to URLs\n"
        "pushed to Redis by hand, whose default scope is `domain`. In `Client.submit` they are\n"
        "keywords, such as `max_depth=2` and `headers=[...]`. Patterns are RE2's, searched for\n"
        "in the whole URL.",
    ),
    "Worker options": (
        WorkerOptions,
        "For `crawl`, `run` and `jobs/crawl.py`, and for commands that fetch a page themselves.",
    ),
    "Dashboard options": (WebOptions, "For `web` and `run`."),
}
HEAD = """# Reference

Data goes to stdout and progress to stderr. The exit status is 0 when done, 1 on failure, 2 for bad
usage or input, and 130 when interrupted. [Health](health.md#exit-status) says when
a task has failed.

## Commands

`streamspider COMMAND --help` explains each flag.

| Command | Does |
|---|---|
"""


def commands(parser, words=()):
    def is_own(action):
        return action in parser._optionals._group_actions

    own = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                yield from commands(child, (*words, name))
            return
        if not action.option_strings:
            own.insert(
                0, {"*": "[{}...]", "?": "[{}]"}.get(action.nargs, "{}").format(action.metavar)
            )
        elif (flag := action.option_strings[-1]) != "--help" and is_own(action):
            value = "\\|".join(action.choices or []) or action.metavar or flag[2:].upper()
            usage = flag if action.nargs == 0 else f"{flag} {value}"
            own.append(usage if action.required else f"[{usage}]")
    positional = [one for one in own if "--" not in one][::-1]
    line = " ".join([*words, *positional, *(one for one in own if "--" in one)])
    yield f"| `{line}` | {parser.description} |\n"


def options(group):
    for _, default, one in group.declared():
        if one.flag:
            flag = f"`{one.flag} {one.metavar}".strip() + "`"
            shown = (
                "repeatable"
                if default == ()
                else ""
                if default in (None, "") or default is False
                else f"`{default}`"
            )
            variable = f" `{group.variable(one.flag)}` |" if group.from_environment else ""
            yield f"| {flag} | {one.help.replace('*', '&ast;')} | {shown} |{variable}\n"


def reference():
    parts = [HEAD, *commands(build_parser())]
    for title, (group, note) in GROUPS.items():
        heads = ["Flag", "Meaning", "Default", *["Variable"] * group.from_environment]
        parts += [f"\n## {title}\n\n{note}\n\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|\n"]
        parts += options(group)
    return "".join(parts)


if __name__ == "__main__":
    PATH.write_text(reference())
