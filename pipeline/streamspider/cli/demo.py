"""`demo`."""

from __future__ import annotations

import sys
from argparse import Namespace

from streamspider.cli.demo_site import demo_server
from streamspider.cli.terminal import say, show
from streamspider.errors import StreamspiderError


def demo(flags: Namespace) -> None:
    try:
        server = demo_server(flags.port)
    except (OSError, OverflowError) as error:
        raise StreamspiderError(
            f"cannot listen on port {flags.port} ({error}): choose another with --port"
        ) from None
    with server:
        url = f"http://127.0.0.1:{server.server_port}/"
        show(url)
        sys.stdout.flush()
        say(f"Serving the demo site until Ctrl-C. Crawl it with: streamspider crawl {url}")
        server.serve_forever()
