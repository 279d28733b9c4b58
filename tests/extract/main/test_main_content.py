import pytest

from streamspider.extract.main import main_content
from streamspider.parse.html import parse_html

SENTENCE = "The council met and agreed, after a long debate, to mend the old bridge by the mill."
FRAME = (
    "<header><a href=/>Home</a></header><div class=navheader><a href=p>Prev</a></div>"
    "<div class=sidebar><a href=x>Other page</a></div><div id=cookie-bar>We bake.</div>"
)


def test_the_document_is_left_as_it_is():
    page = b"<nav><a href=/>Home</a></nav><main><h1>Title</h1><p>See <a href=b>this</a>.</main>"
    document = parse_html(page, "text/html")
    before = document.html
    content = main_content(document, "http://a.test/a", story=False)
    assert content.text == "Title\nSee this."
    assert content.root.select_one("a").attr("href") == "http://a.test/b"
    assert document.html == before


def text(page):
    return main_content(parse_html(page.encode(), "text/html"), "http://a.test/", story=False).text


@pytest.mark.parametrize("holder", ["main", "div role=main", "div class=x"])
def test_a_manual_keeps_its_code_tables_notes_and_chapters_of_any_name(holder):
    code = "if x:\n    <span class=comment># why</span>\n    y()"
    page = (
        f"{FRAME}<{holder}><h1>Cookies<a class=headerlink href=#c>¶</a></h1><p>{SENTENCE}</p>"
        f"<section id=cookie-menu><h2>Menus</h2><pre>{code}</pre></section>"
        "<div class=sect1 id=related-settings><table><tr><td>a<td>1<tr><td>b<td>2</table></div>"
        "<p class=func_signature>f(x)</p>"
        "<div role=tabpanel hidden>On Windows</div><aside class=footnote>A note</aside>"
        f"<ul><li><a href=a>First chapter</a></ul></{holder.split()[0]}>{FRAME}"
    )
    assert text(page).split("\n") == [
        *("Cookies", SENTENCE, "Menus", "if x:", "    # why", "    y()", "a 1", "b 2"),
        *("f(x)", "On Windows", "A note", "First chapter"),
    ]


@pytest.mark.parametrize("wrapper", ["div", "noscript"])
def test_a_thread_keeps_every_post(wrapper):
    posts = [f"Post {n}. {SENTENCE}" for n in range(12)]
    thread = "".join(
        f"<div class=comment><b>Ann</b><p>{post}</p><div class=share>Share</div></div>"
        for post in posts
    )
    found = text(f"{FRAME}<{wrapper}><h1>Help</h1>{thread}</{wrapper}>")
    assert found.split("\n") == ["Help", *(line for post in posts for line in ("Ann", post))]


def test_a_long_table_keeps_its_title_and_introduction():
    table = "<table>" + f"<tr><td>{SENTENCE}" * 40 + "</table>"
    page = f"<div><div><h2>Columns</h2></div><p>They are:</p><div>{table}</div></div>"
    assert text(FRAME + page).split("\n") == ["Columns", "They are:", *[SENTENCE] * 40]


def test_a_page_of_links_keeps_them():
    names = [f"Chapter {n}" for n in range(30)]
    links = "".join(f"<li><a href=/{name}>{name}</a>" for name in names)
    assert text(f"{FRAME}<h1>Contents</h1><ul>{links}</ul>").split("\n") == ["Contents", *names]


def test_a_product_keeps_its_price_and_description_and_not_its_reviews():
    page = (
        f"<meta property=og:type content=product>{FRAME}<main><h1>Mug</h1>"
        f"<div><span>12</span><span>Euro</span></div><p>{SENTENCE}</p>"
        "<div class=reviews><p>It broke, sadly.</p></div></main>"
    )
    assert text(page).split("\n") == ["Mug", "12 Euro", SENTENCE]


@pytest.mark.parametrize("story", [False, True])
@pytest.mark.parametrize("page", ["", "<frameset></frameset>", "<table><tr><td>", "<h1></h1>"])
def test_a_page_without_text_has_none(page, story):
    document = parse_html(page.encode(), "text/html")
    assert main_content(document, "http://a.test/", story=story).text == ""


@pytest.mark.parametrize("story", [False, True])
@pytest.mark.parametrize(
    ("opening", "piece", "count"),
    [
        ("<pre>", "<span class=k>word</span> <span>x</span>\n", 45_000),
        ("", "<div>word</div>", 100_000),
        ("", "<div class=a><p>One word, and some more to follow it.</p>", 5000),
        ("<table>", "<tr><td colspan=1000>word<td>1", 30_000),
    ],
    ids=["code", "tiny blocks", "deep", "table"],
)
def test_a_huge_page_loses_no_text(opening, piece, count, story):
    page = f"<h1>Title</h1><p>{SENTENCE}</p>{opening}{piece * count}"
    found = main_content(parse_html(page.encode(), "text/html"), "http://a.test/", story=story)
    assert found.text.count("word") == count


def test_a_story_is_found_above_a_huge_thread():
    thread = "<div class=comment><b>Ann</b><p>I agree, on the whole.</p></div>" * 20_000
    page = f"<h1>Title</h1><div><p>{SENTENCE}</p></div><div id=comments>{thread}</div>"
    document = parse_html(page.encode(), "text/html")
    assert main_content(document, "http://a.test/", story=True).text == SENTENCE


@pytest.mark.parametrize(
    "fold",
    [
        "<div class=accordion><button aria-expanded=false>{}</button><div hidden>{}</div></div>",
        '<div><h3>{}</h3><div style="display:none">{}</div></div>',
        "<div><h3><button aria-expanded=false>{}</button></h3><div class=hidden>{}</div></div>",
    ],
)
def test_folded_answers_are_kept_with_their_questions(fold):
    pairs = [(f"Question {n}?", f"Yes, you may return it within {n} months.") for n in range(3)]
    folds = "".join(fold.format(*pair) for pair in pairs)
    document = parse_html(f"<main><h1>Help</h1>{folds}</main>".encode(), "text/html")
    text = main_content(document, "http://a.test/", story=False).text
    assert [line for pair in pairs for line in pair if line not in text] == []


@pytest.mark.parametrize(
    ("part", "kept"),
    [
        ("<form action=/cart><span>£4.00</span><button>Add</button></form>", "£4.00"),
        ("<aside><div>1.200 € a month</div></aside>", "1.200 €"),
        ("<div class=subscription-plan><h2>Pro</h2><p>$9 a month</p></div>", "$9"),
        ("<div class=share-price>123.40</div>", "123.40"),
        ("<div id=pagination><h2>Pagination</h2><p>Pass page=2 for more.</p></div>", "page=2"),
        (
            "<div class=ad-listing><p>A bike in a good state, with two new tyres.</p></div>" * 9,
            "bike",
        ),
    ],
)
def test_content_that_is_named_like_the_frame_is_kept(part, kept):
    others = "<aside><a href=/jug>Jug</a> £77.00</aside>"
    html = f"{FRAME}<main><h1>Mug</h1>{f'<p>{SENTENCE}</p>' * 3}{part}{others}</main>"
    document = parse_html(html.encode("utf-8-sig"), "text/html")
    text = main_content(document, "http://a.test/", story=False).text
    assert kept in text
    assert "77" not in text
