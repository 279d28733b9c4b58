"""What commands are declared with, here and in plug-ins."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from streamspider.config.declare import Check, number
from streamspider.config.settings import Location


def within(least: float, most: float, whole: bool = False) -> Check:
    def check(value: str) -> Any:
        try:
            return number(least, most, whole=whole)(value)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return check


COUNT = within(0, 10**9, whole=True)


def subcommands(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(metavar="COMMAND", required=True)


def add_command(commands: Any, name: str, handler: str, help: str) -> ArgumentParser:
    """`handler` is `module:function`. It takes the flags, and may return an exit status."""
    parser: ArgumentParser = commands.add_parser(
        name, help=help, description=help[0].upper() + help[1:] + ".", allow_abbrev=False
    )
    parser.set_defaults(handler=handler)
    Location.add_flags(parser, "where the crawl is kept")
    return parser


def json_flag(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser
