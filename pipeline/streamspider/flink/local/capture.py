"""Makes `print` and `logging` in a local job's worker behave as they do in a script."""

from __future__ import annotations

import io
import logging
import re
import sys
import threading
from pathlib import Path
from typing import Any

from streamspider.flink import compat
from streamspider.flink.local.output import Sender

_log = logging.getLogger("streamspider")
# Of our own log, the parts that tell of a user's code at work. The rest is in crawl.log alone.
_ABOUT_SPIDERS = ("streamspider.spiders.scrapy_bridge", "streamspider.worker.open_tasks")
_LOADERS_PREFIX = re.compile(r"^_spiders_[0-9a-f]+_")


def capture_output(scratch: Path) -> None:
    """Call it after Flink has set up the process, and before any spider is loaded."""
    compat.silence_prints()
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(Sender(scratch, number), "utf-8", "backslashreplace", write_through=True)
        for number in (1, 2)
    )
    # With no handler on the root logger, a spider's own `basicConfig` takes effect.
    compat.move_logging_off_root()
    logging.root.setLevel(logging.WARNING)
    logging.lastResort = logging.StreamHandler(sys.stderr)
    logging.lastResort.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
    ours = logging.StreamHandler(sys.stderr)
    ours.setLevel(logging.WARNING)
    ours.setFormatter(logging.Formatter("Warning: %(message)s"))
    for name in _ABOUT_SPIDERS:
        logging.getLogger(name).addHandler(ours)
    logging.setLogRecordFactory(_record)
    threading.excepthook = _thread_failed


def _record(name: str | None, *arguments: Any, **keywords: Any) -> logging.LogRecord:
    """A spider's `getLogger(__name__)` is shown under its file's name."""
    return logging.LogRecord(_LOADERS_PREFIX.sub("", name or ""), *arguments, **keywords)


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    """Beam's threads fail whenever the JVM goes."""
    if compat.raised_in_flink(failure.exc_traceback):
        _log.info("a thread of Flink's ended (%s)", failure.exc_type.__name__)
    else:
        threading.__excepthook__(failure)
