import pytest

from streamspider.extract.main import main_content
from streamspider.parse.html import parse_html


def paragraphs(name, count):
    line = "the council met, and agreed after a long debate to mend the old bridge at last."
    return "".join(f"<p>In {name} {n} {line}</p>" for n in range(count))


def text(html, story):
    return main_content(parse_html(html.encode(), "text/html"), "http://a.test/", story=story).text


@pytest.mark.parametrize("story", [True, False])
@pytest.mark.parametrize("tag", ["main", "div role=main"])
def test_a_marked_part_gives_all_of_its_text_and_no_other(tag, story):
    part = f"<{tag}><h1>Bridge</h1>{paragraphs('week', 20)}</{tag.split()[0]}>"
    found = text(f"{part}<div>{paragraphs('town', 2)}</div>", story)
    assert (found.count("In week"), found.count("In town")) == (20, 0)


def test_a_story_may_stand_beside_the_part_with_its_headline():
    page = f"<main><h1>Bridge</h1></main><div>{paragraphs('week', 20)}</div>"
    assert text(page, story=True).count("In week") == 20
