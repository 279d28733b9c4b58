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


def linked(script):
    return f'<script type="application/ld+json">{script}</script>'


def article_with(head="", byline="", language="en"):
    page = story("one", head, byline).replace("lang=en", f"lang={language}")
    return read(page, "articles: /news/").article


NAIVE = '<meta property="article:published_time" content="2024-03-05T10:00:19">'
UPDATE = '<time itemprop="dateModified" datetime="2024-03-26T19:20+01:00">{}</time>'
DATED = '{"@type": "NewsArticle", "datePublished": "%s",}'


@pytest.mark.parametrize(
    ("head", "byline", "published"),
    [
        (NAIVE + linked(DATED % "2024-03-05T10:00:19Z"), "", "2024-03-05T10:00:19+00:00"),
        (NAIVE + linked(DATED % "2024-03-05T11:07:00Z"), "", "2024-03-05T10:00:19"),
        (NAIVE, '<time datetime="2024-03-05T10:00-05:00">x</time>', "2024-03-05T10:00:00-05:00"),
        (linked(f"//<![CDATA[\n{DATED % '2024-03-05'}\n//]]>"), "", "2024-03-05T00:00:00"),
        (
            "",
            UPDATE.format("25/03/2024 01:57 | Actualizado a 26/03/2024 19:20"),
            "2024-03-25T01:57:00",
        ),
        ("", UPDATE.format("") + "Publié le 25 mars 2024", "2024-03-25T00:00:00"),
        ("", UPDATE.format("26 March"), "2024-03-26T19:20:00+01:00"),
        ("", "<pre><span>drwxr-xr-x 19 me 4096 Feb 18 18:51 src</span></pre>", None),
    ],
)
def test_the_time_is_the_first_publications_with_its_zone(head, byline, published):
    found = article_with(head, byline).published
    assert (found and found.isoformat()) == published


@pytest.mark.parametrize(
    ("language", "written", "published"),
    [
        ("th", "5 มีนาคม 2567", "2024-03-05T00:00"),
        ("en", "5 มีนาคม 2567", "2024-03-05T00:00"),
        ("th", "5 มี.ค. 67 เวลา 14.30", "2024-03-05T14:30"),
        ("th", "05/03/2567", "2024-03-05T00:00"),
        ("ru", "5 марта 2024 г., 10:15", "2024-03-05T10:15"),
        ("pl", "5 listopada 2024", "2024-11-05T00:00"),
        ("hr", "5. listopada 2024", "2024-10-05T00:00"),
        ("en", "5 listopada 2024", None),
        ("tr", "5 MAYIS 2024", "2024-05-05T00:00"),
        ("hu", "2024. március 5. 10:15", "2024-03-05T10:15"),
        ("fi", "5. maaliskuuta 2024 klo 10.15", "2024-03-05T10:15"),
        ("vi", "5 tháng 3, 2024", "2024-03-05T00:00"),
        ("ar", "٥ آذار ٢٠٢٤", "2024-03-05T00:00"),
        ("hi", "मार्च 5, 2024", "2024-03-05T00:00"),
        ("cs", "5. 3. 2024", "2024-03-05T00:00"),
        ("xx", "5 votes 2024", None),
    ],
)
def test_months_are_read_in_any_language(language, written, published):
    article = article_with(byline=f"<div>{written}</div>", language=language)
    assert (article.published and article.published.isoformat()[:16]) == published
    assert article.published_raw == (published and written)


SITE = '<meta property="og:site_name" content="The Daily"><meta name=author content="The Daily">'
GRAPH = """{"@graph": [{"@type": "Article", "author": [{"@id": "#one"}]},
    {"@type": "Person", "@id": "#one", "name": "Jane Doe"}]}"""


@pytest.mark.parametrize(
    ("head", "byline", "author"),
    [
        (linked(GRAPH), "", "Jane Doe"),
        (
            "",
            "<p class=byline>5 March 2024 by Jane Doe <a href=/m>Email the author</a>",
            "Jane Doe",
        ),
        ("", "<p class=byline>By Jane Doe March 5, 2024", "Jane Doe"),
        ("", "<p class=byline>By Jane Doe, Senior Reporter | Follow", "Jane Doe"),
        (
            "",
            "<p class=byline>By <b>Jo Li</b> and <b>Ann de Wit</b> <b>Rome</b>",
            "Jo Li, Ann de Wit",
        ),
        ("", "<p class=byline>5 March 2024", None),
        ("", "<p>责任编辑：王明", None),
        (SITE, '<p>von <a href="/autoren/jo">Dr. Jo Li</a>', "Dr. Jo Li"),
        (SITE, "<figure><span class=author>Jo Li</span></figure>", "The Daily"),
    ],
)
def test_the_author_is_the_names_alone(head, byline, author):
    assert article_with(head, byline).author == author


@pytest.mark.parametrize(
    ("byline", "source"),
    [
        ("<p>Source: Reuters", "Reuters"),
        ("<p>5 March 2024 | Source: <a href=/ap>The Associated Press</a>", "The Associated Press"),
        ("<p>Image source: Getty", "The Daily"),
        ("<figure><figcaption>Source: Getty</figcaption></figure>", "The Daily"),
    ],
)
def test_a_source_that_readers_see_wins_over_the_sites_name(byline, source):
    assert article_with(SITE, byline).source == source


@pytest.mark.parametrize(
    ("heading", "stated", "title"),
    [
        ("<span>Town<i>:</i></span> <span>Bridge reopens</span>", "Bridge reopens", None),
        ("<span class=kicker>Town</span>Bridge reopens", "A bridge is open", "Bridge reopens"),
        ("<span>Town</span><span>Bridge reopens</span>", "Town: Bridge reopens", None),
        ("<em>Dune</em> Opens in Town", "Dune Opens in Town", None),
    ],
)
def test_a_kicker_is_not_glued_to_the_headline(heading, stated, title):
    page = story("one", f'<meta property="og:title" content="{stated}">')
    page = page.replace("<h1>Report on one", f"<h1>{heading}")
    assert read(page, RULES).article.title == (title or stated)


@pytest.mark.parametrize(
    ("head", "paywalled"),
    [
        ("", False),
        (linked('{"@type": "NewsArticle", "isAccessibleForFree": true}'), False),
        (linked('{"@type": "NewsArticle", "isAccessibleForFree": false}'), True),
        (linked('{"@type": "WebPage", "hasPart": {"isAccessibleForFree": "False"}}'), True),
        ('<meta property="article:content_tier" content="locked">', True),
    ],
)
def test_a_paywall_is_noted_and_drops_nothing(head, paywalled):
    article = article_with(head)
    assert (article.paywalled, article.text) == (paywalled, article_with().text)
