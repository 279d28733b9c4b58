"""One search gives one answer on SQLite, MySQL and PostgreSQL."""

import pytest

from streamspider.errors import InputError
from streamspider.store import results as results_module
from streamspider.store.results import Results
from tests.released.stores import released_rig
from tests.store.samples import article_record, record
from tests.store.test_results import search_all

TITLES = [
    "Über den Fluss zur Straße",
    "Élection présidentielle",
    "МОСКВА встречает гостей",
    "Harbour ferry adds a night crossing",
    "Why the mayor won\u2019t go",
    "港口渡轮增加夜间航班",
    'A "quoted" back\\slash\nand a break',
    "ΟΔΟΣ Αθηνάς",
    "İSTANBUL IŞIK",
    "한국 뉴스",
    "\uff21\uff22\uff23 \ufb01nance co\xadoperates 🦀",
]
FOUND = {
    0: ["über", "ÜBER", "u\u0308ber", "uber", "STRASSE fluss"],
    1: ["élection", "election PRÉSIDENTIELLE"],
    2: ["москва", "Гостей москва"],
    3: ["ferry night", " night,  FERRY. ", '"night crossing"', "\u201cadds  a\u201d harbour"],
    4: ["won't", "WON\u2019T"],
    5: ["渡轮", "夜间 渡轮", "夜间渡轮", "航班\uff0c港口", "港"],
    6: ['"', "back\\slash", '"slash and"'],
    7: ["οδος", "ΑΘΗΝΑΣ"],
    8: ["istanbul", "\u0131ş\u0131k"],
    9: ["뉴스 한국"],
    10: ["abc finance", "cooperates", "🦀"],
    None: [
        *("ferry moscow", '"ferry night"', "{", "\\n", "%", "_", "🐙"),
        *("轮渡", '"夜间渡轮"', "하", "headline"),
    ],
}


def test_all_words_are_found_in_any_order_case_and_script(store, results):
    for key, title in enumerate(TITLES):
        store.write(
            [
                record(key, "pages", title=title),
                record(key, "items", items=[{"headline": {"in": [title]}}]),
                article_record(key, "articles", title=title),
            ]
        )
    for key, searches in FOUND.items():
        wanted = [] if key is None else [key]
        for text in searches:
            found = [
                results.search_pages("pages", text).rows,
                results.pages("pages", text=text),
                results.search_items("items", text).rows,
                results.search_items("articles", text).rows,
                results.items("items", text=text),
                results.items("articles", text=text),
            ]
            assert [[row.key for row in rows] for rows in found] == [wanted] * 6, text


def test_words_may_lie_in_different_fields(store, results):
    extra = {"section": 'The "Arts"'}
    url = "http://a.test/%D0%9C%D0%B8%D1%80"
    store.write([article_record(1, url=url, author="Zoë Marsh", source="Gazette", extra=extra)])
    store.write([article_record(2), record(3, items=[{"name": "Kettle", "price": 19.5}])])
    for text, key in [("marsh gazette story", 1), ('arts" мир', 1), ("%d0%9c", 1), ("19.5 ket", 3)]:
        assert [item.key for item in results.search_items(text=text).rows] == [key], text
    assert results.search_items(text='"marsh story"').rows == []


@pytest.mark.parametrize("task", [None, "t"])
def test_no_match_is_lost_or_repeated_between_calls(store, results, monkeypatch, task):
    monkeypatch.setattr(results_module, "_ITEMS_SEARCHED", 300)
    names = ["Ünï" if key % 7 == 0 else "other" for key in range(450)]
    store.write([record(n, f"t@{n // 250}", items=[{"a": name}]) for n, name in enumerate(names)])
    for limit in 29, 500:
        found, _ = search_all(results.search_items, task=task, text="üNÏ", limit=limit)
        assert [item.key for item in found] == list(range(448, -1, -7))


def test_a_released_store_is_searched_as_it_is(kind, tmp_path):
    with released_rig(kind, tmp_path) as rig:
        results = Results(rig.client._backend.store)
        articles = [item for item in results.items() if item.article_id]
        assert articles
        for article in articles:
            text = " ".join(reversed(article.fields["title"].upper().split()))
            assert article in results.search_items(text=text).rows


def test_a_search_that_is_too_long_is_refused_and_not_cut(results):
    with pytest.raises(InputError, match="at most 1,000 characters"):
        results.search_pages(text="a " * 501)
