"""uv run python -m benchmarks.text_quality

Scores the text of the labelled pages. A third of each set is held out: tune on the rest alone.
"""

from __future__ import annotations

import trafilatura

from tests.support.labelled import MIXED_SET, NEWS_SETS, extracted_text, f1, labelled_pages

_LOST, _RIGHT = 0.5, 0.9


def main() -> None:
    print(f"| Set | Part | Pages | F1 | Under {_LOST} | Of those, right by trafilatura |")
    print("|---|---|---|---|---|---|")
    for name in (*NEWS_SETS, MIXED_SET):
        pages = list(labelled_pages(name))
        texts = {page: extracted_text(name, body) for page, _, body, _ in pages}
        for part, wanted in ("tuning", False), ("held out", True):
            labels = {page: label for page, label, _, held_out in pages if held_out == wanted}
            lost = [
                f1({page: label}, {page: trafilatura.extract(body, include_comments=False)})
                for page, label, body, _ in pages
                if page in labels and f1({page: label}, texts) < _LOST
            ]
            cells = name, part, len(labels), f"{f1(labels, texts):.3f}", len(lost)
            print("|", *(f"{cell} |" for cell in cells), sum(one >= _RIGHT for one in lost), "|")


if __name__ == "__main__":
    main()
