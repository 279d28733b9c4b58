from streamspider.news.model import Memo
from streamspider.news.store.memos import read_memo
from tests.store.samples import record


def test_a_memo_is_replaced_by_the_next_round(store):
    for round in (1, 2):
        store.write([record(1, f"s@{round}", memo=Memo("s", "http://a.test/", {"etag": round}))])
    assert read_memo(store, "s", "http://a.test/") == {"etag": 2}
    assert read_memo(store, "other", "http://a.test/") is None
