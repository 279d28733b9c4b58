"""A save loses nothing: no other site, no removal, no flag. And a site includes its archive."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamspider.news.rules.site_rules import parse_rules
from tests.support.tasks import command

A, B = (f"name: {name}\nstart: http://127.0.0.1:9/{name}/\n" for name in "AB")


def save(web, text, **body):
    return web.post("/api/sites", json={"text": text, **body})


def names(web):
    return [site["name"] for site in web.read("/api/status")["sites"]]


def test_a_save_neither_overwrites_another_site_nor_revives_a_removed_one(web):
    assert save(web, A, replaces=0).ok and save(web, B, replaces=0).ok
    answer = save(web, A.replace("name: A", "name: B"), replaces=1, name="A")
    assert answer.status_code == 409 and "already a site named B" in answer.text
    assert web.read("/api/sites/B")["text"] == B
    assert save(web, A, replaces=0).status_code == 409
    assert save(web, A.replace("name: A", "name: C"), replaces=1, name="A").json()["name"] == "C"

    web.delete("/api/sites/A")
    for body in {"name": "A"}, {}:
        answer = save(web, A + "every: 1h", replaces=1, **body)
        assert answer.status_code == 409 and "A has been removed" in answer.text
    assert names(web) == ["B", "C"]
    assert save(web, A, replaces=0).json()["version"] == 2
    assert save(web, A + "every: 1h", replaces=1, name="A").status_code == 409

    assert save(web, "start: http://127.0.0.1:9/ # ours", replaces=0).ok
    moved = save(web, "start: http://localhost:9/ # ours", replaces=1, name="127.0.0.1").json()
    assert (moved["name"], moved["version"]) == ("127.0.0.1", 2) and "# ours" in moved["text"]
    assert names(web) == ["127.0.0.1", "A", "B", "C"]


def test_of_two_saves_at_once_one_is_refused(web):
    save(web, A, replaces=0)
    together = threading.Barrier(2)

    def edit(version, who):
        together.wait()
        return save(web, f"{A}# {version} by {who}", replaces=version, name="A").status_code

    with ThreadPoolExecutor(2) as pool:
        for version in range(1, 13):
            assert sorted(pool.map(edit, [version] * 2, "xy")) == [200, 409]


@pytest.mark.parametrize(
    ("rule", "hint"),
    [
        ("txet: div.story", 'line 3: "txet" is stored as a field of its own; did you mean "text"'),
        ("source: Reuters", 'line 3: source: "Reuters" selects no element'),
        ("cookies: false", '"false" selects no element'),
        ("source: Associated Press", "selects no element"),
        ("source: 新华社", "selects no element"),
        ("text: [div.story, story]", '"story" selects no element'),
    ],
)
def test_a_likely_slip_gets_a_hint(rule, hint):
    rules = parse_rules(f"start: a.test\nfields:\n  {rule}", "rules")
    assert rules.fields and hint in rules.hints[0]


def test_a_slip_is_saved_and_its_hint_stays_until_it_is_mended(rig, web, tmp_path, caplog):
    def note():
        return web.read("/api/status")["sites"][0]["note"]

    (file := tmp_path / "a.yaml").write_text(A + "fields:\n  text: storybody\n")
    added = command("site", "add", str(file), *rig.flags)
    assert added.status == 0 and 'a.yaml line 4: text: "storybody" selects no' in added.err
    assert rig.client.add_site(A + "fields: {txet: p}") == "A"
    assert 'did you mean "text"' in caplog.text and 'did you mean "text"' in note()
    assert save(web, A + "fields: {source: Reuters}", name="A").ok and "Reuters" in note()
    assert save(web, A + "fields: {text: {css: storybody}}", name="A").ok and note() is None


@pytest.mark.parametrize(
    "rule", ["next: a", "text: ARTICLE p", "title: h1, h2", "text: {css: story}", "text: my-story"]
)
def test_what_only_resembles_a_slip_is_taken(rule):
    rules = parse_rules(f"start: a.test\nfields:\n  {rule}", "rules")
    assert rules.fields and not rules.hints
