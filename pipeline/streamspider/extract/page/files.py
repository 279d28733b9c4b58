"""The content of files that are not HTML: PDFs, Markdown and plain text."""

from __future__ import annotations

import re

from streamspider.errors import PageError
from streamspider.extract.markdown import fenced, paragraphs
from streamspider.extract.page.content import Content
from streamspider.extract.page.language import language_of
from streamspider.extract.pdf import is_pdf, read_pdf
from streamspider.parse.html import decode_text

PDF_TYPES = ("application/pdf", "application/x-pdf", "application/acrobat")

_MARKDOWN_TYPES = ("text/markdown", "text/x-markdown", "text/x-web-markdown")
_TEXT_TYPES = (*_MARKDOWN_TYPES, "text/plain", "text/x-rst", "text/prs.fallenstein.rst")
_UNTYPED = re.compile(r"[^/]*|.*/(x-)?(octet-stream|download|force-download|unknown)")
_MARKDOWN_PATH = re.compile(r"\.(md|markdown)($|\?)", re.IGNORECASE)
_TEXT_PATH = re.compile(r"\.(md|markdown|txt|rst)($|\?)", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---(?:\n|$)", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title:(.+)", re.MULTILINE)
_HEADING = re.compile(r"^# (.+)|^(\S.*)\n===+$", re.MULTILINE)


def is_readable(url: str, start: bytes) -> bool:
    """Whether a file of no stated type is worth downloading, given its first kilobyte."""
    return b"%PDF-" in start or _TEXT_PATH.search(url) is not None


def content_of_file(body: bytes, content_type: str, url: str) -> Content | None:
    """None for a file that is not for reading, such as a style sheet."""
    media_type = re.split("[;,]", content_type[:200])[0].strip(' \t"').lower()
    if is_pdf(body):
        pdf = read_pdf(body)
        text = "\n\n".join(filter(None, pdf.pages))
        title = pdf.title or text[:200].partition("\n")[0].strip()
        markdown = paragraphs(pdf.pages)
        return Content(url, title, text, markdown, language_of(text), warning=pdf.warning)
    if media_type in PDF_TYPES:
        raise PageError("the PDF is broken: what the server sent does not begin as a PDF does")
    if media_type in _TEXT_TYPES or (_UNTYPED.fullmatch(media_type) and _TEXT_PATH.search(url)):
        text = decode_text(body, content_type).replace("\r\n", "\n").strip("\n")
        if "\0" in text[:4096]:  # some servers call every unknown file text
            return None
        if media_type in _MARKDOWN_TYPES or _MARKDOWN_PATH.search(url):
            return Content(url, _markdown_title(text[:8192]), text, text, language_of(text))
        return Content(url, None, text, fenced(text), language_of(text))
    return None


def _markdown_title(start: str) -> str | None:
    front = _FRONT_MATTER.match(start)
    if front and (named := _TITLE_FIELD.search(front[1])):
        return named[1].strip(" \t\"'") or None
    heading = _HEADING.search(start.partition("```")[0], front.end() if front else 0)
    return (heading[1] or heading[2]).strip() if heading else None
