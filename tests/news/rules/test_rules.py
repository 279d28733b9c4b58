from pathlib import Path

import pytest

from streamspider.errors import InputError
from streamspider.news.rules.site_rules import parse_rules, read_rules_file

ROOT = Path(__file__).parents[3]
CLEAN = """name: daily
start: [https://news.example.com/]
every: 15m
timezone: Asia/Shanghai
delay: 2
articles: ['/news/\\d+\\.html']
fields:
  title: h1
  text: div.story
"""


def refusal(text):
    with pytest.raises(InputError) as caught:
        parse_rules(text, "site.yaml")
    return str(caught.value)


def test_only_start_is_required():
    rules = parse_rules("start: www.example.com", "site.yaml")
    assert (rules.name, rules.every, rules.timezone) == ("example.com", "15m", "")


def test_a_round_is_bounded_and_the_archive_is_not():
    rules = parse_rules(CLEAN, "site.yaml")
    one, archive = rules.task_options(), rules.task_options(archive=True)
    assert (one.spider, one.site, one.delay, one.max_pages) == ("news", "daily", 2, 1000)
    assert (archive.max_pages, archive.max_depth) == (None, None)
    assert archive.archive and archive.background and not one.background


@pytest.mark.parametrize("path", sorted((ROOT / "examples/sites").glob("*.yaml")), ids=str)
def test_the_examples_are_valid(path):
    assert parse_rules(read_rules_file(path), path.name).start == ("https://news.example.com/",)


def test_the_manuals_examples_are_valid():
    blocks = (ROOT / "docs/news.md").read_text().split("```yaml\n")[1:]
    assert blocks
    for block in blocks:
        text = block.partition("```")[0]
        assert parse_rules(text if "start:" in text else f"start: a.test\n{text}", "news.md").start


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("  ", "\t").replace(": ", ":\t").encode(),
        CLEAN.replace("  title", "\ttitle").encode(),
        CLEAN.replace("  ", "\u3000").encode(),
        CLEAN.replace("start", "START").replace("title", "Title").replace("15m", "15M").encode(),
        CLEAN.replace("Asia/Shanghai", "asia/shanghai").replace("delay: 2", "delay: 2s").encode(),
        CLEAN.replace("[", "").replace("]", "").encode(),
        f"# My site\n\n---\n{CLEAN}\n\n".encode(),
    ],
    ids=range(11),
)
def test_a_file_as_people_save_it_gives_the_same_rules(tmp_path, saved):
    (tmp_path / "site.yaml").write_bytes(saved)
    assert parse_rules(read_rules_file(tmp_path / "site.yaml"), "a") == parse_rules(CLEAN, "a")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("folow: /list/", 'did you mean "follow"'),
        ("title: h1", 'under "fields:"'),
        ("start: b.test", "already on line 1"),
        ("every: often", "such as"),
        ("timezone: Shanghai", 'did you mean "Asia/Shanghai"'),
        ("max_age: 7", "give a unit"),
        ("delay: -1", "from 0 to"),
        ("name: ../x", "letters, digits"),
        ("scope: any", "roam the web"),
        ("articles: '(unclosed'", "not a regular expression"),
        ("articles: '/a(?=b)'", "look-around"),
        ('articles: "/news/\\d+"', "single quotes"),
        ("articles: ‘/news/’", "curly quotes"),
        ("articles: /a/, /b/", "several patterns"),
        ("articles: *.html", "single quotes"),
        ("articles：/news/", "plain colon"),
        ("remove: #advert", "starts with #"),
        ("fields: {titel: h1}", 'did you mean "title"'),
        ("fields: {title: 'h1['}", "not a CSS selector"),
        ("fields: {title: '//h1['}", "not an XPath"),
        ("fields: {title: '//h1[contians(., 1)]'}", 'no function "contians"'),
        ("fields: {title: {css: h1, atr: id}}", 'did you mean "attr"'),
        ("fields: {title: \"//p[matches(., '(a+)+$')]\"}", 'use the "regex" key'),
        ("fields: {title: \"//p[re:test(., '(a+)+$')]\"}", 'use the "regex" key'),
        ("fields: {title: '//*[following::*[following::*]]'}", "can take minutes"),
        ("follow: [&a [x, x], [*a, *a]]", "aliases are not supported"),
        ("follow: " + "[" * 500, "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_refused_with_its_line_and_advice(line, advice):
    message = refusal(f"start: a.test\n{line}\n")
    assert message.startswith("site.yaml line 2: ") and advice in message


def test_all_faults_are_listed_at_once():
    lines = refusal("evry: 5m\ndelay: slow\nfollow: '('").split("\n")
    assert [line.split(":")[0][-1] for line in lines] == ["1", "1", "2", "3"]


@pytest.mark.parametrize("text", ["", "just words", "- a\n- b", "start: []"])
def test_a_file_without_start_says_what_to_write(text):
    assert "start: https://" in refusal(text)


def test_files_that_cannot_be_rules_are_refused(tmp_path):
    path = tmp_path / "site.yaml"
    with pytest.raises(InputError, match="cannot read"):
        read_rules_file(path)
    for data, cause in ((b"#" * 2**20, "256 kB"), ("start: a\n# 新闻".encode("gbk"), "as UTF-8")):
        path.write_bytes(data)
        with pytest.raises(InputError, match=cause):
            read_rules_file(path)


@pytest.mark.parametrize("line", ["every: */15 6-22 * * *", "Every:\t*/15 6-22 * * *  # by day\r"])
def test_a_cron_expression_needs_no_quotes(line):
    assert parse_rules(f"{line}\nstart: a.test", "site.yaml").every == "*/15 6-22 * * *"


def test_recheck_makes_rounds_the_looks_of_a_watch_and_keeps_the_rules_version():
    plain, rules = parse_rules(CLEAN, "site.yaml"), parse_rules(CLEAN + "recheck: 2D", "site.yaml")
    assert (rules.task_options().watch, rules.task_options().recheck) == ("site:daily", 172800)
    assert rules.task_options(archive=True).watch == plain.task_options().watch == ""
    assert rules.version == plain.version
    assert parse_rules(CLEAN + "recheck: no", "site.yaml") == plain
    assert "recheck" in parse_rules(CLEAN + "  recheck: p.note", "site.yaml").fields


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("recheck: 2", 'give a unit, as in "2d"'),
        ("recheck: yes", "say for how long"),
        ("recheck: soon", "is not a duration"),
        ("recheck: 10m", "it would end before the next round"),
        ("revisit: 2d", 'did you mean "recheck"?'),
        ("webhook: example.com/hook", "give an http(s) address"),
    ],
)
def test_a_wrong_recheck_or_webhook_is_refused_with_advice(line, advice):
    assert "site.yaml line 10: " in refusal(CLEAN + line)
    assert advice in refusal(CLEAN + line)
