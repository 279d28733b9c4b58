import pytest

from streamspider import InputError
from streamspider.errors import RedisUnavailableError
from streamspider.flink import read_articles, read_pages


@pytest.mark.parametrize("read", [read_pages, read_articles])
def test_wrong_arguments_are_refused_before_flink_is_asked(rig, tmp_path, read):
    with pytest.raises(InputError, match="there is no store at"):
        read(None, data=tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    assert rig.pages() == {}
    crawl = {"redis": rig.redis.url.replace("//", "//:hunter2@"), "store": rig.store_url}
    with pytest.raises(InputError, match='neither "oldest" nor "now"'):
        read(None, start="latest", **crawl)
    with pytest.raises(InputError, match="not a task's id"):
        read(None, task="", **crawl)
    rig.redis.stop()
    with pytest.raises(RedisUnavailableError) as refusal:
        read(None, **crawl)
    assert "hunter2" not in str(refusal.value)
