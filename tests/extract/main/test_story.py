import json

import pytest

from streamspider.extract.main import main_content
from streamspider.parse.html import parse_html

MENU = "<div class=top>" + "".join(f"<a href=/{n}>Section {n}</a> " for n in range(9)) + "</div>"
SENTENCE = "the council met and agreed, after a long debate, to mend the old bridge by the mill."


def lines(numbers):
    return [f"In part {n}, {SENTENCE} Then again {SENTENCE}" for n in numbers]


def paragraphs(*bounds):
    return "".join(f"<p>{line}</p>" for line in lines(range(*bounds)))


def content(body, head=""):
    page = f"<title>Bridge</title>{head}{MENU}{body}<footer>All about us, and more.</footer>"
    return main_content(parse_html(page.encode(), "text/html"), "http://a.test/", story=True)


def told(body, head=""):
    return content(body, head).text.splitlines()


@pytest.mark.parametrize("name", ["embed-box", "content sidebar-right", "share-wrap", "paywall"])
def test_a_story_in_a_misnamed_block_is_whole(name):
    page = f"<h1>Bridge</h1><div>{paragraphs(1)}</div><div class='{name}'>{paragraphs(1, 15)}</div>"
    assert told(page)[-14:] == lines(range(1, 15))


@pytest.mark.parametrize("name", ["class=article__body", "class=x7Qz", ""])
@pytest.mark.parametrize("wrapper", ["{}", "<div class=row><div class=col>{}</div></div>"])
def test_blocks_between_adverts_are_joined(name, wrapper):
    advert = "<div class=ad-slot><p>Buy our soap, as it is the best that money can buy.</p></div>"
    blocks = (wrapper.format(f"<div {name}>{paragraphs(n, n + 4)}</div>") for n in (0, 4, 8))
    assert told(f"<h1>Bridge</h1>{advert.join(blocks)}") == lines(range(12))


@pytest.mark.parametrize("tag", ["article", "li", "section"])
def test_a_live_blog_keeps_every_update(tag):
    updates = "".join(
        f"<{tag} class='update u{n}'><a href=#u{n}><time>10:0{n}</time></a>"
        f"<h2>Update {n}</h2>{paragraphs(2 * n, 2 * n + 2)}</{tag}>"
        for n in range(5)
    )
    text = told(f"<main><h1>Bridge</h1>{updates}</main>")
    assert [line for line in text if line.startswith("In part")] == lines(range(10))
    assert "Update 3" in text


@pytest.mark.parametrize(
    "extra",
    [
        "<p>Read also: <a href=/x>The mill, and what became of it</a></p>",
        "<p><b>LUE MYÖS:</b> <a href=/x>The mill, and what became of it</a></p>",
        "<figure><img src=a.png><figcaption>The bridge, seen from the mill.</figcaption></figure>",
        "<div class=author-bio><p>Ann has written on bridges, and mills, since 1999.</p></div>",
        "<div class=paywall-notice><p>この記事は有料会員限定です。続きは登録後に。</p></div>",
        "<aside><p>Our journalism needs you, now more than ever.</p></aside>",
        "<div><h3><a href=/x>The mill</a></h3><p>What became of it, and who owns it now.</p></div>",
        "<div hidden><p>Thank you, your message has been sent to us.</p></div>",
        "<p>Advertisement</p>",
    ],
)
def test_what_interrupts_a_story_is_left_out(extra):
    page = f"<h1>Bridge</h1><div>{paragraphs(3)}{extra}{paragraphs(3, 6)}{extra}</div>"
    assert told(page) == lines(range(6))


def test_a_closing_appeal_goes_and_a_story_about_newsletters_stays():
    last = "The council will tell of it in its newsletter, to which all may subscribe."
    appeal = "<p><em>Do you like this? Then sign up for our newsletter, it is free.</em></p>"
    page = f"<h1>Bridge</h1><div>{paragraphs(4)}<p>{last}</p>{appeal}</div>"
    assert told(page) == [*lines(range(4)), last]


def test_long_comments_do_not_replace_a_short_story():
    comments = f"<div class=comment>{paragraphs(50, 53)}</div>" * 20
    page = f"<h1>Bridge</h1><div>{paragraphs(2)}</div><div id=comments>{comments}</div>"
    assert told(page) == lines(range(2))


def test_the_next_story_on_the_page_is_left_out():
    one, two = (f"<div class=text>{paragraphs(n, n + 5)}</div>" for n in (0, 5))
    page = f"<article><h1>Bridge</h1>{one}</article><article><h1>Mill</h1>{two}</article>"
    assert told(page) == lines(range(5))


def test_a_closing_table_stays_whatever_its_rows_are_named():
    rows = "".join(f"<tr class=player><td class=date>May {n}<td>{n}0" for n in range(1, 4))
    page = f"<h1>Bridge</h1><div>{paragraphs(3)}<table>{rows}</table></div>"
    assert told(page)[3:] == ["May 1 10", "May 2 20", "May 3 30"]


def test_a_picture_outlives_its_caption():
    figure = "<figure><img src=a.png><figcaption>The bridge.</figcaption></figure>"
    root = content(f"<h1>Bridge</h1><div>{paragraphs(2)}{figure}{paragraphs(2, 4)}</div>").root
    assert '<img src="http://a.test/a.png"><p>In part 2' in root.html


@pytest.mark.parametrize("body", ["<h1>Bridge</h1><div class=text></div>", "<div>The Daily</div>"])
def test_a_headline_or_a_logo_is_no_story(body):
    assert told(body) == []


def test_a_story_that_is_only_in_the_pages_data_is_found():
    story = " ".join(lines(range(5)))
    data = json.dumps({"@type": "NewsArticle", "articleBody": story})
    assert told("<div id=app></div>", f'<script type="application/ld+json">{data}</script>') == [
        story
    ]
