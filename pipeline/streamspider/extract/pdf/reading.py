"""PDFium runs in a process of its own: a small file can make it loop, swell or crash."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from streamspider.errors import PageError

MAX_CPU_SECONDS = 20
MAX_SECONDS = 45  # under the default --page-timeout
MAX_MEMORY = 2**30
MAX_CHARACTERS = 4_000_000
_MOST_RANGES = 50

_START = re.compile(rb"%PDF-\d")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # U+FFFE joins a hyphenated word


@dataclass(frozen=True)
class Pdf:
    title: str | None
    pages: list[str]
    warning: str | None


def is_pdf(body: bytes) -> bool:
    """Readers allow some junk before the signature, but text that only quotes it is no PDF."""
    found = _START.search(body, 0, 1024)
    return bool(found and (not found.start() or b"%%EOF" in body[-1024:]))


def read_pdf(body: bytes) -> Pdf:
    """Raises PageError for one that gives no text."""
    found = _ask_reader(body)
    if found.get("error") == "locked":
        raise PageError("the PDF is locked: it needs a password or a key to open")
    if "error" in found:
        raise PageError("the PDF is broken or cut short: it cannot be opened")
    pages = [_UNPRINTABLE.sub("", page).strip() for page in found["pages"]]
    scanned, broken, is_cut = found["scanned"], found["broken"], b"%%EOF" not in body[-4096:]
    if not any(pages) or len(scanned) == len(pages):
        if broken or is_cut:
            raise PageError("the PDF is broken or cut short: no page can be read")
        if scanned:
            raise PageError("the PDF is scanned: its pages are pictures, and need OCR to give text")
        raise PageError("the PDF is blank: it has no text")
    warnings = []
    if scanned:
        warnings.append(f"no text on the PDF's {_listed(scanned)}: scanned, or only pictures")
    if broken:
        warnings.append(f"no text on the PDF's {_listed(broken)}: broken")
    if is_cut:
        warnings.append("the PDF is cut short, so text may be missing")
    if found["stopped"]:
        warnings.append(
            f"the PDF is too long: read up to page {len(pages):,} of {found['count']:,}"
        )
    return Pdf(" ".join(found["title"].split()) or None, pages, "; ".join(warnings) or None)


def _ask_reader(body: bytes) -> Any:
    limits = map(str, (MAX_CPU_SECONDS, MAX_MEMORY, MAX_CHARACTERS))
    command = [sys.executable, "-P", str(Path(__file__).with_name("reader.py")), *limits]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    too_slow = PageError(f"the PDF takes more than {MAX_CPU_SECONDS} s to read")
    try:
        done = subprocess.run(
            command, input=body, capture_output=True, timeout=MAX_SECONDS, env=environment
        )
    except subprocess.TimeoutExpired:
        raise too_slow from None
    if done.returncode == -signal.SIGXCPU:
        raise too_slow
    if done.returncode == 1 and b"MemoryError" not in done.stderr:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise PageError(f"the PDF reader failed: {last_line[:200]}")
    if done.returncode:
        raise PageError(f"the PDF is broken, or takes more than {MAX_MEMORY >> 20:,} MB to read")
    return json.loads(done.stdout)


def _listed(numbers: list[int]) -> str:
    """As in `pages 2, 5-7`."""
    runs = [list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    ranges = [f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs]
    more = " and more" if ranges[_MOST_RANGES:] else ""
    return f"{'pages' if numbers[1:] else 'page'} {', '.join(ranges[:_MOST_RANGES])}{more}"
