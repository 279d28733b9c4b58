import contextlib

from streamspider.flink.streams.readers import PageReader, Reading, first_bookmark

SPIDER = """
from streamspider import Spider

spider = Spider("picky")


@spider.start
def start(seed):
    raise ValueError("not this one")


@spider.stage
def page(response):
    pass
"""


def test_a_seed_that_its_spider_refuses_reaches_the_page_stream(rig, site, tmp_path):
    (tmp_path / "picky.py").write_text(SPIDER)
    rig.start(files=[tmp_path / "picky.py"])
    assert rig.crawl(site.url("/refused"), spider="picky").failed == 1
    assert rig.crawl(site.page("/", "")).fetched == 1
    reading = Reading(redis_url=rig.redis.url, store_url=rig.store_url)
    with contextlib.closing(PageReader(reading)) as reader:
        found = reader.step(first_bookmark(PageReader, reading, from_now=False)).found
    assert [(page.url, bool(page.error)) for _, page in found] == [
        (site.url("/refused"), True),
        (site.url("/"), False),
    ]
