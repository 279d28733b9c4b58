import zlib

import pytest

from streamspider.errors import PageError
from streamspider.extract.page import content_of_file
from streamspider.extract.pdf import reading
from tests.support.pdfs import PICTURE, locked, pdf, words

PAGE = words("Annual report", "# 1 in *sales* <b>")


def read(body, content_type="application/pdf"):
    return content_of_file(body, content_type, "http://a.test/report")


def test_pages_give_their_lines_as_text():
    content = read(pdf(PAGE, b"", words("The end"), title="Report 2025"))
    assert (content.title, content.warning) == ("Report 2025", None)
    assert content.text == "Annual report\n# 1 in *sales* <b>\n\nThe end"
    assert content.markdown == "Annual report  \n\\# 1 in \\*sales\\* \\<b>\n\nThe end"


def test_an_empty_password_is_no_lock():
    assert read(locked(pdf(PAGE), "")).title == "Annual report"


def test_scanned_pages_among_others_are_named():
    content = read(pdf(PAGE, PICTURE, PAGE, PICTURE, PICTURE + b" " + words("5")))
    assert content.warning == "no text on the PDF's pages 2, 4-5: scanned, or only pictures"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf(PICTURE, PICTURE), "is scanned"),
        (pdf(PICTURE + b" " + words("Scanned with an app")), "is scanned"),
        (locked(pdf(PAGE), "secret"), "is locked"),
        (pdf(PAGE)[:200], "is broken"),
        (b"", "is broken"),
        (pdf(b""), "is blank"),
    ],
    ids=["scanned", "stamped", "locked", "cut short", "empty", "blank"],
)
def test_one_that_gives_no_text_says_why(body, reason):
    with pytest.raises(PageError, match=f"the PDF {reason}"):
        read(body)


def test_text_that_quotes_the_signature_is_text():
    assert read(b"It starts with %PDF-1.4", "text/plain").text == "It starts with %PDF-1.4"


def test_a_long_one_says_where_it_stops(monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 50)
    assert read(pdf(PAGE, PAGE, PAGE)).warning == "the PDF is too long: read up to page 2 of 3"


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(reading, "MAX_MEMORY", 200 * 2**20)
    with pytest.raises(PageError, match="more than 200 MB"):
        read(pdf(zlib.compress(words("x") * 2_000_000), packed=True))


def test_time_is_bounded(monkeypatch):
    monkeypatch.setattr(reading, "MAX_CPU_SECONDS", 1)
    with pytest.raises(PageError, match="more than 1 s"):
        read(pdf(zlib.compress(b"q Q " * 40_000_000, 1), packed=True))
