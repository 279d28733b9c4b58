"""Real pages with their labelled text, and the score of what is extracted from them."""

import gzip
import hashlib
import importlib
import json
import sys

from streamspider.extract.main import main_content
from streamspider.parse.html import parse_html
from tests.news.rounds import ORIGIN, read
from tests.support.shared import shared

NEWS_SETS = ("news-world", "articles", "news-en", "news-zh")
MIXED_SET = "pages-mixed"


def labelled_pages(name):
    """Each page's id, label and bytes, and whether it is in the third that no tuning may see."""
    folder = shared(f"conformance/{name}")
    for page, label in json.loads((folder / "ground-truth.json").read_text()).items():
        path = folder / "html" / f"{page}.html.gz"
        held_out = int(hashlib.sha1(path.name.encode()).hexdigest(), 16) % 3 == 0
        # The pages are UTF-8, whatever they declare.
        yield page, label, b"\xef\xbb\xbf" + gzip.decompress(path.read_bytes()), held_out


def extracted_text(name, body):
    """As the built-in spider for that set stores it. A page that it refuses has none."""
    if name == MIXED_SET:
        return main_content(parse_html(body, "text/html"), ORIGIN, story=False).text
    return getattr(read(body, url=f"{ORIGIN}/page", seed=True).article, "text", "")


def f1(labels, texts):
    folder = str(shared("conformance"))
    if folder not in sys.path:
        sys.path.append(folder)
    score_text = importlib.import_module("score_fields").score_text
    return score_text(labels, {page: {"text": texts[page]} for page in labels})[2]
