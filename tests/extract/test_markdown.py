import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from streamspider.extract.markdown import fenced, paragraphs, to_markdown

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TWO = "| --- | --- |"


def markdown(html):
    return to_markdown(turbohtml.parse(html).select_one("body"), "http://a.test/docs/")


CASES = {
    "permalink": (
        '<h2>Use<a href="#use">¶</a></h2><a href="#s">§ 5</a>',
        "## Use\n\n[§ 5](http://a.test/docs/#s)",
    ),
    "heading as its own permalink": (
        '<h2><a href="#a">A</a></h2><h2><a class=anchor href="#/b?id=b">B</a></h2>'
        '<h2><a href="#/posts/c">C</a></h2>',
        "## A\n\n## B\n\n## [C](http://a.test/docs/#/posts/c)",
    ),
    "nested list": ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
    "definitions": ("<dl><dt>a<dt><b>b</b><dd>c</dl>", "**a**\n\n**b**\n\nc"),
    "signature": ("<dl><dt class=sig>f(<em>*a</em>)<dd>c</dl>", "**`f(*a)`**\n\nc"),
    "language above": (
        "<div class=highlight-python><div><pre>if a:\n    b</pre></div></div>",
        "```python\nif a:\n    b\n```",
    ),
    "lines as blocks": (
        "<pre data-lang=js><div>a</div><div>  b<br></div></pre>",
        "```js\na\n  b\n```",
    ),
    "line numbers": (
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\n b</pre></table>"
        "<pre><span class=ln>1</span>c</pre>",
        "```\na\n b\n```\n\n```\nc\n```",
    ),
    "spans": (
        "<table><caption>T</caption><tr><th colspan=2>h<tr><td rowspan=2>a<td>b<tr><td>c|d</table>",
        f"T\n\n| h |  |\n{TWO}\n| a | b |\n| a | c\\|d |",
    ),
    "no header": ("<table><tr><td>a<td>b<tr><td>c</table>", f"|  |  |\n{TWO}\n| a | b |\n| c |  |"),
    "blocks in cells": (
        "<table><tr><th>a<th>b<tr><td><p>c<p>d<ol><li><p>e</ol><td><pre>f |\n  `g`</pre></table>",
        f"| a | b |\n{TWO}\n| c<br>d<br>1. e | `f \\|`<br>``   `g` `` |",
    ),
    "layout": (
        "<table><tr><td><h1>a</h1><td><table><tr><th>b<th>c</table></table>",
        f"# a\n\n| b | c |\n{TWO}",
    ),
    "links": (
        '<a href="../x" title=t>a</a> <a href="javascript:b()">b</a> <code><a href=c>c</a></code>',
        "[a](http://a.test/x) b [`c`](http://a.test/docs/c)",
    ),
    "one column": ("<table><tr><th>a<tr><td><p>b<p>c</table>", "| a |\n| --- |\n| b<br>c |"),
    "anchors": ("<h2>1.&nbsp;a</h2><a id=b></a><p>c", "## 1. a\n\nc"),
    "card": ("<a href=/p><h3>a</h3><p>b</p></a>", "### [a](http://a.test/p)\n\nb"),
    "images": (
        '<img src="data:," data-src=i.png alt=a> <img src="data:image/png;base64,AA" alt=b>',
        "![a](http://a.test/docs/i.png) b",
    ),
    "powers": ("2<sup>31</sup> <math alttext='x^2'><mi>x</mi></math>", "2<sup>31</sup> `x^2`"),
}


@pytest.mark.parametrize(("html", "expected"), CASES.values(), ids=CASES)
def test_the_markdown_of(html, expected):
    assert markdown(html) == expected


def test_huge_spans_lose_no_cell_and_add_little():
    text = markdown("<table><tr><th>h<th>i" + "<tr><td colspan=1000 rowspan=0>x<td>y" * 2000)
    assert text.count("x") == text.count("y") == 2000
    assert len(text) < 50_000


PIECES = [*"*_`[]()<>#|\\!&~-+=.:1a ", "<b>", "&amp;", "```", "1. ", "http://a.test"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_text_stays_text(text):
    written = [paragraphs([f"{text}\n{text}"]), fenced(f"{text}\n{text}")]
    for html in "<h2>a</h2><ul><li><i></i></ul>", "<table><tr><th>a<th></table>":
        root = turbohtml.parse(html).select_one("body")
        first, *_, last = root.select("h2, li, th")
        first.set_text(text)
        last.set_text(text)
        written.append(to_markdown(root, "http://a.test/"))
    for one in written:
        shown = turbohtml.parse(READER.render(one)).select_one("body")
        assert shown.text.split() == text.split() * 2
