"""What `streamspider.crawl` does before any job runs."""

import gc

import pytest

import streamspider
from streamspider import CrawlWarning, InputError, Seed, Spider, StreamspiderError

URL = "http://127.0.0.1:9/"


@pytest.mark.parametrize(
    ("urls", "options", "message"),
    [
        (URL, {"max_dept": 1}, 'did you mean "max_depth"'),
        (URL, {"worker": 2}, 'did you mean "workers"'),
        (URL, {"private_hosts": ["a"]}, "unknown option"),
        (URL, {"delay": -1}, "-1 is not a number"),
        (URL, {"workers": 0}, "0 is not a whole number"),
        (URL, {"headers": {"A": "b\nc"}}, "on one line"),
        (URL, {"headers": {"Authorization": None}}, r"headers\['Authorization'\] must be text"),
        (URL, {"arguments": {"all": False}}, "not bool"),
        (URL, {"spider": "nosuch"}, 'no spider "nosuch"'),
        (URL, {"spider": "missing.py"}, "cannot read missing.py"),
        (URL, {"spider": print}, "spider= takes a Spider"),
        (URL, {"spider": Spider("empty")}, "has no stage"),
        (URL, {"redis": "http://127.0.0.1:9"}, "redis://"),
        (URL, {"store": "nosuch://"}, "store"),
        (URL, {"resume": True}, "nothing to resume from"),
        ([], {}, "nothing to crawl"),
        (None, {}, "nothing to crawl"),
        ([URL, "ftp://a.test/"], {}, "item 2: .*http"),
        ([7], {}, "a URL or a Seed"),
        (Seed(keyword="tea"), {}, "not keywords"),
        (Seed(URL, meta={"a": object()}), {}, "metadata"),
    ],
)
def test_a_mistake_is_refused_at_the_call(urls, options, message):
    with pytest.raises(InputError, match=message):
        streamspider.crawl(urls, **options)


def test_a_crawl_that_nothing_loops_over_says_so(tmp_path):
    with pytest.warns(CrawlWarning, match="nothing was crawled") as caught:
        streamspider.crawl(URL, data=tmp_path / "data")
        gc.collect()
    assert caught[0].filename == __file__
    assert not (tmp_path / "data").exists()


def test_a_spider_s_file_cannot_crawl_with_itself(tmp_path):
    file = tmp_path / "again.py"
    file.write_text(f"import streamspider\nlist(streamspider.crawl({URL!r}, {str(file)!r}))")
    with pytest.raises(InputError, match=r"again\.py line 2: .*__main__"):
        streamspider.crawl(URL, file)


@pytest.mark.usefixtures("broken_java")
def test_a_job_that_dies_is_an_error_that_names_a_log_which_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    results = streamspider.crawl(URL)
    with pytest.raises(StreamspiderError, match="cannot run Flink") as caught:
        list(results)
    (log,) = tmp_path.glob("*/logs/flink.log")
    assert str(log) in str(caught.value)
    with pytest.raises(StreamspiderError, match="this crawl has ended"):
        list(results)
