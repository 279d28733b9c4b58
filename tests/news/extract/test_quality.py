import gzip
import json

import pytest

from tests.news.rounds import ORIGIN, read, run
from tests.support.shared import shared
from tests.support.testweb import newssite

RULES = "follow: /list/\narticles: '/news/\\d+\\.html'\nfields: {title: h1, text: div.story}"


def article_of(folder, name):
    page = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
    return read(page, url=f"{ORIGIN}/page", seed=True).article


def test_text_of_real_articles_scores_at_least_096(score):
    folder = shared("conformance/articles")
    labels = json.loads((folder / "ground-truth.json").read_text())
    truth = {name: label["articleBody"] for name, label in labels.items()}
    texts = {name: getattr(article_of(folder, name), "text", None) for name in truth}
    assert score(truth, texts)[2] >= 0.96


def test_titles_and_times_of_real_chinese_articles():
    folder = shared("conformance/articles-zh")
    titles = times = 0
    for name, label in json.loads((folder / "expected.json").read_text()).items():
        article = article_of(folder, name)
        titles += article.title == label["title"]
        accepted = (label["published"][:16], label.get("published_alt", "")[:16])
        times += bool(article.published) and article.published.isoformat()[:16] in accepted
    assert titles >= 14 and times >= 14


@pytest.mark.parametrize("rules", [RULES, "", None], ids=["rules", "start only", "plain crawl"])
def test_generated_site_gives_exactly_its_articles(store, rules):
    site = newssite.Site(articles=89, hub_links=0, offsite="http://other.test")
    pages = {path: site.body(7, path, gzip=False) for path in site.paths}
    result = run(pages, store, rules)
    assert sorted(path for path in result.fetched if "/private/" not in path) == sorted(site.paths)
    found = {
        article.url: {
            "title": article.title,
            "published": article.published.isoformat(),
            "source": article.source,
            "text": article.text,
        }
        for article in result.articles
    }
    assert found == {ORIGIN + newssite.article_path(n): newssite.article(7, n) for n in range(89)}
