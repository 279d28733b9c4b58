"""A program: reads a PDF from its input, and writes each page's text as JSON.

Its arguments are its limits: CPU seconds, bytes of memory, and characters.
"""

from __future__ import annotations

import json
import resource
import sys
import time
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

_STAMP = 40  # a scanner's own line, or a page number, has fewer characters


def read(body: bytes, seconds: float, room: int) -> dict[str, Any]:
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        return {"error": "locked" if locked else "broken"}
    found: dict[str, Any] = {"pages": [], "scanned": [], "broken": [], "stopped": False}
    found["count"], found["title"] = len(document), ""
    with suppress(UnicodeError):
        found["title"] = document.get_metadata_value("Title")[:1000]
    for number in range(1, len(document) + 1):
        if time.process_time() > seconds:
            return found | {"stopped": True}
        text = ""
        try:
            with closing(document[number - 1]) as page:
                text = page.get_textpage().get_text_range()
                if _is_picture(page, text.strip()):
                    found["scanned"].append(number)
        except pypdfium2.PdfiumError:
            found["broken"].append(number)
        found["pages"].append(text[:room])
        if (room := room - len(text) - 1) < 0:
            return found | {"stopped": True}
    return found


def _is_picture(page: Any, text: str) -> bool:
    if not text:
        return bool(raw.FPDFPage_CountObjects(page))  # a blank page loses nothing
    if len(text) >= _STAMP:
        return False
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return any((x2 - x1) * (y2 - y1) > width * height / 2 for x1, y1, x2, y2 in boxes)


def main() -> None:
    seconds, memory, characters = map(int, sys.argv[1:])
    limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # already lower, or not kept by this system
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))
    # It stops early enough to hand over what it has.
    json.dump(read(sys.stdin.buffer.read(), 0.75 * seconds, characters), sys.stdout)


if __name__ == "__main__":
    main()
