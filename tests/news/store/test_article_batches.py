import pytest
from sqlalchemy import event

from streamspider.news.store.articles import known_articles
from tests.store.samples import article_record, story


@pytest.mark.parametrize("batch_size", [1, 7, 130])
def test_a_batch_stores_what_single_writes_do(store, results, batch_size):
    records = [article_record(n, task=f"site-{n % 60}") for n in range(1, 121)]
    records += [article_record(200 + n, text=story(n)) for n in range(1, 6)]
    records += [article_record(300 + n, aliases=(f"http://a.test/{n}",)) for n in range(6, 11)]
    for start in range(0, len(records), batch_size):
        assert store.write(records[start : start + batch_size]) == {}
    store.write(records)
    assert sorted(item.fields["title"] for item in results.items()) == sorted(
        f"Title {n}" for n in range(1, 121)
    )
    assert [item.fields["title"] for item in results.items("t")] == [
        f"Title {n}" for n in range(1, 11)
    ]
    assert len(known_articles(store, [record.page.url for record in records])) == 130


def test_more_articles_take_no_more_statements(store):
    statements = []
    engine = store.database.run(lambda connection: connection.engine)
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    store.write([article_record(1)])
    for_one = len(statements)
    store.write([article_record(n) for n in range(2, 100)])
    assert len(statements) == 2 * for_one
