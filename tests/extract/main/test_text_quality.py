"""`python -m benchmarks.text_quality` prints these scores, with the held-out pages apart."""

import pytest

from tests.support.labelled import extracted_text, f1, labelled_pages


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("news-world", 0.975),
        ("articles", 0.975),
        ("news-en", 0.965),
        ("news-zh", 0.94),
        ("pages-mixed", 0.79),
    ],
)
def test_the_text_of_real_pages_keeps_its_score(name, least):
    pages = list(labelled_pages(name))
    labels = {page: label for page, label, _, _ in pages}
    assert f1(labels, {page: extracted_text(name, body) for page, _, body, _ in pages}) >= least
