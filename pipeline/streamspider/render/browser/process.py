"""A Chromium of our own, at the other end of a pipe."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import shutil
import signal
import tempfile

import psutil

from streamspider.errors import InputError
from streamspider.render.browser.connection import (
    MAX_MESSAGE,
    BrowserLost,
    CommandFailed,
    Connection,
)
from streamspider.render.browser.flags import FLAGS, MAX_PAGE_MEMORY

START_SECONDS = 60
# Chromium ends when its pipe closes, as it does when we are killed. This shell then clears up.
_KEEPER = 'nice -n 5 "$@" 3<&0 4>&1 </dev/null >&2; rm -rf "$0"; kill -s KILL 0'


class SandboxFailed(Exception):
    """Chromium cannot make its sandbox here."""


class Process:
    def __init__(self, keeper: asyncio.subprocess.Process, profile: str) -> None:
        assert keeper.stdin
        pipe = keeper.stdin
        self.connection = Connection(lambda message: pipe.write(message + b"\0"))
        self.product = ""
        self.greedy_pages = 0  # that have been ended
        self._keeper = keeper
        self._profile = profile
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, program: str, user_agent: str, *, sandbox: bool) -> Process:
        profile = tempfile.mkdtemp(prefix="streamspider-browser-")
        flags = [*FLAGS, f"--user-data-dir={profile}/data", f"--user-agent={user_agent}"]
        if not sandbox:
            flags.append("--no-sandbox")
        with tempfile.TemporaryFile() as log:
            keeper = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _KEEPER, profile, program, *flags),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                # Its files all go with the profile. A full path may be too long for a socket.
                cwd=profile,
                env={**os.environ, "XDG_CONFIG_HOME": f"{profile}/config", "TMPDIR": "."},
                process_group=0,
                limit=MAX_MESSAGE,
            )
            process = cls(keeper, profile)
            try:
                async with asyncio.timeout(START_SECONDS):
                    version = await process.connection.ask("", "Browser.getVersion")
                    process.product = version["product"]
            except (BrowserLost, TimeoutError):
                log.seek(0)
                said = log.read(20_000).decode(errors="replace").strip()
                if sandbox and ("sandbox" in said.lower() or "namespace" in said):
                    raise SandboxFailed from None
                cause = said.splitlines()[-1][:300] if said else "it does not answer as Chromium"
                raise InputError(
                    f"{program} did not start ({cause}): repair it, or name another with --browser"
                ) from None
            finally:
                if not process.product:
                    await process.close()
        return process

    async def end_greedy_pages(self) -> None:
        """Kills each renderer that is over the limit. V8's own covers neither buffers nor DOM."""
        with contextlib.suppress(BrowserLost, CommandFailed):
            for one in (await self.connection.ask("", "SystemInfo.getProcessInfo"))["processInfo"]:
                with contextlib.suppress(psutil.Error, OSError):
                    if one["type"] == "renderer" and os.getpgid(one["id"]) == self._keeper.pid:
                        renderer = psutil.Process(one["id"])
                        if renderer.memory_info().rss > MAX_PAGE_MEMORY:
                            renderer.kill()
                            self.greedy_pages += 1

    async def close(self) -> None:
        assert self._keeper.stdin
        self.connection.lose()
        self._keeper.stdin.close()
        try:
            await asyncio.wait([self._reader], timeout=3)
        finally:
            if self._keeper.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(self._keeper.pid, signal.SIGKILL)
            shutil.rmtree(self._profile, ignore_errors=True)
        await self._keeper.wait()

    async def _read(self) -> None:
        assert self._keeper.stdout
        try:
            with contextlib.suppress(EOFError, asyncio.LimitOverrunError, json.JSONDecodeError):
                while True:
                    self.connection.receive((await self._keeper.stdout.readuntil(b"\0"))[:-1])
        finally:
            self.connection.lose()
