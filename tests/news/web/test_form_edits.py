"""What a change in the form does to the rule text."""

import pytest

from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.web.site_form import SiteForm, apply_form, read_draft

RULES = """\
start: [https://news.example.com/#top]  # the front page
articles:
  - /news/   # most
  # Since the redesign.
  - '/story #/'
fields:   # checked in May
  # The h1 is the logo.
  title: h2.head   # not h1
  source: {css: span.from, regex: 'From: (.+) #1'}  # agencies
  author:
    xpath: a   # the first link
    regex: By (.+)
  published: {css: span.time, attr: data-at}

# Never less.
delay: 2
"""


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ({"title": "#head"}, "h2.head ", "'#head' "),
        ({"title": ""}, "title: h2.head   # not", "# not"),
        ({"text": "div.story"}, "data-at}\n", "data-at}\n  text: div.story\n"),
        ({"author_regex": "Von (.+)"}, "By (", "Von ("),
        ({"author_regex": ""}, "    regex: By (.+)\n", ""),
        (
            {"source": "b", "source_regex": ""},
            "{css: span.from, regex: 'From: (.+) #1'}",
            "b",
        ),
        (
            {"title": "//h2", "title_regex": "(.+) -"},
            "h2.head   # not h1\n",
            "  # not h1\n    xpath: //h2\n    regex: (.+) -\n",
        ),
        ({"articles": ["/news/", "/a/", "/story #/"]}, "# most\n", "# most\n  - /a/\n"),
        ({"articles": ["/news/"]}, "  - '/story #/'\n", ""),
        (
            {"start": ["a.test"]},
            "[https://news.example.com/#top]  # the front page\n",
            " # the front page\n- a.test\n",
        ),
    ],
)
def test_one_change_keeps_every_comment_and_every_other_line(form, old, new):
    assert apply_form(RULES, SiteForm(**form)) == RULES.replace(old, new)


def test_rules_in_one_line_keep_their_comments_too():
    text = "# Ours.\n{start: a.test, every: 1h}  # hourly\n"
    assert apply_form(text, SiteForm(every="2h")) == "# Ours.\n# hourly\nstart: a.test\nevery: 2h\n"


def test_a_rule_with_a_regex_or_an_attribute_is_editable():
    form = read_draft(RULES).form
    assert (form.source, form.source_regex) == ("span.from", "From: (.+) #1")
    assert (form.published, form.published_regex) == ("span.time::attr(data-at)", "")
    assert apply_form(RULES, form) == RULES
    edit = SiteForm(
        articles=[], source="em.from", published="i::attr(title)", published_regex="2.+"
    )
    fields = parse_rules(apply_form(RULES, edit), "edited").fields
    [source], [published] = fields["source"], fields["published"]
    assert (source.query, source.pattern) == ("em.from", "From: (.+) #1")
    assert (published.query, published.attribute, published.pattern) == ("i", "title", "2.+")


def test_fallback_rules_are_lines_that_keep_their_own_regex():
    text = (
        "start: a.test\nfields:\n  title: [h1.new, h1.old]\n"
        "  source:\n  - {css: p, regex: By (.+)}  # old\n  - {css: p, regex: Von (.+)}\n  - i\n"
    )
    form = read_draft(text).form
    assert (form.title, form.title_regex) == ("h1.new\nh1.old", "")
    assert (form.source, form.source_regex) == ("p\np\ni", None)
    assert apply_form(text, form) == text

    edited = apply_form(text, SiteForm(title_regex="(.+) -", source="b\n\np\np"))
    fields = parse_rules(edited, "edited").fields
    assert [(one.query, one.pattern or "") for one in (*fields["title"], *fields["source"])] == [
        ("h1.new", "(.+) -"),
        ("h1.old", "(.+) -"),
        ("b", ""),
        ("p", "By (.+)"),
        ("p", "Von (.+)"),
    ]
    assert "# old" in edited
