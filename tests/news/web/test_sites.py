import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.errors import InputError
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.web.site_form import SiteForm, apply_form, read_draft
from streamspider.web.context import MOST_LOOK_UPS
from tests.support.waiting import wait_for
from tests.support.webserver import Answer
from tests.web.serving import dashboard

RULES = """\
# Kept by the night desk.
name: daily
Start: [https://news.example.com/]
every: 15m

# Their archive is endless.
max-pages: 50   # enough
headers: ['Cookie: edition=uk']
articles: ['/news/\\d+\\.html']
fields:
  title: h1
  source: {css: span.from, regex: '来源：(.+)'}
  section: meta[name=section]
"""


def test_the_form_shows_what_it_can_and_names_the_rest():
    draft = read_draft(RULES)
    assert (draft.form.start, draft.form.title) == (["https://news.example.com/"], "h1")
    assert (draft.form.source, draft.form.author, draft.form.follow) == ("span.from", "", [])
    assert draft.other_keys == ["max_pages", "headers", "fields.section"]
    assert apply_form(RULES, draft.form) == RULES


def test_an_edit_rewrites_only_its_own_key():
    assert apply_form(RULES, SiteForm(every=" 1h ")) == RULES.replace("15m", "1h")


@pytest.mark.parametrize(
    "text",
    [
        RULES,
        "\ufeff" + RULES.replace("\n", "\r\n").replace("  ", "\t"),
        "---\n" + RULES + "...\n",
        "".join(f"  {line}\n" for line in RULES.splitlines()),
        "{start: a.test, max_pages: 5, articles: /x/, fields: {title: h1, section: .s}}",
    ],
)
def test_an_edit_loses_no_key_however_the_rules_are_written(text):
    form = SiteForm(title="", text="#story", articles=[], follow=["/a", ""], delay="2")
    before, after = parse_rules(text, "before"), parse_rules(apply_form(text, form), "after")
    assert after.fields["text"][0].query == "#story"
    kept = {name: one for name, one in before.fields.items() if name != "title"}
    changed = {"articles": (), "follow": ("/a",), "delay": 2}
    assert vars(after) == vars(before) | changed | {"fields": kept | {"text": after.fields["text"]}}


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("a1 :#'\"\\[]{},*&!|>%@-?新😀", min_size=1).map(str.strip).filter(bool))
def test_whatever_is_typed_stays_one_value(value):
    form = read_draft(apply_form(RULES, SiteForm(name=value, title=value, remove=[value]))).form
    assert (form.name, form.title, form.remove, form.every) == (value, value, [value], "15m")


@pytest.mark.parametrize(
    "text", ["just words", "a: 1\nA: 2", "fields: h1", "start: [", "? [a]\n: b"]
)
def test_text_that_the_form_would_damage_is_refused(text):
    with pytest.raises(InputError):
        apply_form(text, SiteForm(every="1h"))


def test_a_save_never_overwrites_rules_unseen(web):
    assert web.call("/api/sites", text=RULES, replaces=0)["version"] == 1
    hourly = RULES.replace("15m", "1h")
    assert web.post("/api/sites", json={"text": hourly, "replaces": 0}).status_code == 409
    assert web.call("/api/sites", text=hourly, replaces=1)["version"] == 2
    assert web.post("/api/sites", json={"text": RULES, "replaces": 1}).status_code == 409
    assert web.read("/api/sites/daily") == {"name": "daily", "version": 2, "text": hourly}
    assert "edition" not in web.get("/api/status").text
    assert web.call("/api/sites/daily/archive")["id"].startswith("archive:daily")
    assert web.delete("/api/sites/daily").status_code == 204
    assert web.get("/api/sites/daily").status_code == 404


def test_previews_and_drafts_obey_the_address_guard(rig, gazette):
    with dashboard(rig, allow_private=False) as web:
        for path in "/api/rules/preview", "/api/rules/suggest":
            answer = web.post(path, json={"url": gazette.url()})
            assert answer.status_code == 502 and "private address" in answer.json()["detail"]
            lifted = {"url": gazette.url(), "allow_private": True}
            assert web.post(path, json=lifted).status_code == 400
    assert gazette.connections == 0


def test_previews_run_one_to_a_site_and_few_in_all(web, new_site):
    *sites, spare = (new_site() for _ in range(MOST_LOOK_UPS + 1))
    release = threading.Event()

    def preview(site):
        body = {"url": site.url(), "text": f"start: {site.url()}\ndelay: 0"}
        return web.post("/api/rules/preview", json=body).status_code

    with ThreadPoolExecutor(MOST_LOOK_UPS) as pool:
        slow = []
        try:
            for site in sites:
                site.route("/", lambda visit: release.wait(30) and Answer("<p>hello"))
                slow.append(pool.submit(preview, site))
                wait_for(lambda site=site: site.count("/"))
                assert preview(site) == 429
            assert preview(spare) == 429
            assert web.get("/api/status").ok
        finally:
            release.set()
    assert [one.result() for one in slow] == [200] * MOST_LOOK_UPS
    assert preview(sites[0]) == 200


def test_one_preview_after_another_keeps_the_delay(web, gazette):
    rules = f"start: {gazette.url()}\ndelay: "
    for _ in range(2):
        web.call("/api/rules/preview", url=gazette.url(), text=f"{rules}0.15")
    assert len(gazette.visits) == 4 and gazette.shortest_gap() >= 0.15
    patient = web.post("/api/rules/preview", json={"url": gazette.url(), "text": f"{rules}3600"})
    assert patient.status_code == 400 and "lower the delay" in patient.text
