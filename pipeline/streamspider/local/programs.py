"""Finds Java and Redis, and installs conda-forge's builds where the machine has none that suit."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from streamspider.errors import StreamspiderError
from streamspider.local.files import cache_folder, locked

Program = Literal["java", "redis-server"]

_PACKAGES = {"java": "openjdk 17.*", "redis-server": "redis-server 7.2.*"}
_NEEDS = {"java": "Java 11 to 21", "redis-server": "redis-server 7.0 or later"}
_COMPLETE = ".complete"


def find_program(name: Program) -> Path | None:
    """A copy that suits, from the machine or from an earlier install."""
    suits = _java_suits if name == "java" else _redis_suits
    for path in _candidates(name):
        if suits(path):
            return path
    prefix = _prefix([_PACKAGES[name]], name)
    return prefix / "bin" / name if (prefix / _COMPLETE).exists() else None


def ensure_program(name: Program) -> Path:
    """A copy that suits, installed into the user's cache if need be."""
    try:
        return find_program(name) or install_conda([_PACKAGES[name]], name) / "bin" / name
    except StreamspiderError as error:
        raise StreamspiderError(f"{error}, or put {_NEEDS[name]} on PATH") from error


def install_conda(specs: Sequence[str], name: str) -> Path:
    """The prefix in the user's cache that holds these conda-forge packages."""
    prefix = _prefix(specs, name)
    if (prefix / _COMPLETE).exists():
        return prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with locked(prefix.with_suffix(".lock")):
            if not (prefix / _COMPLETE).exists():
                print(
                    f"Installing {', '.join(specs)} from conda-forge into {prefix} (only once)",
                    file=sys.stderr,
                )
                # Packages have their prefix written into them, so they cannot be moved into place.
                shutil.rmtree(prefix, ignore_errors=True)
                _download(specs, prefix)
                (prefix / _COMPLETE).touch()
    except OSError as error:
        raise StreamspiderError(
            f"cannot install {name} into {prefix.parent} ({error.strerror}): "
            "set XDG_CACHE_HOME to a folder that you can write to"
        ) from error
    return prefix


def java_version(java: Path) -> str:
    """Such as 17.0.15; empty if the program is not a working Java."""
    try:
        text = (java.resolve().parent.parent / "release").read_text(errors="replace")
    except OSError:  # a wrapper script, which only running can tell about
        text = _output(java, "-version")
    match = re.search(r'(?:JAVA_VERSION=|version )"(\d[^"]*)"', text)
    return match[1] if match else ""


def _java_suits(java: Path) -> bool:
    major = re.match(r"\d+", java_version(java))
    return major is not None and 11 <= int(major[0]) <= 21


def _redis_suits(server: Path) -> bool:
    major = re.search(r" v=(\d+)\.", _output(server, "--version"))
    return major is not None and int(major[1]) >= 7


def _candidates(name: Program) -> Iterator[Path]:
    if name == "java":
        home = os.environ.get("JAVA_HOME")
        commands = [f"{home}/bin/java", name] if home else [name]
    else:
        commands = [name, "valkey-server"]
    return (Path(found).absolute() for found in map(shutil.which, commands) if found)


def _output(program: Path, flag: str) -> str:
    try:
        done = subprocess.run(
            [program, flag], stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return (done.stdout + done.stderr).decode(errors="replace")


def _prefix(specs: Sequence[str], name: str) -> Path:
    return cache_folder() / f"{name}-{zlib.crc32(repr(sorted(specs)).encode()):08x}"


def _download(specs: Sequence[str], prefix: Path) -> None:
    import asyncio

    import rattler

    downloads = prefix.parent / "conda"

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, downloads / "packages", show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise StreamspiderError(
            f"cannot install {', '.join(specs)} from conda-forge ({reason}): "
            "check the network and try again"
        ) from error
