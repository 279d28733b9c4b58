import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamspider.errors import InputError
from streamspider.model import Seed
from streamspider.parse.seeds import MAX_LINE_LENGTH, read_seeds

A, B = "http://a.test/", "https://b.test/"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "seeds.txt").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        bad = []
        return list(read_seeds("seeds.txt", bad.append)), bad

    return read


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff# mine\r\n\r\n  {A}  # first\r\nb.test\r\n",
        f"{A}\r{B}\r",
        f"```text\n{A}\n{B}\n```\n",
        f"{A}\r\n{B}\r\n".encode("utf-16"),
        f'URL\n"{A}"\n{B}\n',
        f"My list\n\nurl\n{A}\n{B}\n",
        f"Domains\n{A}\nb.test\n",
        f"{A},\n{B},\n,\n",
        f'{{"url": "{A}"}}\n\n{{"URL": "b.test"}}\n',
    ],
)
def test_a_list_is_read_however_it_was_saved(read, content):
    assert read(content) == ([Seed(A), Seed(B)], [])


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        ["name,url", f"Ann,{A}", f"Bo,{B}"],
        ["Shops for May,", ",", " URL , Name ", f"{A}, Ann", "", ",", "# gone", "b.test,Bo,"],
        ["name,Home page", f'"Ann","{A}"', "Bo,b.test"],
        ["url,name", f"{A},Ann", "url,name", f"{B},Bo"],
    ],
)
def test_a_table_gives_its_other_columns_as_meta(read, rows, separator):
    seeds = [Seed(A, meta={"name": "Ann"}), Seed(B, meta={"name": "Bo"})]
    assert read("\n".join(rows).replace(",", separator)) == (seeds, [])


def test_a_table_needs_no_header(read):
    assert read(f"1,{A}\n2,b.test")[0] == [
        Seed(A, "", {"column_1": "1"}),
        Seed(B, "", {"column_1": "2"}),
    ]
    assert read(f"{A},Ann\n")[0] == [Seed(A, meta={"column_2": "Ann"})]


@pytest.mark.parametrize(
    "paths", [["x,y", "z"], ["7,1,a.html", "7,2,b.html"], ["x;v=1", "y;v=2"], ["?a=1,2&b=3"]]
)
def test_separators_inside_addresses_are_kept(read, paths):
    assert read("\n".join(A + path for path in paths)) == ([Seed(A + path) for path in paths], [])


def test_commas_that_could_mean_either_are_refused(read):
    with pytest.raises(InputError, match="add a first line that names the columns"):
        read(f"{A}x,1\n{A}y,2\n")


def test_keywords_come_from_their_column(read):
    assert read("Keyword\ntea,\xa0green\nurl\n")[0] == [Seed("", "tea, green"), Seed("", "url")]
    assert read(f'keyword,target,note\n绿茶,{A},"a ""b""\nc"\n#tag,{B},\n')[0] == [
        Seed("", "绿茶", {"target": A, "note": 'a "b"\nc'}),
        Seed("", "#tag", {"target": B}),
    ]
    assert read('{"keyword": "tea", "meta": {"id": 1}, "shop": 2}')[0] == [
        Seed("", "tea", {"id": 1, "shop": 2})
    ]


def test_every_bad_line_is_reported_and_the_rest_go_on(read):
    seeds, bad = read(
        f"{A}\nhtp://a.test\nhttp://\n{A} {B}\n{{oops\n{'x' * 3 * MAX_LINE_LENGTH}\n".encode()
        + b"http://a.test/\xe9\nb.test"
    )
    assert seeds == [Seed(A), Seed(B)]
    assert 'seeds.txt line 2: "htp://a.test" is not an http(s) address' in bad
    assert sorted(line.split(":")[0] for line in bad) == [
        f"seeds.txt line {n}" for n in range(2, 8)
    ]


def test_a_broken_row_costs_only_itself(read):
    seeds, bad = read(f'url,name\n{A},"open\n{A},Ann\n,nobody\n{A},x,y\n{B},Bo\n')
    assert [seed.meta["name"] for seed in seeds] == ["Ann", "Bo"]
    assert [line.split(":")[0] for line in bad] == [f"seeds.txt line {n}" for n in (2, 4, 5)]


def test_an_unreadable_file_is_refused(read):
    with pytest.raises(InputError, match=r"cannot read absent\.txt: No such file"):
        list(read_seeds("absent.txt", print))
    with pytest.raises(InputError, match="save it as CSV"):
        read(b"PK\x03\x04...")


def test_standard_input_is_streamed(monkeypatch):
    stream = io.BytesIO(b"a.test\n" * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    seeds = read_seeds("-", print)
    assert next(seeds) == Seed("https://a.test/")
    assert stream.tell() < 100_000
    seeds.close()
    assert not stream.closed


PIECES = [*',;\t|"# {}\n\n\r\x00', "url", "keyword", "b.test", A, "x", '{"url": 1}', "\ufeff"]


@settings(
    derandomize=True,
    max_examples=500,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_usable_seeds_or_a_message(read, content):
    try:
        seeds, _ = read(content)
    except InputError as error:
        assert "seeds.txt" in str(error)
    else:
        assert all(seed.keyword or seed.url.startswith("http") for seed in seeds)


@pytest.mark.parametrize(
    "content",
    [
        f'["{A}","b.test"]',
        f'\ufeff[\r\n  "{A}",\r\n  {{\r\n    "URL": "{B}"\r\n  }}\r\n]\r\n',
        f'\n```json\n[{{"url": "{A}"}}, " {B} "]\n```\n',
        f'[\n"{A}", "{B}"]'.encode("utf-16"),
        f'["{A}",{" " * 3 * MAX_LINE_LENGTH}"{B}"]',
    ],
    ids=["one line", "pretty", "fenced", "utf-16", "long line"],
)
def test_a_json_array_is_read(read, content):
    assert read(content) == ([Seed(A), Seed(B)], [])


def test_a_bad_element_is_named_and_the_others_go_on(read):
    seeds, bad = read('[null, "htp://a.test", {"keyword": "tea", "id": 7}, {"url": 5}]')
    assert seeds == [Seed(keyword="tea", meta={"id": 7})]
    assert [one.partition(":")[0] for one in bad] == [f"seeds.txt element {n}" for n in (1, 2, 4)]


def test_a_broken_array_gives_no_seed(read):
    with pytest.raises(InputError, match=r"line 3, column \d+: it is not one JSON array"):
        read(f'[\n"{A}"\n"{B}"\n]')


def test_an_ipv6_address_is_no_array(read):
    assert read("[::1]:8000\n") == ([Seed("http://[::1]:8000/")], [])
