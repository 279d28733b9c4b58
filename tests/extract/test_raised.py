import pytest
import turbohtml

from streamspider.extract.page import content_of_html
from tests.news.rounds import read, story

MATH = "<math><msup><mn>10</mn><mn>3</mn></msup><mo>+</mo>{}</math>"
FRACTION = "<mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mn>2</mn></mrow></mfrac>"
# The markup, its text, and its Markdown if that is not the markup itself.
CASES = [
    ("10<sup>3</sup> or 10<sup>−3</sup>", "10³ or 10⁻³", None),
    ("H<sub>2</sub>O and <sup>14</sup>C", "H₂O and ¹⁴C", None),
    ("1<sup>1</sup>/<sub>2</sub>", "1¹/₂", None),
    ("10<sup>a/2</sup>, e<sup>x</sup>, V<sub>max</sub>", "10^(a/2), e^x, V_max", None),
    ("2<sup>2<sup>k</sup></sup>", "2^(2^k)", None),
    ("1<sup>st</sup>, XIX<sup>e</sup>, Mug<sup>®</sup>", "1st, XIXe, Mug®", None),
    ("in 2019<sup>4,5</sup>", "in 2019⁴,⁵", None),
    ("2019<sup><a href=#n>4</a></sup>", "2019⁴", "2019<sup>[4](http://news.test/news/1.html#n)</sup>"),
    ("in 2019<sup>[4]</sup>", "in 2019[4]", r"in 2019<sup>\[4\]</sup>"),
    ("<sup>$</sup>19<sup>99</sup> or $19<sup>.99</sup>", "$19⁹⁹ or $19.99", None),
    ("$19<span class=price-cents>99</span>", "$19⁹⁹", "$19<sup>99</sup>"),
    ("$19.<span class=price-cents>99</span>", "$19.99", "$19.99"),
    ("1<span class=recent>9</span>", "19", "19"),
    ('10<span style="vertical-align: super">3</span>', "10³", "10<sup>3</sup>"),
    ("<code>2<sup>31</sup></code>", "2³¹", "`2³¹`"),
    (MATH.format(FRACTION), "10³+1/(a+2)", "10<sup>3</sup>+1/(a+2)"),
]  # fmt: skip


def content(html):
    return content_of_html(turbohtml.parse(html), "http://news.test/news/1.html")


@pytest.mark.parametrize(("html", "text", "markdown"), CASES)
def test_raised_text_does_not_run_into_the_line(html, text, markdown):
    page = story("the bridge").replace("Part 2.", f"Take {html} here.")
    for found in content(page), read(page).article:
        assert f"Take {text} here." in found.text
        assert f"Take {markdown or html} here." in found.markdown


def test_nor_in_code_blocks_repeated_cells_and_data():
    found = content(
        "<h1>10<sup>3</sup></h1><pre>2<sup>31</sup></pre>"
        "<table><tr><th>a<th>b<tr><td rowspan=2>10<sup>6</sup><td>c<tr><td>d</table>"
        "<p itemscope><span itemprop=price>19<sup>99</sup></span>"
    )
    assert "```\n2³¹\n```" in found.markdown
    assert "| 10<sup>6</sup> | c |\n| 10⁶ | d |" in found.markdown
    assert (found.title, found.data["microdata"]) == ("10³", [{"price": "19⁹⁹"}])


def test_nor_in_a_headline_or_a_rules_field():
    page = story("10<sup>3</sup> bridges", tail="<b id=area>5 m<sup>2</sup></b>")
    assert read(page).article.title == "Report on 10³ bridges"
    article = read(page, "fields:\n  title: h1\n  area: '#area'").article
    assert (article.title, article.extra) == ("Report on 10³ bridges", {"area": "5 m²"})


def test_a_page_with_very_many_has_small_digits_in_its_markdown_too():
    assert content("<p>" + "2<sup>3</sup> " * 3001).markdown.split() == ["2³"] * 3001
