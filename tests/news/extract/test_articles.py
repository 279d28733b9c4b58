import subprocess
import sys

import pytest

from tests.news.rounds import ORIGIN, links, read, story

ARTICLES = "articles: /news/\n"
SENTENCE = "市政府今天宣布，新的跨江大桥将在年底通车，沿线居民的出行时间可以缩短一半以上。"


def chinese(byline="2024年03月05日 20:15 来源：新华社 作者：李明", head=""):
    menu = "".join(f"<a href=/c{n}>频道{n}</a>" for n in range(20))
    more = "".join(f"<li><a href=/{n}>另一条新闻的标题，很长很长{n}</a>" for n in range(8))
    return (
        f"<html lang=en><title>跨江大桥年底通车_新闻中心_晨报网</title>{head}<div>{menu}</div>"
        f"<div class=l><div class=bt>跨江大桥年底通车</div><div>{byline}</div>"
        f"<div class=zw>{f'<p>{SENTENCE}</p>' * 4}</div><ul>{more}</ul></div>"
        "<div class=db>本网站所刊登的各种新闻、信息，均为晨报网版权所有，未经授权，禁止使用。</div>"
    )


def test_a_chinese_page_needs_no_rules():
    article = read(chinese()).article
    assert (article.title, article.text) == ("跨江大桥年底通车", "\n".join([SENTENCE] * 4))
    assert (article.source, article.author, article.language) == ("新华社", "李明", "zh")
    assert article.published.isoformat() == "2024-03-05T20:15:00"
    assert article.published_raw == "2024年03月05日 20:15"


def test_a_western_page_needs_no_rules():
    data = """{"@graph": [{"@type": "NewsArticle", "datePublished": "2024-03-05T07:30:00-05:00",
        "author": [{"name": "A. Writer"}], "publisher": {"name": "The Daily"}}]}"""
    article = read(story("one", f'<script type="application/ld+json">{data}</script>')).article
    assert (article.title, article.source) == ("Report on one", "The Daily")
    assert (article.author, article.language) == ("A. Writer", "en")
    assert article.published.isoformat() == "2024-03-05T07:30:00-05:00"
    assert article.text.startswith("Part 0.") and article.text.count("\n") == 4


def test_a_time_without_a_zone_takes_the_sites_or_none():
    page = chinese("", '<meta property="article:published_time" content="2024-03-05 07:30:00">')
    assert read(page).article.published.tzinfo is None
    article = read(page, ARTICLES + "timezone: '+08:00'").article
    assert article.published.isoformat() == "2024-03-05T07:30:00+08:00"
    assert article.published_raw == "2024-03-05 07:30:00"


def test_an_unknown_date_is_null_whatever_dates_the_story_tells_of():
    article = read(story("5 March 2020"), ARTICLES).article
    assert (article.published, article.published_raw) == (None, None)


def test_fields_take_css_xpath_attributes_patterns_and_alternatives():
    byline = '<span class=by data-at="1709641800">From: Wire Service | 3 min</span><i>sport</i>'
    rules = """fields:
      title: [h6, //h1/text()]
      published: {css: span.by, attr: data-at}
      source: {xpath: "//span[@class='by']", regex: 'From: (.+) \\|'}
      section: i::text
      stamp: span.by::attr(data-at)
      absent: blink
    """
    harvest = read(story("one", byline=byline), ARTICLES + rules)
    article = harvest.article
    assert (article.title, article.source) == ("Report on one", "Wire Service")
    assert article.published.isoformat() == "2024-03-05T12:30:00+00:00"
    assert article.extra == {"section": "sport", "stamp": "1709641800", "absent": None}
    assert harvest.counts["rule_hit:title"] == harvest.counts["rule_miss:absent"] == 1


def test_a_rule_that_finds_nothing_falls_back_to_automatic_extraction():
    article = read(story("one"), ARTICLES + "fields: {title: h6, text: div.gone}").article
    assert article.title == "Report on one" and article.text.count("\n") == 4


def test_clean_html_has_no_scripts_adverts_or_stray_tags():
    page = """<h1>T</h1><div class=story style="color:red"><p onclick="x()">One\0 <font>two</font>
        <a href="javascript:x()">three</a> <a href="../b">four</a></p><script>evil()</script>
        <div class=promo>Buy</div><iframe src=/ad></iframe>
        <img data-src=/i.png onerror=x()><p></p>"""
    article = read(page, ARTICLES + "fields: {text: div.story}\nremove: .promo").article
    assert article.text == "One two three four"
    assert article.markdown == f"One two three [four]({ORIGIN}/b)\n\n![]({ORIGIN}/i.png)"
    assert " ".join(article.html.split()) == (
        f'<div><p>One two <a>three</a> <a href="{ORIGIN}/b">four</a></p> '
        f'<img src="{ORIGIN}/i.png"></div>'
    )


@pytest.mark.parametrize(
    ("head", "picture"),
    [
        ('<base href="http://cdn.test/a/">', "http://cdn.test/a/i.png"),
        ('<template><base href="http://cdn.test/a/"></template>', f"{ORIGIN}/news/i.png"),
        ('<template><base href="/a/"></template><base href="/b/">', f"{ORIGIN}/b/i.png"),
        ('<base href="ftp://cdn.test/a/">', f"{ORIGIN}/news/i.png"),
        ('<base href="javascript:void(0)">', f"{ORIGIN}/news/i.png"),
    ],
)
@pytest.mark.parametrize("rules", [None, ARTICLES + "fields: {text: div.story}"])
def test_addresses_in_the_text_have_the_base_that_links_have(head, picture, rules):
    page = story("one", head).replace("<p>Part 2", "<img src=i.png><p>Part 2")
    assert f'<img src="{picture}">' in read(page, rules).article.html


def test_pictures_between_paragraphs_are_kept():
    page = story("one").replace("<p>Part 2", "<figure><img src=/i.png></figure><p>Part 2")
    assert f'<img src="{ORIGIN}/i.png"><p>Part 2' in read(page).article.html


@pytest.mark.parametrize(
    ("canonical", "kept"),
    [("/news/99.html", True), ("/", False), ("/news/", False), ("/world", False)],
)
def test_a_canonical_link_counts_unless_it_names_a_section(canonical, kept):
    article = read(story("one", f"<link rel=canonical href={canonical}>")).article
    assert article.canonical_url == (ORIGIN + canonical if kept else None)


def teasers(count, head=""):
    teaser = "A summary of the story, long enough to pass for a paragraph of an article. " * 3
    cards = (
        f"<article><h2><a href=/news/{n}.html>Headline number {n}</a></h2>"
        f"<time>2024-03-05 10:0{n}</time><p>{teaser}</p></article>"
        for n in range(count)
    )
    return f"<title>World</title>{head}<h1>World</h1>{''.join(cards)}"


@pytest.mark.parametrize("seed", [False, True])
@pytest.mark.parametrize("path", ["/", "/world", "/section/2048.html"])
@pytest.mark.parametrize(
    "page",
    [
        links(*(f"/news/{n}.html" for n in range(30))),
        teasers(8),
        teasers(8, '<meta property="og:type" content="article">'),
        "",
    ],
    ids=["links", "teasers", "teasers that claim to be an article", "empty"],
)
def test_a_list_is_not_an_article(page, path, seed):
    assert read(page, url=ORIGIN + path, seed=seed).article is None


@pytest.mark.parametrize("path", ["/", "/page", "/list/1.html"])
def test_a_seed_with_an_articles_text_is_kept_at_any_address(path):
    assert read(story("one"), url=ORIGIN + path, seed=True).article.title == "Report on one"


def test_an_empty_page_that_refreshes_is_a_redirect():
    harvest = read('<meta http-equiv="refresh" content="0;url=/news/2.html">', ARTICLES)
    assert harvest.refresh_to == f"{ORIGIN}/news/2.html"


def test_rules_that_match_need_no_extractor():
    program = """if True:
        import sys
        from tests.news.rounds import links, read, story
        assert read(story("one"), "articles: /news/\\nfields: {text: div.story}").article
        assert not read(links("/a", "/b")).article
        assert not {"trafilatura", "lxml"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("seed", [False, True])
def test_dated_links_under_an_introduction_are_a_list(seed):
    introduction = "All that happens abroad, told by our own correspondents in forty cities. " * 4
    items = (f"<li>2024-03-{n} <a href=/news/{n}>Headline number {n}</a>" for n in range(10, 20))
    page = f"<title>World</title><h1>World</h1><p>{introduction}</p><ul>{''.join(items)}</ul>"
    assert read(page, url=f"{ORIGIN}/world", seed=seed).article is None


def test_a_page_laid_out_as_a_table_keeps_its_paragraphs():
    figures = "<table><tr><td>桥长<td>1200米<tr><td>造价总计<td>9亿</table>"
    cell = f"<h1>大桥通车</h1><p>{SENTENCE}</p>{figures}{f'<p>{SENTENCE}</p>' * 3}"
    page = f"<title>大桥通车</title><table><tr><td><a href=/>首页</a><td>{cell}</table>"
    lines = read(page, seed=True).article.text.split("\n")
    assert lines == [SENTENCE, "桥长 1200米", "造价总计 9亿", *[SENTENCE] * 3]


@pytest.mark.parametrize("rules", ["", "fields: {text: div.story}"], ids=["automatic", "by rule"])
@pytest.mark.parametrize("tag", ["b", "em", "span", "a href=/x"])
def test_a_space_in_an_element_of_its_own_still_parts_words(rules, tag):
    page = story("one").replace("old bridge", f"old<{tag}> </{tag.split()[0]}>bridge")
    article = read(page, ARTICLES + rules).article
    assert article.text.count("old bridge") == article.html.count("old bridge") == 10


def test_menus_go_and_a_list_in_the_story_stays():
    menu = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(9))
    steps = "".join(f"<li>Step {n} is to read <a href=/{n}>the plan</a> again." for n in range(6))
    page = story("one").replace("<article>", f"<ul>{menu}</ul><div class=post-content>")
    text = read(page.replace("<p>Part 3", f"<ul>{steps}</ul><p>Part 3"), ARTICLES).article.text
    assert "Section" not in text and text.count("is to read the plan again.") == 6


def test_pictures_in_wrappers_are_kept_and_those_around_the_story_are_not():
    page = story("one", byline="<img src=/logo.png>", tail="<img src=/advert.png>")
    page = page.replace("<p>Part 2", "<div><span><img src=/bridge.jpg></span></div><p>Part 2")
    html = read(page, ARTICLES).article.html
    assert html.count("<img") == 1 and f'<img src="{ORIGIN}/bridge.jpg"><p>Part 2' in html


@pytest.mark.parametrize("path", ["/", "/library/json.html", "/tag/tea"])
@pytest.mark.parametrize(
    ("tag", "is_article"), [("article", True), ("div class=body role=main", False)]
)
def test_an_undated_story_or_manual_gets_one_verdict_as_a_seed_and_as_a_link(path, tag, is_article):
    page = story("one").replace("<article>", f"<{tag}>").replace("</article", f"</{tag.split()[0]}")
    for seed in True, False:
        assert bool(read(page, url=ORIGIN + path, seed=seed).article) == is_article


@pytest.mark.parametrize(
    ("mark", "is_article"),
    [
        ("itemprop=articleBody", True),
        ("itemscope itemtype=https://schema.org/NewsArticle", True),
        ("class=article__content", True),
        ("class=history-text", False),
    ],
)
def test_an_undated_page_may_name_its_story(mark, is_article):
    page = story("one").replace("article>", "section>").replace("class=story", mark)
    assert bool(read(page, url=f"{ORIGIN}/page").article) == is_article
