import pytest

from tests.news.rounds import read, story

RULES = "articles: /news/\ntimezone: Asia/Shanghai\n"


@pytest.mark.parametrize(
    ("byline", "published"),
    [
        ("Updated 6 March 2024; Published 5 March 2024", "2024-03-05T00:00"),
        ("Published 5 March 2024; Updated 6 March 2024 10:00", "2024-03-05T00:00"),
        ("更新时间：2024-03-05 18:00 发布时间：2024-03-05 09:00", "2024-03-05T09:00"),
        ("二〇二四年三月五日", "2024-03-05T00:00"),
        ("二○二三年十二月三十一日 20:15", "2023-12-31T20:15"),
        ("二零二四年十月二十日", "2024-10-20T00:00"),
    ],
)
def test_the_byline_gives_the_first_publication(byline, published):
    article = read(story("one", byline=f"<div>{byline}</div>"), RULES).article
    assert article.published.isoformat() == f"{published}:00+08:00"
    assert article.published_raw in byline


@pytest.mark.parametrize(
    ("field", "shown", "value"),
    [
        ("source", "来源：江城日报", "江城日报"),
        ("source", "文章来源: 新华社", "新华社"),
        ("source", "Source: Reuters", "Reuters"),
        ("source", "Sourcebook", "Sourcebook"),
        ("author", "作者：王明", "王明"),
        ("author", "By Jane Doe", "Jane Doe"),
        ("author", "Byron Smith", "Byron Smith"),
    ],
)
def test_a_rule_gives_the_name_without_its_label(field, shown, value):
    page = story("one", byline=f"<span class=who>{shown}</span>")
    assert getattr(read(page, RULES + f"fields: {{{field}: span.who}}").article, field) == value


def test_the_byline_is_read_below_the_headline_that_the_rule_names():
    page = "<title>News</title><b class=top>Bridge reopens</b><i>2024-03-05 09:00</i><p>It did.</p>"
    article = read(page, RULES + "fields: {title: b.top, text: p}").article
    assert article.published.isoformat() == "2024-03-05T09:00:00+08:00"
