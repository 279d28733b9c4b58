import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.parse.html import parse_html
from streamspider.parse.json_ld import MAX_BLOCKS, json_ld


def blocks(*scripts):
    page = "".join(f'<script type="application/ld+json">{one}</script>' for one in scripts)
    return json_ld(parse_html(page.encode(), "text/html; charset=utf-8"))


@pytest.mark.parametrize(
    "script",
    [
        '{"a": ["x", 1], "b": "http://y/"}',
        '//<![CDATA[\n{"a": ["x", 1], "b": "http://y/"}\n//]]>',
        '//<![CDATA[ {"a": ["x", 1], "b": "http://y/"} //]]>',
        '/*<![CDATA[*/{"a": ["x", 1], "b": "http://y/"}/*]]>*/',
        '<![CDATA[{"a": ["x", 1], "b": "http://y/"}]]>',
        '<!-- {"a": ["x", 1], "b": "http://y/"} -->',
        '{"a": ["x", 1,], "b": "http://y/",};',
        '{"a": ["x", 1] // a remark\n "b": "http://y/"}}',
        '{"a": ["x", 1], "b": "http://y/"',
        "{&quot;a&quot;: [&quot;x&quot;, 1], &quot;b&quot;: &quot;http://y/&quot;}",
    ],
)
def test_wrappers_and_slips_are_forgiven(script):
    assert blocks(script) == [{"a": ["x", 1], "b": "http://y/"}]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"two\nlines, ]"', "two\nlines, ]"),
        (r'"it\'s C:\docs \u00e9"', "it's C:\\docs é"),
        ('"He said "no", and left"', 'He said "no", and left'),
        (r'"half \ud83d"', "half ?"),
        ("", None),
    ],
)
def test_a_sloppy_value_keeps_its_text(written, meant):
    assert blocks(f'{{"a": {written}, "b": 2}}') == [{"a": meant, "b": 2}]


def test_one_script_may_hold_several_values_and_a_broken_one_spoils_no_other():
    assert blocks('{"a": 1},\n{"b": 2} [3]', "{1: :}", "", '"text"', '{"c": 4}') == [
        {"a": 1},
        {"b": 2},
        [3],
        {"c": 4},
    ]


def test_depth_and_number_are_bounded():
    assert blocks("[" * 300 + "1" + "]" * 300, "[" * 400_000) == []
    assert len(blocks('{"a": 1}' * 1000)) == MAX_BLOCKS


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text('{}[]":,\\/*u1e- \n', max_size=30))
def test_whatever_is_read_can_be_written(script):
    found = blocks(script)
    assert orjson.loads(orjson.dumps(found)) == found
