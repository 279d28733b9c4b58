"""The rule that a click drafts must hold on articles that it has never seen."""

import pytest

from streamspider.errors import InputError
from streamspider.news.picking.choice import choose
from streamspider.news.picking.outline import MAX_PIECES, outline
from streamspider.news.picking.trial import Outcome, doubts, try_rule
from streamspider.news.preview import Html

NAMES = ["Ann Lee", "Bo Chen", "Cy Dunn", "Di Ross", "Ed Wolf"]
SIDEBAR = '<aside><ul><li><a href="/x"><span class="name">Columnist</span></a></li></ul></aside>'


def page(markup, number=0):
    """`data-click` marks the element for the test; no rule is drafted from it."""
    body = markup.format(n=number, name=NAMES[number], section="abcde"[number])
    return Html(f"http://a.test/{number}", f"<meta charset=utf-8>{body}".encode(), "text/html")


def click(part, markup, others=None):
    document = page(markup).parse()
    others = [page(one, number).parse() for number, one in enumerate(others or [markup] * 3, 1)]
    return choose(part, document.select_one("[data-click]"), document, others)


def value(part, choice, markup):
    return try_rule(part, choice.selector, page(markup, 4), None).value


@pytest.mark.parametrize(
    "markup",
    [
        '<p id="by-{n}" class="in-{section} writer" data-click>{name}</p>',
        '<p class="css-1x2y{n}">x</p><div class="by"><a href="/{n}" data-click>{name}</a></div>',
        SIDEBAR + '<main><div><span class="name" data-click>{name}</span></div></main>',
        "<dl><dt>Desk</dt><dd>Town</dd><dt>Writer</dt><dd data-click>{name}</dd></dl>",
        "<div><span>3 May</span><span data-click>By {name}</span></div>",
        "<p data-click>3 May 2024 | Source: Wire | By {name} | 4 min</p>",
        "<p data-click>By {name}, May 3, 2024</p>",
        "<p data-click>2024-05-03 作者：{name} 来源：新华社</p>",
        "<div><div>x</div><div><i>y</i><i data-click>{name}</i></div></div>",
        '<o:p class="md:flex 1st" data-click>{name}</o:p>',
        "<p>x</p><byline data-click>{name}</byline>",
    ],
)
def test_a_clicked_name_is_found_on_an_unseen_article(markup):
    assert value("author", click("author", markup), markup) == "Ed Wolf"


def test_an_article_without_the_field_gives_nothing_rather_than_its_neighbour():
    whole = "<div class=m><span data-click>Source: {name}</span><span>Photo: Kim</span></div>"
    without = "<div class=m><span>Photo: Kim</span></div>"
    choice = click("source", whole, [whole, without, without])
    assert (value("source", choice, whole), value("source", choice, without)) == ("Ed Wolf", None)

    signed = '<main><p><span class="name" data-click>{name}</span></p></main>' + SIDEBAR
    unsigned = "<main><p>Unsigned</p></main>" + SIDEBAR
    assert value("author", click("author", signed, [signed, unsigned]), unsigned) is None


@pytest.mark.parametrize(
    "markup",
    [
        '<div id="post-{n}" class="body"><p>One <b data-click>{name}</b></p><p>Two</p></div><p>Ad',
        "<article><h1>Head</h1><p data-click>One {name}</p><p>Two</p><div>Share</div></article>",
        '<div class="part"><div><p data-click>One {name}</p></div></div><div class="buy">Buy</div>'
        '<div class="part"><div><p>Two</p></div></div>',
        "<h1>Head</h1><section><div data-click>One {name}</div><div>Two</div></section>",
        "<table><tr><td>Menu</td><td class=t data-click>One {name}<br>Two</td></tr></table>",
    ],
)
def test_a_click_in_one_paragraph_takes_the_whole_story(markup):
    assert value("text", click("text", markup), markup) == "One Ed Wolf\nTwo"


def test_nothing_is_cut_by_its_place_alone():
    story = '<div class="story"><p>One</p><p {} data-click>Subscribe</p></div>'
    assert click("remove", story.format('class="plug"')).selector.query == "p.plug"
    with pytest.raises(InputError, match="tells this apart"):
        click("remove", story.format(""))


def test_a_rule_that_may_not_hold_says_why():
    named = click("title", "<h2 class=head data-click>{name}</h2>")
    placed = click("title", "<div><p>x</p><p data-click>{name}</p></div>")

    def said(choice, *values):
        others = [Outcome("", one) for one in values]
        return " ".join(doubts("title", choice, Outcome("", "A"), others))

    assert said(named, "B", "C") == ""
    assert "no other article" in said(named)
    assert "nothing on 1 of the 2" in said(named, "B", None)
    assert "the same on every article" in said(named, "A", "A")
    assert "by the element's place" in said(placed, "B")


def test_a_part_of_a_story_is_called_a_part():
    prose = "<p>The council spoke at length about the ferry, after months of letters.</p>"
    markup = f"<article><div class=lead data-click>{prose}</div><div>{prose * 9}</div></article>"
    choice = click("text", markup)
    own = try_rule("text", choice.selector, page(markup), None)
    assert "only a part of the story" in " ".join(doubts("text", choice, own, []))


def test_a_deep_or_endless_page_is_outlined_and_clicked():
    assert len(outline(page("<p>x" * MAX_PIECES).parse())) == MAX_PIECES
    deep = "<div>" * 400 + "<i>x</i><i data-click>{name}</i>"
    assert value("author", click("author", deep), deep) == "Ed Wolf"
