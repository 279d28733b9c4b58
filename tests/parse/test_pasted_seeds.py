import pytest

from streamspider.parse.seeds import read_pasted, read_seeds

GOOD = "http://good.test/"


@pytest.fixture
def read(tmp_path):
    """Reads the text both as pasted and as a file, which must agree."""

    def read(text):
        (path := tmp_path / "seeds.txt").write_text(text)
        bad, bad_in_file = [], []
        seeds = list(read_pasted(text, bad.append))
        assert list(read_seeds(path, bad_in_file.append)) == seeds
        assert [line.replace(str(path), "the list") for line in bad_in_file] == bad
        return [seed.url for seed in seeds], [line.partition(":")[0] for line in bad]

    return read


@pytest.mark.parametrize(
    "line",
    [
        "http://h.test/a,http://h.test/b",
        "http://h.test/a, http://i.test/b",
        "http://h.test/a;https://i.test/",
        "http://h.test/a|http://i.test/b",
        "http://h.test/a\thttp://i.test/b",
        "http://h.test/a?x=1,http://h.test/b",
        "h.test,i.test",
        "h.test/a,h.test/b",
        "h.test/a h.test/b",
        "h.test/a i.test/b.html",
        "localhost:8000/a localhost:8000/b",
        "http://h.test/a (check this)",
        "http://h.test/?id=1 - A title",
        "http://h.test/a.html old page",
        "http://h.test/ see notes.pdf",
        "http://h.test/a\xa0later",
    ],
)
def test_a_line_with_more_than_its_address_is_named(read, line):
    assert read(line) == ([], ["the list line 1"])
    assert read(f"{GOOD}\n\n{line}\n") == ([GOOD], ["the list line 3"])


@pytest.mark.parametrize(
    ("line", "url"),
    [
        ("http://h.test/Annual report (1).pdf", "http://h.test/Annual%20report%20(1).pdf"),
        ('"http://h.test/New York"', "http://h.test/New%20York"),
        ("http://h.test/wiki/New York", "http://h.test/wiki/New%20York"),
        ("http://h.test/?q=red shoes&page=2", "http://h.test/?q=red%20shoes&page=2"),
        ("http://h.test/A - B.mp3?dl=1", "http://h.test/A%20-%20B.mp3?dl=1"),
        ("http://h.test/?sites=a.test,www.b.test", None),
        ("http://h.test/a  # check this", "http://h.test/a"),
        ("http://h.test/web/2020/http://i.test/", None),
        ("http://h.test/diff?of=http://i.test/,http://j.test/", None),
        ("http://h.test/map/@52.5,13.4/data", None),
    ],
)
def test_an_address_may_hold_spaces_commas_and_addresses(read, line, url):
    assert read(f"{GOOD}\n{line}") == ([GOOD, url or line], [])


def test_addresses_with_titles_go_on_beside_bad_lines(read):
    text = f"{GOOD}a\tA paper\n\nhtp://x\tWrong\n{GOOD}b (old)\tB\n{GOOD}c\tC paper\n"
    assert read(text) == ([f"{GOOD}a", f"{GOOD}c"], ["the list line 3", "the list line 4"])


def test_even_columns_of_addresses_are_a_table(read):
    assert read(f"{GOOD}a\t{GOOD}a.rss\n{GOOD}b\t{GOOD}b.rss") == ([f"{GOOD}a", f"{GOOD}b"], [])


def test_an_address_in_json_is_taken_as_it_is(read):
    url = "http://h.test/w_400,http://i.test/a.jpg"
    assert read(f'{{"url": "{url}"}}') == ([url], [])
