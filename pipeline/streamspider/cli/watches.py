"""`watch`."""

from __future__ import annotations

from argparse import Namespace

from streamspider.cli.inputs import client_of
from streamspider.cli.terminal import say, show, show_json, show_table


def listing(flags: Namespace) -> None:
    with client_of(flags) as client:
        watches = client.watches()
    if flags.json:
        show_json({"watches": watches})
        return
    rows = [(one.name, one.looks, one.cursor, one.looked_at, one.last_look) for one in watches]
    show_table(("WATCH", "LOOKS", "CHANGES", "LOOKED AT", "LAST LOOK"), rows)
    for watch in watches:
        for line in (watch.warning or "").splitlines():
            show(f"Warning for {watch.name}: {line}")


def accept(flags: Namespace) -> None:
    with client_of(flags) as client:
        client.accept_watch(flags.name)
    say(f"The next look at {flags.name} records as gone what was held back, if it still is.")


def remove(flags: Namespace) -> None:
    with client_of(flags) as client:
        client.remove_watch(flags.name)
    say(f"Removed the watch {flags.name} with its changes.")
