"""The commands and their flags. `handler` names the function, in this folder, that runs each."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import Any, NoReturn

from streamspider.cli.arguments import COUNT, add_command, json_flag, subcommands, within
from streamspider.cli.terminal import plain
from streamspider.config.settings import VERSION, Location, TaskOptions, WebOptions, WorkerOptions
from streamspider.export.formats import FORMATS
from streamspider.plugins import hooks

_SCRAPY_FLAGS = {
    **dict.fromkeys(("-o", "-O"), "`crawl` and `export` take --output FILE"),
    "-s": "give a Scrapy setting as its flag here, or in the spider's custom_settings",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        extra = message.removeprefix("unrecognized arguments:").split()
        hints = (f"; {hint}" for flag, hint in _SCRAPY_FLAGS.items() if flag in extra)
        super().error(plain(message + next(hints, "")))


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="streamspider", description="A polite, distributed web crawler.")
    parser.add_argument("--version", action="version", version=f"streamspider {VERSION}")
    commands = subcommands(parser)
    _crawling(commands)
    _results(commands)
    _tasks(
        subcommands(commands.add_parser("task", help="pause, resume, cancel or wait for a task"))
    )
    _queues(subcommands(commands.add_parser("queue", help="named queues of tasks")))
    _watches(subcommands(commands.add_parser("watch", help="list, steer or remove watches")))
    for add_commands in hooks("commands"):
        add_commands(commands)
    web = _command(commands, "web", "serve.web", "serve the dashboard")
    WebOptions.add_flags(web, "dashboard options")
    WorkerOptions.add_flags(web, "worker options, for previews")
    doctor = _command(
        commands, "doctor", "doctor.doctor", "check Java, Redis, the store, the browser and workers"
    )
    doctor.add_argument("--browser", metavar="PATH|URL", help="check this browser")
    doctor.add_argument(
        "--flink", metavar="URL", help="also check the cluster at this REST address"
    )
    return parser


def job_parser() -> ArgumentParser:
    """The flags of `jobs/crawl.py`: those of `run`."""
    parser = _Parser(prog="flink run -py jobs/crawl.py", allow_abbrev=False)
    Location.add_flags(parser, "where the crawl is kept")
    _job_flags(parser)
    return parser


def _command(commands: Any, name: str, handler: str, help: str) -> ArgumentParser:
    return add_command(commands, name, f"streamspider.cli.{handler.replace('.', ':')}", help)


def _seed_flags(parser: ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL")
    parser.add_argument("--seeds", metavar="FILE", help="text, CSV, JSON or JSON Lines; - is stdin")
    parser.add_argument(
        "--keyword", action="append", default=[], metavar="TEXT", help="a seed that is no URL"
    )
    TaskOptions.add_flags(parser, "task options")


def _accept_store_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--accept-store",
        action="store_true",
        help="go on with a store that lacks the pages of unfinished tasks",
    )


def _saved_from_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--url", dest="saved_from", metavar="URL", help="where a saved page came from"
    )


def _output_flags(parser: Any, help: str) -> None:
    parser.add_argument(
        "--format",
        type=lambda name: name.strip().lower(),
        choices=tuple(FORMATS),
        help="default: by the output's ending, else jsonl",
    )
    parser.add_argument("--output", metavar="FILE", help=f"a path or s3://BUCKET/KEY; {help}")


def _job_flags(parser: ArgumentParser) -> None:
    _accept_store_flag(parser)
    TaskOptions.add_flags(parser, "task options, for URLs pushed to Redis by hand")
    WorkerOptions.add_flags(parser, "worker options")


def _strict_flag(parser: Any) -> None:
    parser.add_argument(
        "--strict", action="store_true", help="exit with 1 if the task has ended with warnings"
    )


def _crawling(commands: Any) -> None:
    crawl = _command(commands, "crawl", "crawl.crawl", "crawl here until done, or resume doing so")
    _seed_flags(crawl)
    _accept_store_flag(crawl)
    _strict_flag(crawl)
    output = crawl.add_argument_group("export when the crawl has completed")
    _output_flags(output, "its items, or pages; under --watch, the whole present state")
    output.add_argument("--changes", action="store_true", help="only this look's changes")
    output.add_argument("--stage", metavar="NAME", help="only what this stage gave")
    WorkerOptions.add_flags(crawl, "worker options")

    run = _command(commands, "run", "serve.run", "run the long-lived job here, with the dashboard")
    _job_flags(run)
    WebOptions.add_flags(run, "dashboard options")
    run.add_argument("--no-web", action="store_true", help="do not serve the dashboard")

    submit = _command(commands, "submit", "tasks.submit", "add a task and print its id")
    _seed_flags(submit)
    submit.add_argument("--id", help="your own id; submitting it again changes nothing")
    submit.add_argument("--queue", metavar="NAME", help="wait in this queue (default: default)")
    submit.add_argument("--direct", action="store_true", help="start at once, in no queue")
    submit.add_argument("--every", metavar="WHEN", help="repeat: a duration or a cron expression")

    retry = _command(commands, "retry", "tasks.retry", "queue a task's failed URLs as a new task")
    retry.add_argument("--task", metavar="ID", required=True, help="the task that had failures")
    retry.add_argument("--id", help="the new task's id")
    again = retry.add_argument_group("secrets that are no longer kept; an empty value drops one")
    lists: dict[str, Any] = {"action": "append", "default": []}
    again.add_argument(
        "--header", dest="headers", metavar="'NAME: VALUE'", help="send this header", **lists
    )
    again.add_argument(
        "-a", "--argument", dest="arguments", metavar="NAME=VALUE", help="for the spider", **lists
    )
    again.add_argument("--webhook", metavar="URL", help="POST the task's events here")

    trial = _command(commands, "try", "trial.trial", "show what a spider makes of one page")
    trial.add_argument(
        "url", nargs="?", metavar="URL", help="or a saved page; a Scrapy spider needs neither"
    )
    _saved_from_flag(trial)
    trial.add_argument("--meta", metavar="JSON", help="the metadata that the page would inherit")
    trial.add_argument(
        "--context", metavar="JSON", help="what its request would carry for its stage"
    )
    trial.add_argument("--stage", default="", metavar="NAME", help="default: the first stage")
    TaskOptions.add_flags(json_flag(trial), "task options")
    WorkerOptions.add_flags(trial, "worker options")

    shell = _command(commands, "shell", "shell.shell", "open a Python prompt with one page")
    shell.add_argument("url", metavar="URL", help="or a saved page")
    _saved_from_flag(shell)
    shell.add_argument("--stage", default="", metavar="NAME", help="render as this stage asks")
    shell.add_argument("-c", "--code", metavar="CODE", help="run this, print its value and leave")
    TaskOptions.add_flags(shell, "task options")
    WorkerOptions.add_flags(shell, "worker options")

    demo = _command(commands, "demo", "demo.demo", "serve a small site to try a crawl on offline")
    demo.add_argument(
        "--port",
        type=within(0, 65535, whole=True),
        default=8765,
        metavar="N",
        help="default: 8765",
    )


def _results(commands: Any) -> None:
    status = json_flag(_command(commands, "status", "status.status", "show tasks and domains"))
    status.add_argument(
        "--domains", type=COUNT, default=50, metavar="N", help="show up to N domains"
    )
    status.add_argument("--finished", type=COUNT, metavar="N", help="show up to N finished tasks")
    status.add_argument(
        "--unfinished", type=COUNT, metavar="N", help="show up to N other tasks, stuck ones first"
    )

    why = json_flag(_command(commands, "why", "status.why", "say what became of one URL"))
    why.add_argument("url", metavar="URL")

    export = _command(commands, "export", "results.export", "write out pages, items or changes")
    export.add_argument("--task", metavar="ID", help="only this task, with all its rounds")
    export.add_argument("--items", action="store_true", help="what spiders kept, not the pages")
    export.add_argument(
        "--stage", metavar="NAME", help="only what this stage of a spider got or gave"
    )
    export.add_argument("--files", metavar="DIR", help="write downloaded files here, with an index")
    export.add_argument("--bodies", action="store_true", help="add each page's body")
    export.add_argument("--unique", action="store_true", help="leave out copies of other pages")
    _output_flags(export, "default: stdout")
    watch = export.add_argument_group("of a watch")
    watch.add_argument("--watch", metavar="NAME", help="may be left out if there is only one")
    watch.add_argument("--latest", action="store_true", help="the items that are there now")
    watch.add_argument("--changes", action="store_true", help="its changes, oldest first")
    watch.add_argument(
        "--since", metavar="WHEN", help="changes from a time or an age on, or past a cursor"
    )
    watch.add_argument("--key", metavar="KEY", help="the changes of one item: its history")

    prune = _command(commands, "prune", "pruning.prune", "delete old results")
    prune.add_argument(
        "--older-than",
        metavar="AGE",
        action="append",
        required=True,
        help="such as 30d or 12h; or for one kind, as in bodies=7d or items=never",
    )
    retention = _command(
        commands, "retention", "pruning.retention", "set how long rounds without results are kept"
    )
    retention.add_argument("age", nargs="?", metavar="AGE", help="such as 30d, or off")


def _tasks(commands: Any) -> None:
    made = {
        name: _command(commands, name, f"tasks.{name.replace('-', '_')}", help)
        for name, help in {
            "pause": "send no new requests for a task",
            "resume": "go on with a paused task",
            "cancel": "end a waiting, running or repeating task",
            "move-up": "move a waiting task up in its queue",
            "wait": "wait until a task has ended; exit with 1 if it was cancelled",
            "show": "show a task with its health, stages and failures",
        }.items()
    }
    for parser in made.values():
        parser.add_argument("id", metavar="ID")
    made["move-up"].add_argument("--top", action="store_true", help="ahead of all waiting tasks")
    made["wait"].add_argument(
        "--timeout", type=within(0, 10**9), metavar="S", help="give up after S seconds"
    )
    _strict_flag(made["wait"])
    json_flag(made["show"])


def _watches(commands: Any) -> None:
    json_flag(_command(commands, "list", "watches.listing", "show watches and their warnings"))
    for name, help in {
        "accept": "let the next look record as gone what was held back",
        "remove": "delete a watch with its changes",
    }.items():
        _command(commands, name, f"watches.{name}", help).add_argument("name", metavar="NAME")


def _queues(commands: Any) -> None:
    _command(commands, "add", "queues.add", "register a queue").add_argument("name", metavar="NAME")
    kill = _command(commands, "kill", "queues.kill", "cancel all tasks of a queue")
    kill.add_argument("name", metavar="NAME")
    listing = _command(commands, "list", "queues.listing", "show queues with their tasks in order")
    log = _command(commands, "log", "queues.log", "show when tasks were submitted and ended")
    log.add_argument(
        "--finished", type=COUNT, default=1000, metavar="N", help="of up to N ended tasks"
    )
    for parser in listing, log:
        json_flag(parser).add_argument("name", nargs="?", metavar="NAME")
