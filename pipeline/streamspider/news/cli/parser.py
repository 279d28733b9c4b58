"""The `site` commands and their flags. `sites.py` runs them."""

from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

from streamspider.cli.arguments import COUNT, add_command, json_flag, subcommands, within
from streamspider.config.settings import WorkerOptions


def add_commands(commands: Any) -> None:
    site = subcommands(commands.add_parser("site", help="live rules for news sites"))

    def command(name: str, function: str, help: str) -> ArgumentParser:
        return add_command(site, name, f"streamspider.news.cli.sites:{function}", help)

    add = command("add", "add", "add a site, or replace its rules")
    add.add_argument("file", metavar="FILE")
    json_flag(command("list", "listing", "show the sites"))
    show = command("show", "show_rules", "print a site's rules")
    show.add_argument("--version", type=COUNT, metavar="N", help="an earlier version")
    remove = command("remove", "remove", "stop crawling a site; its articles stay")
    archive = command("archive", "archive", "fetch a site's older articles too")
    reread = command("reread", "reread", "read a site's stored articles again, by its rules now")
    for parser in show, remove, archive, json_flag(reread):
        parser.add_argument("name", metavar="NAME")
    test = json_flag(command("test", "test", "try rules on a page, without saving"))
    test.add_argument("file", metavar="FILE")
    suggest = command("suggest", "suggest", "sample a site and print draft rules")
    suggest.add_argument(
        "--delay", type=within(0, 3600), default=1.0, metavar="S", help="default: 1"
    )
    suggest.add_argument(
        "--render", default="never", metavar="WHEN", help="never, auto or always; default: never"
    )
    for parser in test, suggest:
        parser.add_argument("url", metavar="URL")
        WorkerOptions.add_flags(parser, "worker options")
