"""After a rule is corrected, the API and the command read stored articles again."""

from pathlib import Path

from streamspider.parse.urls import path_of
from tests.cli.conftest import _in_an_empty_folder, cli  # noqa: F401
from tests.director.test_rounds import add_site, articles, next_round
from tests.news.rounds import story
from tests.support.newsroom import Newsroom
from tests.support.waiting import wait_for


def test_reading_again_is_offered_and_keeps_a_correction(rig, site, web, cli):  # noqa: F811
    room = Newsroom(site)
    (url, _), *_ = room.publish(2).items()
    add_site(rig.start(), room.rules(title="span.kicker", more="recheck: 2d\n"))
    site.page(path_of(url), story("the corrected day", byline="<span class=kicker>Kicker</span>"))
    next_round(rig)
    rig.client.pause("site:daily")
    asked, path = len(site.paths()), "/api/sites/daily/reread"
    assert not web.call("/api/sites", text=room.rules(title="span.kicker"))["offer_reread"]
    assert web.call("/api/sites", text=room.rules())["offer_reread"]
    assert web.read(path) is None
    assert web.post(path, json={}).status_code == 202
    wait_for(lambda: web.read(path)["state"] == "done")
    assert web.read(path)["summary"] == "Looked at 2 of 2 articles: 2 changed."
    titles = [fields["title"] for fields in articles(rig).values()]
    assert sorted(titles) == ["Report on day 1001", "Report on the corrected day"]
    assert web.post("/api/sites/other/reread", json={}).status_code == 404

    Path("daily.yaml").write_text(room.rules(title="span.kicker"))
    assert "site reread daily" in cli("site", "add", "daily.yaml").err
    assert cli("site", "reread", "daily", "--json").json["changed"] == 2
    assert len(site.paths()) == asked
