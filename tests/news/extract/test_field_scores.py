"""Fields of real pages. With `-s` this prints the scores."""

import gzip
import json
from datetime import UTC, datetime
from hashlib import sha1

import pytest

from streamspider.news.extract.dates import Clock
from streamspider.news.extract.metadata import Metadata
from streamspider.parse.html import parse_html
from tests.support.shared import shared

LEAST = {"title": 0.83, "author": 0.9, "day": 0.95, "minute": 0.95}


@pytest.mark.parametrize("set_aside", [False, True], ids=["tuned on", "set aside"])
def test_fields_of_news_from_many_countries(set_aside, monkeypatch):
    folder = shared("conformance/news-world")
    monkeypatch.syspath_prepend(folder.parent)
    from score_fields import judge

    truth, found = {}, {}
    for name, label in json.loads((folder / "ground-truth.json").read_text()).items():
        path = folder / "html" / f"{name}.html.gz"
        if (int(sha1(path.name.encode()).hexdigest(), 16) % 3 == 0) == set_aside:
            document = parse_html(gzip.decompress(path.read_bytes()), "text/html; charset=utf-8")
            page = Metadata(document, label["url"], Clock(datetime.now(UTC)))
            published = page.published and page.published.when.isoformat()
            truth[name] = label
            found[name] = {"title": page.title, "author": page.author, "published": published}
    scores = {field: (sum(one.values()), len(one)) for field, one in judge(truth, found).items()}
    print(scores)
    assert [field for field, (right, of) in scores.items() if right < LEAST[field] * of] == []
