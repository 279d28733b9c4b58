"""Where the browser is."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError, the_extra

# The headless shell comes first, since it takes less CPU and memory.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
)
_MAC_APPS = ("Chromium", "Google Chrome")
_IN_PLAYWRIGHT = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
    "chromium-*/*/chrome",
    "chromium-*/*/*.app/Contents/MacOS/*",
)


def find_browser(options: WorkerOptions) -> str:
    """The program's path, or the CDP address. Starts nothing."""
    named = options.browser.strip()
    if is_address(named):
        return _checked_address(named)
    if named:
        if program := shutil.which(os.path.expanduser(named)):
            return os.path.abspath(program)
        raise InputError(
            f'--browser "{shown(named)}" is neither a program nor a CDP address: give the path of '
            "Chromium, or an address such as http://127.0.0.1:9222"
        )
    if program := next(filter(None, map(shutil.which, _candidates())), None):
        return os.path.abspath(program)
    runner = f"{shlex.quote(sys.executable)} -m" if find_spec("playwright") else "uv tool run"
    command = f"{runner} playwright install --with-deps --only-shell chromium"
    raise InputError(f"rendering needs Chromium, so install it with: {command}")


def is_address(browser: str) -> bool:
    return re.match(r"(?i)(?:http|ws)s?://", browser) is not None


def shown(browser: str) -> str:
    """Without the password or token that an address may hold."""
    address = re.match(r"(\w+://)(?:[^/]*@)?([^/?#]*)", browser)
    return address[1] + address[2] if address else browser


def _checked_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(
            f'--browser "{shown(address)}" is no CDP address: give one like http://127.0.0.1:9222'
        ) from None
    if not find_spec("websockets"):
        raise InputError(f"a CDP address needs {the_extra('browser')}")
    return parts.geturl()


def _candidates() -> Iterator[str]:
    yield from _NAMES
    for folder in "/Applications", os.path.expanduser("~/Applications"):
        yield from (f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    for pattern in _IN_PLAYWRIGHT:
        found = _playwrights_folder().glob(pattern)
        yield from map(str, sorted(found, key=lambda path: -path.lstat().st_mtime))


def _playwrights_folder() -> Path:
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen == "0" and (package := find_spec("playwright")) and package.origin:
        return Path(package.origin).parent / "driver/package/.local-browsers"
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME")
    return Path(os.path.expanduser(chosen or f"{cache or '~/.cache'}/ms-playwright"))
